package dev.winnow.core.history;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.ledger.Ledgers;
import dev.winnow.core.log.CommitLog;
import dev.winnow.core.log.LogState;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.LedgerKind;
import dev.winnow.core.people.Ticket;
import dev.winnow.core.people.TicketIndex;
import dev.winnow.core.rewrite.Operation;
import dev.winnow.core.ticket.Contested;
import dev.winnow.core.ticket.TableSet;
import dev.winnow.core.ticket.TicketOutcome;
import dev.winnow.core.ticket.TicketProtocol;
import dev.winnow.core.ticket.TicketStatus;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.Predicate;

/** Erasing a person by ticket, and holding one, among the other {@link Operations}. */
record PeopleOperations(RowExecutor files, Model model, Consumer<Runnable> asJob) {
  private Operation begin(String name, String reference) {
    files.scheduler().current().name = name;
    return new Operation(files.log(), files, new Attribution(name, "tester", "tests", reference));
  }

  /** Holds a person, or with none lifts every hold. */
  void hold(Optional<Integer> subject) {
    CommitLog log = files.log();
    Attribution by = begin(subject.isPresent() ? "hold" : "release", null).by();
    List<Ticket> tickets =
        subject.map(some -> Ticket.of("case", List.of(Rows.identifier(some)))).stream().toList();
    Ledger entries = Ledgers.peopleDigests(log.secrets(), log.state()).held(tickets, 0);
    Ledgers.update(
        log,
        by,
        LedgerKind.HOLDS,
        holds -> subject.isPresent() ? holds.plus(entries) : holds.minus(holds));
  }

  /** If a fault stops it, it is run again, and must end as it would have. */
  void erase(int subject, String name) {
    files.clock().advance(Duration.ofMillis(1));
    IntPredicate own = row -> Rows.subject(row) == subject;
    IntPredicate isPast = row -> Rows.day(row) < Rows.DAYS - 1;
    Start start =
        new Start(
            Ticket.of(name, List.of(Rows.identifier(subject))),
            model.lastCommit(),
            own.and(isPast),
            new HashSet<>());
    files
        .scheduler()
        .observe(
            () ->
                files
                    .log()
                    .state()
                    .files()
                    .forEach(
                        file ->
                            files.stored(file).stream()
                                .filter(own::test)
                                .forEach(start.rows::add)));
    AtomicInteger madeBeforeEnd = new AtomicInteger(Integer.MAX_VALUE);
    model.target(own.and(isPast.or(row -> Rows.serial(row) < madeBeforeEnd.get())));
    boolean hasEnded = false;
    try {
      hasEnded = attempt(start, false);
    } finally {
      if (!hasEnded) {
        files
            .scheduler()
            .runWhole(
                () ->
                    asJob.accept(
                        () -> assertThat(attempt(start, true)).as("a second run ends").isTrue()));
      }
      madeBeforeEnd.set(model.rowsMade());
    }
  }

  /** A ticket, with the last commit and the person's stored rows as it began. */
  private record Start(Ticket ticket, long commit, IntPredicate mustBeGone, Set<Integer> rows) {}

  private boolean attempt(Start start, boolean isSecondRun) {
    CommitLog log = files.log();
    Operation operation = begin("erase", start.ticket.name());
    TicketOutcome.InTable outcome =
        new TicketProtocol(
                (CommitLog) log.warehouse().orElseThrow(),
                operation.by(),
                new TableSet(List.of(new RowTickets(files, operation)), Runnable::run),
                new TicketIndex(List.of(start.ticket), null),
                Contested.STOP)
            .erase(start.ticket.name().hashCode() % 2 == 0)
            .get(0)
            .tables()
            .get(0);
    // A row that came between two runs, and was rewritten, cannot be told from an older one.
    boolean isDone =
        outcome.status() == TicketStatus.GONE
            || (isSecondRun
                && outcome.reasons().size() == 1
                && outcome.reasons().get(0).contains("They may have come back"));
    if (isDone) {
      model.purge(start.mustBeGone);
      files.scheduler().observe(() -> checkCounts(start, outcome));
      files.scheduler().current().name = isSecondRun ? "erased by a second run" : "erased";
    }
    return isDone || outcome.reasons().toString().contains("hold");
  }

  private void checkCounts(Start start, TicketOutcome.InTable outcome) {
    LogState state = files.log().state();
    Predicate<Attribution> isOwn = by -> start.ticket.name().equals(by.reference());
    assertThat(state.erasures().values())
        .as("unfinished receipts")
        .noneMatch(receipt -> isOwn.test(receipt.by()) && receipt.finished() == null);
    if (state.history().stream().skip(start.commit + 1).map(Action.Commit::by).allMatch(isOwn)) {
      assertThat(outcome.counts().rows())
          .as("the rows of a ticket that met no other job")
          .isEqualTo(start.rows.size());
    }
  }
}
