package dev.winnow.core.ticket;

import dev.winnow.core.Names;
import dev.winnow.core.people.Identifier;
import dev.winnow.core.people.Ticket;
import dev.winnow.core.people.TicketIndex;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The search that comes before any change. It settles contested rows, and says which tickets can go
 * ahead. A ticket goes whole or not at all, in every table.
 */
public final class Survey {
  /** Each is needed only if the subjects that were followed to lead to further ones. */
  private static final int MOST_FOLLOWS = 5;

  private final Contested contested;
  private final Map<TicketTable, Findings> findings;

  /** The tables that could not be searched, and may have a hold or a contested row. */
  private final List<String> unseen;

  private final BitSet held = new BitSet();
  private final BitSet going = new BitSet();
  private List<Ticket> tickets;
  private Map<TicketTable, TableTally> tallies;

  private Survey(TableSet tables, TicketIndex index, Contested contested) {
    this.tickets = index.tickets();
    this.contested = contested;
    this.findings = tables.each("searching", table -> table.search(index));
    this.unseen =
        tables.all().stream()
            .filter(table -> !findings.containsKey(table) && table.mayDeclarePeople())
            .map(TicketTable::name)
            .toList();
    this.tallies = tally();
  }

  /** For an export, which a hold does not stop. */
  public static Survey ignoringHolds(TableSet tables, TicketIndex tickets, Contested contested) {
    return search(tables, tickets, contested).settle();
  }

  static Survey run(TableSet tables, TicketIndex tickets, Contested contested) {
    Survey survey = search(tables, tickets, contested);
    IntStream.range(0, survey.tickets.size())
        .filter(
            ticket -> survey.tallies.values().stream().anyMatch(tally -> tally.meetsHold(ticket)))
        .forEach(survey.held::set);
    return survey.settle();
  }

  private static Survey search(TableSet tables, TicketIndex first, Contested contested) {
    TicketIndex index = first;
    for (int follows = 0; ; follows++) {
      Survey survey = new Survey(tables, index, contested);
      List<Ticket> wider =
          contested == Contested.FOLLOW && follows < MOST_FOLLOWS
              ? survey.followed()
              : index.tickets();
      if (wider.equals(index.tickets())) {
        wider = survey.pinned();
      }
      if (wider.equals(index.tickets())) {
        return survey;
      }
      index = index.of(wider);
    }
  }

  /** A row that looks new is as old as another copy of it, and the erasure will take both. */
  private List<Ticket> pinned() {
    List<Ticket> all = new ArrayList<>(tickets);
    IntStream.range(0, all.size())
        .filter(i -> tickets.get(i).until() != Ticket.NOT_YET)
        .forEach(
            i -> {
              Ticket wider = erasedAt(i, tickets.get(i).until());
              if (tallies.values().stream().anyMatch(tally -> tally.leftAnyOf(i, wider))) {
                all.set(i, wider);
              }
            });
    return all;
  }

  /** A placeholder is everybody's subject, and is never followed to. */
  private List<Ticket> followed() {
    return eachTicket(
        (ticket, hits) ->
            ticket.with(
                hits.flatMap(hit -> Stream.ofNullable(hit.subject()))
                    .filter(subject -> !subject.isPlaceholder())
                    .toList()));
  }

  private List<Ticket> eachTicket(BiFunction<Ticket, Stream<Hit>, Ticket> withUnsettled) {
    return IntStream.range(0, tickets.size())
        .mapToObj(i -> withUnsettled.apply(tickets.get(i), unsettled(i)))
        .toList();
  }

  private Stream<Hit> unsettled(int ticket) {
    return tallies.values().stream().flatMap(tally -> tally.unsettled(ticket).stream());
  }

  /**
   * A row that goes with its own subject's ticket contests no other. A ticket that stops leaves its
   * rows, which may stop others in turn.
   */
  private Survey settle() {
    going.set(0, tickets.size(), unseen.isEmpty());
    going.andNot(held);
    tallies = tally();
    if (contested == Contested.KEEP) {
      tickets =
          eachTicket(
              (ticket, hits) -> ticket.sharing(hits.flatMap(hit -> hit.by().stream()).toList()));
      tallies = tally();
    }
    for (int[] stopped = stopped(); stopped.length > 0; stopped = stopped()) {
      IntStream.of(stopped).forEach(going::clear);
      tallies = tally();
    }
    return this;
  }

  private int[] stopped() {
    return going.stream().filter(ticket -> unsettled(ticket).findAny().isPresent()).toArray();
  }

  private Map<TicketTable, TableTally> tally() {
    Map<TicketTable, TableTally> all = new LinkedHashMap<>();
    findings.forEach(
        (table, found) -> all.put(table, new TableTally(found, tickets, contested, going::get)));
    return all;
  }

  /** With what they have been followed to, and what they share. */
  public List<Ticket> tickets() {
    return tickets;
  }

  /** For each table that could be searched. */
  public Map<TicketTable, TableTally> tallies() {
    return tallies;
  }

  public boolean goes(int ticket) {
    return going.get(ticket);
  }

  boolean isHeld(int ticket) {
    return held.get(ticket);
  }

  /** Why a ticket does not go ahead, for a table that is not itself the cause. */
  public String obstacle(int ticket) {
    Set<String> tables = new TreeSet<>();
    Set<String> holders = new TreeSet<>();
    tallies.forEach(
        (table, tally) -> {
          if (isHeld(ticket) ? tally.meetsHold(ticket) : !tally.unsettled(ticket).isEmpty()) {
            tables.add(table.name());
            holders.addAll(tally.holders(ticket));
          }
        });
    String where = Names.some(tables);
    if (tables.isEmpty()) {
      return "Nothing of the ticket is touched while "
          + Names.some(unseen)
          + " cannot be searched, for a hold or a contested row may be there";
    }
    if (!isHeld(ticket)) {
      return "The ticket has contested rows in "
          + where
          + ", so nothing of it is touched until they are settled";
    }
    return (holders.isEmpty()
            ? "The ticket has rows that are under a legal hold in "
                + where
                + ", the table's or another person's"
            : "The person is under the hold of " + Names.some(holders))
        + ". Nothing of the ticket is touched until that is lifted, and it is erased again";
  }

  /** A ticket as it is erased, with the times of the rows that a cut-off does not cover. */
  Ticket erasedAt(int index, long until) {
    Ticket ticket = tickets.get(index);
    Map<Identifier, Set<Long>> pinned = new HashMap<>();
    ticket.pinned().forEach((identifier, times) -> pinned.put(identifier, new HashSet<>(times)));
    for (TableTally tally : tallies.values()) {
      for (List<Hit> hits : List.of(tally.reached(index), tally.undeclared(index))) {
        for (Hit hit : hits) {
          for (Identifier identifier : hit.by()) {
            if (Math.floorDiv(hit.micros(), 1000) > until || ticket.shared().contains(identifier)) {
              pinned.computeIfAbsent(identifier, same -> new HashSet<>()).add(hit.micros());
            }
          }
        }
      }
    }
    return new Ticket(ticket.name(), ticket.identifiers(), ticket.shared(), until, pinned);
  }
}
