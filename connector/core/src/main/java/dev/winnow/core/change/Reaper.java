package dev.winnow.core.change;

import dev.winnow.core.log.SegmentCatalog;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.Lineage;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.core.model.Usage;
import dev.winnow.core.storage.Remnant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Deletes condemned files, whoever condemned them, and only then drops their records. So whatever
 * is interrupted here is finished by the next run.
 */
public final class Reaper {

  private Reaper() {}

  /**
   * Returns the paths that are now gone.
   *
   * @param delete deletes files, and returns only if every one is known to be gone
   */
  public static Set<String> reap(
      SegmentCatalog catalog, Attribution by, Consumer<List<String>> delete) {
    TableState state = catalog.state();
    if (state.settings().hold()) {
      return Set.of();
    }
    Set<String> gone = state.condemned();
    // Uploads first, so that one which ends just in time is then deleted as the file that it
    // became.
    Map<Boolean, List<String>> isUpload =
        gone.stream().collect(Collectors.partitioningBy(Remnant::isUpload));
    Stream.of(true, false).map(isUpload::get).filter(paths -> !paths.isEmpty()).forEach(delete);
    return catalog.commit(by, transaction -> confirm(transaction, gone)).result();
  }

  private static Set<String> confirm(Transaction transaction, Set<String> gone) {
    TableState state = transaction.state();
    gone.stream()
        .filter(state.condemned()::contains)
        .map(Action.Deleted::new)
        .forEach(transaction::record);
    Set<String> forgotten =
        state.segments().stream()
            .filter(segment -> segment.status() == Usage.Status.KILLED)
            .filter(
                segment ->
                    segment.content().paths().stream()
                        .allMatch(path -> gone.contains(path) || !state.condemned().contains(path)))
            .map(Segment::id)
            .collect(Collectors.toCollection(TreeSet::new));
    new Lineage(state).forget(forgotten).forEach(transaction::record);
    return gone;
  }
}
