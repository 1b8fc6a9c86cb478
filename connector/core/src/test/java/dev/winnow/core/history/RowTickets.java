package dev.winnow.core.history;

import dev.winnow.core.StorageException;
import dev.winnow.core.erase.ErasureSpec;
import dev.winnow.core.erase.SoughtValues;
import dev.winnow.core.log.LogState;
import dev.winnow.core.model.Segment;
import dev.winnow.core.people.Ticket;
import dev.winnow.core.people.TicketIndex;
import dev.winnow.core.rewrite.Operation;
import dev.winnow.core.ticket.Findings;
import dev.winnow.core.ticket.Hit;
import dev.winnow.core.ticket.Places;
import dev.winnow.core.ticket.RowCopies;
import dev.winnow.core.ticket.TicketTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;

/** A table of {@link Rows} as the erasure of one ticket sees it. */
record RowTickets(RowExecutor files, Operation operation) implements TicketTable {
  private static IntPredicate own(Ticket ticket) {
    return row -> ticket.identifiers().contains(Rows.identifier(row));
  }

  @Override
  public String name() {
    return "events";
  }

  @Override
  public boolean mayDeclarePeople() {
    return true;
  }

  @Override
  public Findings search(TicketIndex tickets) {
    LogState state = files.log().state();
    try {
      return search(state, tickets.tickets().get(0));
    } catch (StorageException e) {
      if (files.log().state().version().equals(state.version())) {
        throw e;
      }
      return search(tickets);
    }
  }

  private Findings search(LogState state, Ticket ticket) {
    IntPredicate held = files.held(state);
    List<Hit> hits = new ArrayList<>();
    for (List<Segment> records : state.byFile().values()) {
      List<Integer> rows = files.stored(records.get(0));
      long written = records.stream().mapToLong(Segment::createdBy).min().orElseThrow();
      for (int position : Rows.positions(rows, own(ticket))) {
        int row = rows.get(position);
        hits.add(
            new Hit(
                0,
                ticket.covers(Rows.micros(row), state.commitAt(written).time())
                    ? Hit.Role.OWN
                    : Hit.Role.RETURNED,
                records.get(0).path(),
                position,
                Rows.micros(row),
                ticket.identifiers(),
                null,
                null,
                held.test(row),
                new RowCopies.Version(row, List.of(), written, false)));
      }
    }
    return new Findings(
        Set.of(Rows.KIND),
        any -> new Places(Set.of(), Set.of()),
        hits,
        (file, millis) -> state.mayPredate(state.byFile().get(file), millis),
        any -> List.of(),
        any -> Set.of(),
        false);
  }

  @Override
  public Findings verify(TicketIndex tickets) {
    return search(tickets);
  }

  @Override
  public SoughtValues sought(TicketIndex tickets) {
    return SoughtValues.NONE;
  }

  @Override
  public ErasureSpec erasure(Order order) {
    Ticket ticket = order.tickets().tickets().get(0);
    IntPredicate doomed = own(ticket).and(row -> ticket.covers(Rows.micros(row), Ticket.NOT_YET));
    return new ErasureSpec(
        name(),
        "erase " + ticket.name(),
        List.of("row"),
        state ->
            new RowPurge(files, state, doomed, null, order.entries(), () -> {}, swapped -> {}));
  }

  @Override
  public String describe(Exception failure) {
    return failure.toString();
  }
}
