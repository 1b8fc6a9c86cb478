package dev.winnow.jobs.erase;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.model.Definition;
import dev.winnow.jobs.Arguments;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.Parameter;
import dev.winnow.jobs.Run;
import dev.winnow.jobs.Tables;
import dev.winnow.jobs.request.Keys;
import dev.winnow.jobs.request.Mentions;
import dev.winnow.jobs.request.Request;
import dev.winnow.jobs.request.Scope;
import dev.winnow.spark.Warehouse;
import dev.winnow.spark.table.Feature;
import dev.winnow.spark.table.StoredTable;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Erases rows from all of history. */
public final class PurgeJob implements Job<Erased> {
  @Override
  public String name() {
    return "purge";
  }

  @Override
  public String summary() {
    return "Erase rows from every file and all of history. Without confirmation it only counts.";
  }

  @Override
  public List<Parameter<?>> parameters() {
    return List.of(
        Tables.TABLE,
        Request.WHERE,
        Request.KEYS,
        Confirmation.CONFIRM,
        Confirmation.NO_REGRETS,
        Tables.NAMESPACE,
        Tables.ALL,
        Parameter.DRY_RUN,
        Parameter.REFERENCE);
  }

  @Override
  public Class<Erased> resultType() {
    return Erased.class;
  }

  @Override
  public List<Erased> run(Warehouse warehouse, Arguments arguments) {
    Tables tables = Tables.of(warehouse, arguments);
    Request request = Request.of(warehouse, arguments, tables.tables());
    Map<StoredTable, String> unsearchable = Scope.unsearchable(tables, request);
    Confirmation confirmation =
        Confirmation.of(arguments, tables.tables(), name() + " " + request.identity());
    String token = confirmation.isGiven() ? null : confirmation.token();
    return tables.each(
        table ->
            unsearchable.containsKey(table)
                ? Erased.untouched(table, "not_searched", token, unsearchable.get(table))
                : purge(arguments.runOn(table), request, confirmation),
        (table, message) -> Erased.untouched(table, Tables.FAILED, token, message));
  }

  private static Erased purge(Run run, Request request, Confirmation confirmation) {
    Definition newest = Scope.newest(run.table().catalog().state());
    request.checkRunnable(newest);
    Optional<Keys> subjects = request.subjects(newest);
    String reference = run.by().reference();
    if (reference != null
        && Mentions.of(request.values(newest).values()).in(reference) == Mentions.Kind.PLAIN
        && (subjects.isPresent() || request instanceof Keys)) {
      throw new InvalidInputException(
          "Cannot run purge",
          "the reference holds one of the keys, and would keep it in the log for good",
          "Use a ticket's number");
    }
    String keys = request instanceof Keys given ? "Read " + given.describe(newest) + ". " : "";
    String backfill =
        subjects.isPresent()
            ? "The ledger keeps out later writes of these subjects' rows dated up to the purge."
            : "This blocks no backfill"
                + (run.table().abilities().has(Feature.LEDGER)
                    ? ": only a purge of subjects does."
                    : ".");
    return Erased.of(run, new Purge(run.table(), request), confirmation, keys + backfill);
  }

  @Override
  public Job.Status status(List<Erased> result) {
    return Tables.status(result.stream().map(Erased::status).toList());
  }
}
