package dev.winnow.core.ticket;

import dev.winnow.core.model.CommitRange;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Tells which stored rows are copies of one row. Rows have no id, so two are taken for one if no
 * commit showed both, and they have the same time and either the same values or an UPDATE between
 * them.
 */
public final class RowCopies {
  private RowCopies() {}

  /**
   * One stored copy.
   *
   * @param content a hash of its values, in the columns that no strip has changed
   * @param shown the commits in which it was visible
   * @param written the first commit that named its file
   * @param isEdit whether that commit was an UPDATE. A MERGE may as well have deleted one row and
   *     inserted another
   */
  public record Version(long content, List<CommitRange> shown, long written, boolean isEdit)
      implements Serializable {}

  /** The newest copy of each row, among some hits of one ticket. */
  static List<Hit> distinct(List<Hit> hits) {
    List<Hit> rows = new ArrayList<>();
    Map<Long, List<Hit>> byTime = new HashMap<>();
    for (Hit hit : hits) {
      (hit.version() == null
              ? rows
              : byTime.computeIfAbsent(hit.micros(), time -> new ArrayList<>()))
          .add(hit);
    }
    byTime
        .values()
        .forEach(some -> chains(some).forEach(chain -> rows.add(chain.get(chain.size() - 1))));
    return rows;
  }

  private static List<List<Hit>> chains(List<Hit> sameTime) {
    List<List<Hit>> chains = new ArrayList<>();
    Map<Long, List<List<Hit>>> byContent = new HashMap<>();
    // A copy that no commit shows any more is older than any that one does, whatever its file says.
    Comparator<Hit> byAge =
        Comparator.<Hit, Boolean>comparing(hit -> !version(hit).shown.isEmpty())
            .thenComparingLong(hit -> version(hit).written);
    Map<Hit, List<Hit>> generations = new TreeMap<>(byAge);
    sameTime.forEach(hit -> generations.computeIfAbsent(hit, same -> new ArrayList<>()).add(hit));
    for (List<Hit> written : generations.values()) {
      // The unchanged rows choose first, so that an edited one takes no other's place.
      List<Hit> changed = new ArrayList<>();
      for (Hit hit : written) {
        if (extend(byContent.getOrDefault(version(hit).content(), List.of()), hit).isEmpty()) {
          changed.add(hit);
        }
      }
      // The rows that an edit has replaced were last shown just before it, unless a kill has lost
      // that.
      long commit = version(written.get(0)).written();
      List<List<Hit>> earlier = chains.stream().filter(chain -> mayEndAt(chain, commit)).toList();
      for (Hit hit : changed) {
        // A kill can make the files from before and after an UPDATE seem equally old.
        if (extend(byContent.getOrDefault(version(hit).content(), List.of()), hit).isPresent()) {
          continue;
        }
        List<Hit> chain = extend(version(hit).isEdit() ? earlier : List.of(), hit).orElse(null);
        if (chain == null) {
          chain = new ArrayList<>(List.of(hit));
          chains.add(chain);
        }
        byContent.computeIfAbsent(version(hit).content(), same -> new ArrayList<>()).add(chain);
      }
    }
    return chains;
  }

  /** Adds a hit to the first chain that it can continue. */
  private static Optional<List<Hit>> extend(List<List<Hit>> chains, Hit hit) {
    Optional<List<Hit>> found =
        chains.stream()
            .filter(
                chain ->
                    chain.stream()
                        .allMatch(
                            copy ->
                                !copy.file().equals(hit.file())
                                    && areApart(version(copy), version(hit))))
            .findFirst();
    found.ifPresent(chain -> chain.add(hit));
    return found;
  }

  private static boolean mayEndAt(List<Hit> chain, long commit) {
    List<CommitRange> shown = version(chain.get(chain.size() - 1)).shown;
    return shown.isEmpty()
        || shown.stream().anyMatch(range -> Long.valueOf(commit).equals(range.until()));
  }

  private static boolean areApart(Version earlier, Version later) {
    return earlier.shown.stream()
        .noneMatch(
            one ->
                later.shown.stream()
                    .anyMatch(other -> one.contains(other.from()) || other.contains(one.from())));
  }

  private static Version version(Hit hit) {
    return Objects.requireNonNull(hit.version());
  }
}
