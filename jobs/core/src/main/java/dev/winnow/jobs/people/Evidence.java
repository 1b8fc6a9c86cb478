package dev.winnow.jobs.people;

import dev.winnow.core.model.Attribution;
import dev.winnow.core.people.Identifier;
import dev.winnow.core.people.Ticket;
import dev.winnow.core.time.Times;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What one ticket's erasure did, as its JSON file has it. It names kinds and columns, and no value.
 *
 * @param erased null if nothing of the ticket has been
 * @param checked the latest search, on which the status rests
 * @param identifiers how many of each kind were sought, with those that were followed to
 * @param tooShort the kinds that were sought only where they are declared
 * @param numbers the kinds that were sought in other text, but not in other columns of numbers
 * @param keptOut where a reload is turned away: warehouse, tables, or nowhere
 * @param earlier the erasures of other identifiers under the same ticket
 */
record Evidence(
    String ticket,
    String status,
    @Nullable Act erased,
    Act checked,
    Map<String, Long> identifiers,
    Set<String> tooShort,
    Set<String> numbers,
    String keptOut,
    List<InTable> tables,
    List<Earlier> earlier,
    List<String> outOfReach)
    implements Serializable {

  /** Who did something, and when, in UTC. */
  record Act(String at, String by, @Nullable String reference) implements Serializable {
    static Act of(long millis, Attribution by) {
      return new Act(Times.format(millis), by.user(), by.reference());
    }
  }

  /**
   * The ticket in one table.
   *
   * @param searched null if the latest run did not search it
   */
  record InTable(
      String table,
      String status,
      long rowsErased,
      long valuesErased,
      long copiesErased,
      long rowsReturned,
      long rowsKept,
      List<String> reasons,
      @Nullable Searched searched)
      implements Serializable {}

  /**
   * What was read in one table, whether the table showed it or not.
   *
   * @param declared the paths of each property
   * @param textColumns those in which every distinctive identifier was sought
   */
  record Searched(Map<String, Set<String>> declared, Set<String> textColumns, long files, long rows)
      implements Serializable {}

  record Earlier(Act erased, long rowsErased, long valuesErased) implements Serializable {}

  static Set<String> tooShort(Ticket ticket) {
    return kinds(ticket, identifier -> !identifier.isDistinctive());
  }

  static Set<String> numbers(Ticket ticket) {
    return kinds(
        ticket, identifier -> identifier.isDistinctive() && identifier.number().isPresent());
  }

  private static Set<String> kinds(Ticket ticket, Predicate<Identifier> test) {
    return ticket.identifiers().stream()
        .filter(identifier -> test.test(identifier) && !Identifier.isPrivate(identifier.kind()))
        .map(Identifier::kind)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  /** Says in sentences where some kinds were not sought. */
  static String notSought(Set<String> tooShort, Set<String> numbers) {
    return ((tooShort.isEmpty()
                ? ""
                : "Too short to seek in other columns: " + String.join(", ", tooShort) + ". ")
            + (numbers.isEmpty()
                ? ""
                : "Not sought in other columns of numbers: " + String.join(", ", numbers) + "."))
        .strip();
  }
}
