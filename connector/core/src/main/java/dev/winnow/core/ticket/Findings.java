package dev.winnow.core.ticket;

import dev.winnow.core.erase.Doubt;
import dev.winnow.core.people.Ticket;
import java.util.List;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.IntFunction;

/**
 * What a search for some tickets found in one table.
 *
 * @param kinds those that the table declares
 * @param places for some kinds, where it does
 * @param mayPredate for a file and a time, whether it may have a row that the table had by then, or
 *     an edited copy of one
 * @param doubts for a ticket's place in the list, the reasons for doubt that are no {@link Hit}
 * @param holders for a ticket, the names of the tickets that hold any of its identifiers here
 * @param isUnderHold whether the whole table is
 */
public record Findings(
    Set<String> kinds,
    Function<Set<String>, Places> places,
    List<Hit> hits,
    BiPredicate<String, Long> mayPredate,
    IntFunction<List<Doubt>> doubts,
    Function<Ticket, Set<String>> holders,
    boolean isUnderHold) {

  boolean declaresAnyOf(Ticket ticket) {
    return ticket.identifiers().stream().anyMatch(identifier -> kinds.contains(identifier.kind()));
  }
}
