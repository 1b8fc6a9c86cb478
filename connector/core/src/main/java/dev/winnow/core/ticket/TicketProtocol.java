package dev.winnow.core.ticket;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.erase.Doubt;
import dev.winnow.core.erase.ErasureOutcome;
import dev.winnow.core.erase.ErasureProtocol;
import dev.winnow.core.erase.ErasureSpec;
import dev.winnow.core.erase.VersionExpiry;
import dev.winnow.core.erase.VersionedStore;
import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.ledger.Ledgers;
import dev.winnow.core.log.CommitLog;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.LedgerKind;
import dev.winnow.core.people.Identifier;
import dev.winnow.core.people.Ticket;
import dev.winnow.core.people.TicketIndex;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Erases tickets from some tables, in an order in which a second run finishes an interrupted one:
 *
 * <ol>
 *   <li>Every table is searched, and the tickets that are held or contested are set aside.
 *   <li>The warehouse's log takes each other ticket's time and counts, which no later search could
 *       find again, and its ledger takes their identifiers if it is to.
 *   <li>Each table runs the {@link ErasureProtocol}, once for all the tickets.
 *   <li>Every table is searched again, and only that search can say {@code gone}.
 *   <li>The warehouse's log takes each ticket's status.
 * </ol>
 */
public final class TicketProtocol {
  private final CommitLog warehouse;
  private final Attribution by;
  private final TableSet tables;
  private final List<Ticket> given;
  private final Contested contested;
  private final TicketRegister register;
  private final TicketIndex index;
  private final Survey survey;

  /** How the second step stands, in the tables whose old versions cannot be edited. */
  private final Map<TicketTable, VersionedStore.Expiry> expiries = new ConcurrentHashMap<>();

  /** Searches the tables, and changes nothing. */
  public TicketProtocol(
      CommitLog warehouse,
      Attribution by,
      TableSet tables,
      TicketIndex tickets,
      Contested contested) {
    this.warehouse = warehouse;
    this.by = by;
    this.tables = tables;
    this.given = tickets.tickets();
    this.contested = contested;
    this.register = new TicketRegister(warehouse, given);
    this.index = tickets.of(register.recall(given, contested));
    this.survey = Survey.run(tables, index, contested);
    for (int i = 0; i < given.size(); i++) {
      register.noteSought(given.get(i), survey.tickets().get(i));
    }
  }

  public List<TicketOutcome> preview() {
    TicketIndex doomed = index.of(going().mapToObj(survey.tickets()::get).toList());
    survey.tallies().forEach((table, tally) -> foresee(table, tally, doomed));
    return outcomes(this::foreseen);
  }

  private void foresee(TicketTable table, TableTally tally, TicketIndex doomed) {
    Optional<VersionExpiry> versioned = VersionExpiry.of(table.operation());
    if (versioned.isPresent() && going().anyMatch(tally::declaresAnyOf)) {
      Set<String> files =
          going()
              .boxed()
              .flatMap(ticket -> tally.reached(ticket).stream())
              .map(Hit::file)
              .collect(Collectors.toSet());
      expiries.put(table, versioned.get().foresee(files, table.sought(doomed)));
    }
  }

  private TicketOutcome.InTable foreseen(int ticket, TicketTable table, TableTally tally) {
    TicketOutcome.InTable found =
        survey.goes(ticket)
            ? standing(
                ticket,
                table,
                tally,
                doubts(ticket, table, tally),
                explain(
                    table, expiries.containsKey(table) ? expiries.get(table).doubts() : List.of()))
            : setAside(ticket, table, tally);
    TicketRecord.InTable known = recorded(ticket, table);
    return new TicketOutcome.InTable(
        found.table(),
        found.status() == TicketStatus.NOT_SEARCHED ? found.status() : TicketStatus.PREVIEW,
        (survey.goes(ticket) ? known.begun(tally.counts(ticket)) : known).total(),
        found.returned(),
        found.kept(),
        found.reasons());
  }

  /**
   * With {@code bindsWarehouse}, tables that are made or declared later keep the people out too.
   */
  public List<TicketOutcome> erase(boolean bindsWarehouse) {
    long now = warehouse.clock().millis();
    List<Ticket> all = new ArrayList<>(survey.tickets());
    going().forEach(i -> all.set(i, survey.erasedAt(i, Math.min(now, all.get(i).until()))));
    List<Ticket> erased = going().mapToObj(all::get).toList();
    if (erased.isEmpty()) {
      List<TicketOutcome> outcomes = outcomes(this::setAside);
      register.save(by, waiting(outcomes).toList(), Map.of());
      return outcomes;
    }
    Ledger entries =
        Ledgers.peopleDigests(warehouse.secrets(), warehouse.state()).erased(erased, stillShared());
    register.save(
        by,
        going()
            .mapToObj(
                i -> begun(i, register.recordOf(given.get(i), all.get(i), by, bindsWarehouse)))
            .toList(),
        bindsWarehouse ? Map.of(LedgerKind.PEOPLE, entries) : Map.of());

    TicketIndex doomed = index.of(erased);
    Map<TicketTable, List<String>> reasons =
        tables.each("erasing", table -> eraseFrom(table, doomed, entries));

    TicketIndex sought = index.of(all);
    Map<TicketTable, TableTally> left =
        tables.each(
            "verifying",
            table -> new TableTally(table.verify(sought), all, contested, ticket -> false));
    List<TicketOutcome> outcomes =
        outcomes(
            (ticket, table, tally) ->
                survey.goes(ticket)
                    ? verified(
                        ticket,
                        table,
                        requireNonNull(left.get(table)),
                        requireNonNull(reasons.get(table)))
                    : setAside(ticket, table, tally));
    register.save(
        by,
        Stream.concat(
                going().mapToObj(i -> ended(i, outcomes.get(i), left, reasons)), waiting(outcomes))
            .toList(),
        Map.of());
    return outcomes;
  }

  /** An identifier that was shared once is so no more if the others have since been erased too. */
  private Set<Identifier> stillShared() {
    return going()
        .filter(ticket -> !survey.tickets().get(ticket).shared().isEmpty())
        .boxed()
        .flatMap(
            ticket ->
                survey.tallies().values().stream().flatMap(tally -> tally.kept(ticket).stream()))
        .flatMap(hit -> hit.by().stream())
        .collect(Collectors.toSet());
  }

  private Stream<TicketRecord> waiting(List<TicketOutcome> outcomes) {
    return IntStream.range(0, given.size())
        .mapToObj(i -> register.waiting(given.get(i), outcomes.get(i), !survey.goes(i), by))
        .flatMap(Optional::stream);
  }

  private IntStream going() {
    return IntStream.range(0, given.size()).filter(survey::goes);
  }

  private TicketRecord begun(int ticket, TicketRecord record) {
    Map<String, TicketRecord.InTable> counted = new HashMap<>();
    survey
        .tallies()
        .forEach(
            (table, tally) ->
                counted.put(table.name(), record.in(table.name()).begun(tally.counts(ticket))));
    return record.with(counted);
  }

  private TicketRecord ended(
      int ticket,
      TicketOutcome outcome,
      Map<TicketTable, TableTally> left,
      Map<TicketTable, List<String>> ofErasure) {
    Map<String, TicketRecord.InTable> ends = new HashMap<>();
    for (int i = 0; i < tables.all().size(); i++) {
      TicketTable table = tables.all().get(i);
      TableTally found = left.get(table);
      TicketRecord.InTable known =
          found == null ? recorded(ticket, table) : recounted(ticket, table, found);
      if (found != null && requireNonNull(ofErasure.get(table)).isEmpty()) {
        known = cleared(ticket, table, found).map(known::clearedOf).orElse(known);
      }
      ends.put(table.name(), known.ended(outcome.tables().get(i).status()));
    }
    return requireNonNull(outcome.record()).with(ends);
  }

  /** A value at an undeclared place says nothing against the declared identifiers. */
  private Optional<Places> cleared(int ticket, TicketTable table, TableTally left) {
    List<Doubt> doubts = doubtsAfterErasure(ticket, table, left);
    if (doubts.stream().anyMatch(doubt -> doubt.kind() != Doubt.Kind.UNDECLARED)) {
      return Optional.empty();
    }
    Places places = left.places(ticket);
    return Optional.of(doubts.isEmpty() ? places : places.withoutMentions());
  }

  /** What is left was not erased, and is counted by the run that takes it. */
  private TicketRecord.InTable recounted(int ticket, TicketTable table, TableTally left) {
    boolean isWhole =
        left.doubts(ticket).stream().noneMatch(doubt -> doubt.kind() == Doubt.Kind.UNREADABLE);
    return isWhole && !isHidden(ticket, table, left)
        ? recorded(ticket, table).counted(left.counts(ticket))
        : recorded(ticket, table);
  }

  /** Returns the reasons for doubt that bear on every ticket. */
  private List<String> eraseFrom(TicketTable table, TicketIndex tickets, Ledger entries) {
    TableTally tally = requireNonNull(survey.tallies().get(table));
    if (going().noneMatch(tally::declaresAnyOf)) {
      return List.of();
    }
    if (tally.isUnderHold()) {
      // None of these tickets has a row here, or it would be held.
      Ledgers.add(
          (CommitLog) table.operation().store().records(),
          by,
          Map.of(LedgerKind.PEOPLE, entries),
          Transaction::number);
      return List.of();
    }
    long open = going().filter(ticket -> !doubts(ticket, table, tally).isEmpty()).count();
    List<String> known =
        open == 0
            ? List.of()
            : List.of(open + " of its tickets may have more here; their evidence says where");
    ErasureSpec spec =
        table.erasure(new TicketTable.Order(tickets, contested == Contested.ERASE, entries, known));
    ErasureOutcome outcome = new ErasureProtocol(table.operation(), spec).erase();
    outcome.expiry().ifPresent(expiry -> expiries.put(table, expiry));
    return outcome.reasons();
  }

  private TicketOutcome.InTable verified(
      int ticket, TicketTable table, TableTally left, List<String> ofErasure) {
    TicketOutcome.InTable standing =
        standing(ticket, table, left, doubtsAfterErasure(ticket, table, left), ofErasure)
            .counting(recounted(ticket, table, left).total());
    return standing.status() == TicketStatus.GONE && isHidden(ticket, table, left)
        ? standing.hidden(table.operation().store().erasureCost())
        : standing;
  }

  private List<Doubt> doubtsAfterErasure(int ticket, TicketTable table, TableTally left) {
    List<Doubt> doubts = doubts(ticket, table, left);
    left.reached(ticket).stream()
        .filter(hit -> hit.isHeld() || !awaitsExpiry(table, hit))
        .forEach(
            hit ->
                doubts.add(
                    new Doubt(hit.isHeld() ? Doubt.Kind.HELD : Doubt.Kind.REMAINING, "", "", 1)));
    return doubts;
  }

  private boolean awaitsExpiry(TicketTable table, Hit hit) {
    return expiries.containsKey(table) && expiries.get(table).marks().contains(hit.file());
  }

  private boolean isHidden(int ticket, TicketTable table, TableTally left) {
    return expiries.containsKey(table)
        && (expiries.get(table).awaitsMetadata()
            || left.reached(ticket).stream().anyMatch(hit -> awaitsExpiry(table, hit)));
  }

  private TicketOutcome.InTable standing(
      int ticket, TicketTable table, TableTally tally, List<Doubt> doubts, List<String> further) {
    List<String> reasons =
        Stream.concat(explain(table, doubts).stream(), further.stream()).distinct().toList();
    TicketStatus status =
        !reasons.isEmpty()
            ? TicketStatus.INCOMPLETE
            : tally.declaresAnyOf(ticket) ? TicketStatus.GONE : TicketStatus.NOT_SEARCHED;
    return new TicketOutcome.InTable(
        table.name(),
        status,
        recorded(ticket, table).total(),
        returned(ticket, table, tally),
        RowCopies.distinct(tally.kept(ticket)).size(),
        reasons);
  }

  private TicketOutcome.InTable setAside(int ticket, TicketTable table, TableTally tally) {
    List<String> reasons = new ArrayList<>(explain(table, doubts(ticket, table, tally)));
    TicketStatus status = TicketStatus.NOT_SEARCHED;
    if (tally.declaresAnyOf(ticket) || !reasons.isEmpty()) {
      status = survey.isHeld(ticket) ? TicketStatus.HELD : TicketStatus.INCOMPLETE;
      reasons.add(0, survey.obstacle(ticket));
    }
    return new TicketOutcome.InTable(
        table.name(),
        status,
        recorded(ticket, table).total(),
        returned(ticket, table, tally),
        0,
        reasons);
  }

  private List<Doubt> doubts(int ticket, TicketTable table, TableTally tally) {
    List<Doubt> doubts = tally.doubts(ticket);
    long rows = doubtfulReturns(ticket, table, tally);
    if (rows > 0) {
      doubts.add(new Doubt(Doubt.Kind.MISSED_OR_RETURNED, "", "", rows));
    }
    return doubts;
  }

  private long returned(int ticket, TicketTable table, TableTally tally) {
    return tally.returned(ticket) - doubtfulReturns(ticket, table, tally);
  }

  /** If the survey has found no such row, any that a later search finds has come since. */
  private long doubtfulReturns(int ticket, TicketTable table, TableTally tally) {
    Places cleared = recorded(ticket, table).cleared();
    return requireNonNull(survey.tallies().get(table)).mayHaveBeenMissed(ticket, cleared) == 0
        ? 0
        : tally.mayHaveBeenMissed(ticket, cleared);
  }

  private static List<String> explain(TicketTable table, List<Doubt> doubts) {
    return doubts.isEmpty()
        ? List.of()
        : Doubt.explain(doubts, table.name(), table.operation().store(), "erase");
  }

  private TicketRecord.InTable recorded(int ticket, TicketTable table) {
    return register
        .find(given.get(ticket))
        .map(record -> record.in(table.name()))
        .orElse(TicketRecord.InTable.NEW);
  }

  /** Says how a ticket stands in a table that has not failed, given what the survey found there. */
  private interface Judge {
    TicketOutcome.InTable of(int ticket, TicketTable table, TableTally surveyed);
  }

  private List<TicketOutcome> outcomes(Judge judge) {
    List<TicketOutcome> outcomes = new ArrayList<>();
    for (int ticket = 0; ticket < given.size(); ticket++) {
      List<TicketOutcome.InTable> each = new ArrayList<>();
      for (TicketTable table : tables.all()) {
        Optional<String> failure = tables.failure(table).map(table::describe);
        each.add(
            failure.isPresent()
                ? new TicketOutcome.InTable(
                    table.name(),
                    TicketStatus.FAILED,
                    recorded(ticket, table).done(),
                    0,
                    0,
                    List.of(failure.get()))
                : judge.of(ticket, table, requireNonNull(survey.tallies().get(table))));
      }
      Ticket asked = given.get(ticket);
      outcomes.add(
          new TicketOutcome(
              survey.tickets().get(ticket),
              register.find(asked).orElse(null),
              register.namesakes(asked),
              each));
    }
    return outcomes;
  }
}
