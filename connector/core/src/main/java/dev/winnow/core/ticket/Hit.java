package dev.winnow.core.ticket;

import dev.winnow.core.people.Identifier;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One stored row in which a ticket's person was found.
 *
 * @param ticket its place among those that were sought
 * @param by the identifier of each value that was found
 * @param subject that of a contested row
 * @param gap that of an undeclared value
 * @param isHeld whether the row also matches or mentions anyone under a hold
 * @param version null if the table has only one copy of each row
 */
public record Hit(
    int ticket,
    Role role,
    String file,
    int row,
    long micros,
    List<Identifier> by,
    @Nullable Identifier subject,
    @Nullable Gap gap,
    boolean isHeld,
    RowCopies.@Nullable Version version)
    implements Serializable {

  /** What the row is to the person. */
  public enum Role {
    OWN,
    /** It has one of their identifiers, and a subject that is not theirs. */
    CONTESTED,
    MENTION,
    /** One of their identifiers is in a place that the table does not declare. */
    UNDECLARED,
    /** It is their own or contested, and is dated after their erasure. */
    RETURNED,
    /** It mentions them, at a declared place or another, and is dated after their erasure. */
    MENTIONED_AGAIN;

    /** The role of such a row if it is dated after the erasure. */
    public Role afterErasure() {
      return this == OWN || this == CONTESTED ? RETURNED : MENTIONED_AGAIN;
    }
  }

  /**
   * Two clauses on a value that no declaration covers: where it is, and what settles its erasure.
   */
  public record Gap(String where, String remedy) implements Serializable {}

  /** A row of one table's files. */
  record Row(String file, int position) {}

  /** The same without the values of some identifiers; empty if it has no other. */
  Optional<Hit> without(Set<Identifier> some) {
    List<Identifier> rest = by.stream().filter(identifier -> !some.contains(identifier)).toList();
    return rest.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Hit(ticket, role, file, row, micros, rest, subject, gap, isHeld, version));
  }

  boolean isAfterErasure() {
    return role == Role.RETURNED || role == Role.MENTIONED_AGAIN;
  }

  Row at() {
    return new Row(file, row);
  }
}
