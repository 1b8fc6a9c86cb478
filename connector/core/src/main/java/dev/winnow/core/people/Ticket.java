package dev.winnow.core.people;

import java.io.Serializable;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One request about one person.
 *
 * @param identifiers those that it gave, and then any that were followed to
 * @param shared those among them that strangers' rows have too, which are kept
 * @param until when the person was erased; a row dated later has come back
 * @param pinned for each identifier, the times in microseconds of the erased rows that {@code
 *     until} does not cover: the later ones, and all those of a shared identifier
 */
public record Ticket(
    String name,
    List<Identifier> identifiers,
    Set<Identifier> shared,
    long until,
    Map<Identifier, Set<Long>> pinned)
    implements Serializable {
  /** The {@code until} of a ticket that has not been erased yet. */
  public static final long NOT_YET = Long.MAX_VALUE;

  public static Ticket of(String name, Collection<Identifier> identifiers) {
    return new Ticket(name, List.copyOf(identifiers), Set.of(), NOT_YET, Map.of());
  }

  public Set<String> kinds() {
    return identifiers.stream().map(Identifier::kind).collect(Collectors.toSet());
  }

  /**
   * Whether a row is one to erase, and not one of a person who has come back.
   *
   * @param written when its file was first committed, or {@link #NOT_YET}. A row that was there
   *     before the erasure is covered whatever its date, as in a table that the erasure did not
   *     reach
   */
  public boolean covers(long micros, long written) {
    return Math.floorDiv(micros, 1000) <= until
        || written < until
        || pinned.values().stream().anyMatch(times -> times.contains(micros));
  }

  /** Whether it has been followed further than another form of it, or keeps fewer rows. */
  public boolean exceeds(Ticket earlier) {
    return !Set.copyOf(earlier.identifiers).containsAll(identifiers)
        || !shared.containsAll(earlier.shared);
  }

  public Ticket with(Collection<Identifier> more) {
    List<Identifier> all = Stream.concat(identifiers.stream(), more.stream()).distinct().toList();
    return new Ticket(name, all, shared, until, pinned);
  }

  public Ticket sharing(Collection<Identifier> more) {
    Set<Identifier> all = new HashSet<>(shared);
    all.addAll(more);
    return new Ticket(name, identifiers, all, until, pinned);
  }
}
