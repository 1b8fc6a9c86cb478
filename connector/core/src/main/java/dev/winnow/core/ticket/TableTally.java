package dev.winnow.core.ticket;

import dev.winnow.core.erase.Doubt;
import dev.winnow.core.people.Identifier;
import dev.winnow.core.people.Ticket;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One table's findings, read for each ticket, given which tickets go ahead. */
public final class TableTally {
  private final Findings findings;
  private final List<Ticket> tickets;
  private final Contested contested;
  private final Map<Integer, List<Hit>> byTicket;

  /** The rows that will go with some ticket, where that bears on another hit in them. */
  private final Set<Hit.Row> going = new HashSet<>();

  TableTally(Findings findings, List<Ticket> tickets, Contested contested, IntPredicate goes) {
    this.findings = findings;
    this.tickets = tickets;
    this.contested = contested;
    Set<Hit.Row> strangers =
        findings.hits().stream()
            .filter(hit -> hit.subject() != null)
            .map(Hit::at)
            .collect(Collectors.toSet());
    this.byTicket =
        findings.hits().stream()
            .flatMap(hit -> unlessShared(hit, strangers))
            .collect(Collectors.groupingBy(Hit::ticket));
    Set<Hit.Row> inQuestion =
        findings.hits().stream()
            .filter(hit -> hit.role() == Hit.Role.CONTESTED || hit.role() == Hit.Role.UNDECLARED)
            .map(Hit::at)
            .collect(Collectors.toSet());
    if (!inQuestion.isEmpty()) {
      findings.hits().stream()
          .filter(hit -> isErased(hit) && goes.test(hit.ticket()))
          .map(Hit::at)
          .filter(inQuestion::contains)
          .forEach(going::add);
    }
  }

  /** In another's row, a shared value may mean the person that it is shared with. */
  private Stream<Hit> unlessShared(Hit hit, Set<Hit.Row> strangers) {
    boolean isAnothers =
        switch (hit.role()) {
          case OWN, CONTESTED -> false;
          case RETURNED -> hit.subject() != null;
          case MENTION, UNDECLARED, MENTIONED_AGAIN ->
              hit.gap() == null || strangers.contains(hit.at());
        };
    return isAnothers ? hit.without(tickets.get(hit.ticket()).shared()).stream() : Stream.of(hit);
  }

  private boolean isErased(Hit hit) {
    return hit.role() == Hit.Role.OWN
        || (hit.role() == Hit.Role.CONTESTED && contested == Contested.ERASE);
  }

  private List<Hit> hits(int ticket, Predicate<Hit> test) {
    return byTicket.getOrDefault(ticket, List.of()).stream().filter(test).toList();
  }

  public boolean declaresAnyOf(int ticket) {
    return findings.declaresAnyOf(tickets.get(ticket));
  }

  /** The ticket's own rows, by the newest copy of each. */
  public List<Hit> rows(int ticket) {
    return RowCopies.distinct(hits(ticket, this::isErased));
  }

  /** Every stored row from which the ticket takes something. */
  List<Hit> reached(int ticket) {
    return hits(ticket, hit -> isErased(hit) || hit.role() == Hit.Role.MENTION);
  }

  public TicketCounts counts(int ticket) {
    List<Hit> stored = hits(ticket, this::isErased);
    List<Hit> mentions = hits(ticket, hit -> hit.role() == Hit.Role.MENTION);
    if (!mentions.isEmpty()) {
      Set<Hit.Row> own = stored.stream().map(Hit::at).collect(Collectors.toSet());
      mentions = mentions.stream().filter(hit -> !own.contains(hit.at())).toList();
    }
    int rows = RowCopies.distinct(stored).size();
    long values = RowCopies.distinct(mentions).stream().mapToLong(hit -> hit.by().size()).sum();
    return new TicketCounts(rows, values, stored.size() - rows);
  }

  /** Whether a ticket would take a row that this search has left for being dated too late. */
  boolean leftAnyOf(int ticket, Ticket wider) {
    return !hits(ticket, hit -> hit.isAfterErasure() && wider.covers(hit.micros(), Ticket.NOT_YET))
        .isEmpty();
  }

  /** The rows from after the ticket's erasure that name the person, at however many places. */
  public long returned(int ticket) {
    return countRows(ticket, Hit::isAfterErasure);
  }

  /**
   * Those of them that may be older than the erasure after all, or edited copies of older rows: the
   * rows of a file that was not simply appended since. That is ruled out at the places from which a
   * run has taken everything.
   *
   * @param cleared null if no run has
   */
  long mayHaveBeenMissed(int ticket, @Nullable Places cleared) {
    return countRows(
        ticket,
        hit ->
            hit.isAfterErasure()
                && (cleared == null || !cleared.include(places(ticket), hit))
                && findings.mayPredate().test(hit.file(), tickets.get(ticket).until()));
  }

  Places places(int ticket) {
    return findings.places().apply(tickets.get(ticket).kinds());
  }

  private long countRows(int ticket, Predicate<Hit> test) {
    Set<Hit.Row> seen = new HashSet<>();
    return RowCopies.distinct(hits(ticket, hit -> test.test(hit) && seen.add(hit.at()))).size();
  }

  /** Strangers' rows that stay by a decision, each copy by itself. */
  List<Hit> kept(int ticket) {
    return hits(ticket, hit -> isStrangers(hit) && isShared(hit));
  }

  /** The contested rows about which nothing has been decided. */
  List<Hit> unsettled(int ticket) {
    return hits(ticket, hit -> isStrangers(hit) && !isShared(hit));
  }

  private boolean isStrangers(Hit hit) {
    return hit.role() == Hit.Role.CONTESTED && !isErased(hit) && !going.contains(hit.at());
  }

  private boolean isShared(Hit hit) {
    return tickets.get(hit.ticket()).shared().containsAll(hit.by());
  }

  /** The rows with a value of the ticket's that no erasure of it takes. */
  public List<Hit> undeclared(int ticket) {
    return hits(ticket, hit -> hit.role() == Hit.Role.UNDECLARED && !going.contains(hit.at()));
  }

  /** Whether the ticket would take something that must stay. */
  boolean meetsHold(int ticket) {
    return !holders(ticket).isEmpty()
        || reached(ticket).stream().anyMatch(hit -> hit.isHeld() || findings.isUnderHold());
  }

  Set<String> holders(int ticket) {
    return findings.holders().apply(tickets.get(ticket));
  }

  boolean isUnderHold() {
    return findings.isUnderHold();
  }

  /** Why the ticket would not be gone once its rows and mentions are. */
  public List<Doubt> doubts(int ticket) {
    List<Doubt> doubts = new ArrayList<>(findings.doubts().apply(ticket));
    for (Hit hit : RowCopies.distinct(unsettled(ticket))) {
      String kinds =
          hit.by().stream().map(Identifier::kind).distinct().collect(Collectors.joining(" and "));
      doubts.add(new Doubt(Doubt.Kind.CONTESTED, kinds, "", 1));
    }
    undeclared(ticket).stream()
        .collect(Collectors.groupingBy(hit -> Objects.requireNonNull(hit.gap())))
        .forEach(
            (gap, hits) ->
                doubts.add(
                    new Doubt(
                        Doubt.Kind.UNDECLARED,
                        gap.where() + ". " + gap.remedy(),
                        "",
                        RowCopies.distinct(hits).size())));
    return doubts;
  }
}
