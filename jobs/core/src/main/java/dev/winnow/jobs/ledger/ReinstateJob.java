package dev.winnow.jobs.ledger;

import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.ledger.Ledgers;
import dev.winnow.core.ledger.SubjectDigests;
import dev.winnow.core.log.CommitLog;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableState;
import dev.winnow.core.store.LogFeature;
import dev.winnow.jobs.Arguments;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.JobRun;
import dev.winnow.jobs.Parameter;
import dev.winnow.jobs.request.KeyLeakCheck;
import dev.winnow.jobs.request.Request;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.schema.LedgerSubject;
import dev.winnow.spark.table.StoredTable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Lets subjects' old rows be written again. */
public final class ReinstateJob extends Job<ReinstateJob.Result> {
  public record Result(
      String table,
      @Nullable Long commit,
      boolean dryRun,
      long subjectsReinstated,
      long subjectsInLedger,
      String note) {}

  public ReinstateJob() {
    super(
        "reinstate",
        "Take subjects off the erasure ledger. No row comes back until it is written again.",
        Result.class,
        LogFeature.LEDGER,
        Parameter.TABLE,
        Request.KEYS.asRequired(),
        Parameter.DRY_RUN,
        Parameter.REFERENCE,
        Request.KEY_COLUMNS);
  }

  @Override
  protected List<Result> run(Warehouse warehouse, Arguments arguments) {
    JobRun run = arguments.runOn(warehouse);
    StoredTable table = run.table();
    TableState state = table.state();
    Request request = Request.of(warehouse, arguments, List.of(table));
    TableMetadata asked = LedgerSubject.asSubject(state, request.columnsOf(state));
    request.check(asked);
    KeyLeakCheck.requireNoneIn(run.by(), request, asked);
    if (request.exceedsSubjects(asked)) {
      throw arguments.refuse(
          "the keys are not of the table's subject column", "Give the values of that column alone");
    }
    Optional<Ledgers.Current> current = Ledgers.read(table.store(), state);
    if (current.isEmpty()) {
      return List.of(
          new Result(table.name(), null, run.dryRun(), 0, 0, run.note("The ledger is empty.")));
    }
    Ledger before = current.get().ledger();
    SubjectDigests digests = Ledgers.digests(table.secrets(), current.get().state());
    Ledger lifted = digests.possibleEntries(request.ledgerSubjects(asked));
    Long commit = null;
    if (!run.dryRun()) {
      CommitLog log = table.log(LogFeature.LEDGER, "run " + name());
      commit =
          Ledgers.update(log, run.by(), ledger -> ledger.minus(lifted), Transaction::number)
              .commit();
    }
    run.deleteCondemned();
    Map<Boolean, Long> counts =
        request
            .ledgerSubjects(asked)
            .filter(subject -> !subject.isAlias())
            .map(subject -> digests.find(before, subject.value()))
            .collect(Collectors.partitioningBy(Optional::isPresent, Collectors.counting()));
    long listed = counts.getOrDefault(true, 0L);
    long unknown = counts.getOrDefault(false, 0L);
    String note = run.note(unknown > 0 ? unknown + " of the keys were not in the ledger." : "");
    long left = before.minus(lifted).subjects();
    return List.of(new Result(table.name(), commit, run.dryRun(), listed, left, note));
  }
}
