package dev.winnow.core.ticket;

import java.io.Serializable;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The places at which a table declares a ticket's kinds. Each is a checksum, for a column's name or
 * a map's key may itself name somebody.
 *
 * @param identifiers those that say whose a row is
 * @param mentions those where others' rows name the person; null if a run has left a value at an
 *     undeclared place, or did not look at one in every row
 */
public record Places(Set<Integer> identifiers, @Nullable Set<Integer> mentions)
    implements Serializable {

  Places withoutMentions() {
    return new Places(identifiers, null);
  }

  /** Whether these have all of some others at which a hit could be. */
  boolean include(Places others, Hit hit) {
    return hit.role() == Hit.Role.RETURNED
        ? identifiers.containsAll(others.identifiers)
        : mentions != null && others.mentions != null && mentions.containsAll(others.mentions);
  }
}
