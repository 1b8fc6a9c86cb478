package dev.winnow.jobs.ledger;

import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.ledger.Ledgers;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.TableState;
import dev.winnow.core.secret.Secret;
import dev.winnow.core.secret.Secrets;
import dev.winnow.jobs.Arguments;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.Parameter;
import dev.winnow.jobs.Run;
import dev.winnow.jobs.request.Doubts;
import dev.winnow.jobs.request.Keys;
import dev.winnow.jobs.request.Request;
import dev.winnow.jobs.request.Scope;
import dev.winnow.spark.Warehouse;
import dev.winnow.spark.table.Feature;
import dev.winnow.spark.table.StoredTable;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Lets subjects' old rows be written again. */
public final class ReinstateJob implements Job<ReinstateJob.Result> {
  /** The result, which counts a subject's hashed form as an entry of its own. */
  public record Result(
      String table,
      @Nullable Long commit,
      boolean dryRun,
      long subjectsReinstated,
      long subjectsInLedger,
      String note) {}

  @Override
  public String name() {
    return "reinstate";
  }

  @Override
  public String summary() {
    return "Take subjects off the erasure ledger. No row comes back until it is written again.";
  }

  @Override
  public Set<Feature> needs() {
    return Set.of(Feature.LEDGER);
  }

  @Override
  public List<Parameter<?>> parameters() {
    return List.of(
        Parameter.TABLE, Request.KEYS.asRequired(), Parameter.DRY_RUN, Parameter.REFERENCE);
  }

  @Override
  public Class<Result> resultType() {
    return Result.class;
  }

  @Override
  public List<Result> run(Warehouse warehouse, Arguments arguments) {
    Run run = arguments.runOn(warehouse);
    StoredTable table = run.table();
    TableState state = table.catalog().state();
    Definition newest = Scope.newest(state);
    Request request = Request.of(warehouse, arguments, List.of(table));
    request.check(newest);
    Keys keys =
        request
            .subjects(newest)
            .orElseThrow(
                () ->
                    arguments.refuse(
                        "the keys are not of the table's subject column",
                        "Give the values of that column alone"));
    Optional<Ledgers.Current> current = table.ledgers().asOf(state);
    if (current.isEmpty()) {
      return List.of(
          new Result(table.name(), null, run.dryRun(), 0, 0, run.note("The ledger is empty.")));
    }
    Secret secret = table.secrets().usedBy(current.get().state(), Secrets.LEDGER).orElseThrow();
    Ledger before = current.get().ledger();
    Ledger plain = Ledger.of(secret, keys.subjectForms(newest, Doubts.none(null)), 0, "");
    Ledger everyForm =
        Ledger.of(
            secret, keys.subjectForms(newest, new Scope(table, state, request).noDoubts()), 0, "");
    Long commit =
        run.dryRun()
            ? null
            : table
                .ledgers()
                .update(run.by(), secret, ledger -> ledger.minus(everyForm), Transaction::number)
                .commit();
    run.reap();
    int found = before.size() - before.minus(plain).size();
    return List.of(
        new Result(
            table.name(),
            commit,
            run.dryRun(),
            found,
            before.minus(everyForm).size(),
            run.note(
                found < plain.size()
                    ? (plain.size() - found) + " of the keys were not in the ledger."
                    : "")));
  }
}
