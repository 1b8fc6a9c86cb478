package dev.winnow.jobs.erase;

import dev.winnow.core.model.Definition;
import dev.winnow.core.model.TableState;
import dev.winnow.core.secret.Secrets;
import dev.winnow.jobs.Arguments;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.Parameter;
import dev.winnow.jobs.Run;
import dev.winnow.jobs.Tables;
import dev.winnow.jobs.request.HistorySearch;
import dev.winnow.jobs.request.Keys;
import dev.winnow.jobs.request.Request;
import dev.winnow.jobs.request.ValueLeaks;
import dev.winnow.spark.Warehouse;
import dev.winnow.spark.table.Feature;
import dev.winnow.spark.table.StoredTable;
import java.util.List;
import java.util.Map;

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
        Parameter.REFERENCE,
        Request.KEY_COLUMNS,
        HistorySearch.INCLUDE_UNCERTAIN);
  }

  @Override
  public Class<Erased> resultType() {
    return Erased.class;
  }

  @Override
  public List<Erased> run(Warehouse warehouse, Arguments arguments) {
    Tables tables = Tables.of(warehouse, arguments);
    Request request = Request.of(warehouse, arguments, tables.tables());
    Map<StoredTable, String> unsearchable = HistorySearch.unsearchable(tables, request);
    boolean includesUncertain = arguments.isSet(HistorySearch.INCLUDE_UNCERTAIN);
    Confirmation confirmation =
        Confirmation.of(arguments, tables.tables(), name() + " " + request.identity());
    String token = confirmation.isGiven() ? null : confirmation.token();
    return tables.each(
        table ->
            unsearchable.containsKey(table)
                ? Erased.untouched(table, "not_searched", token, unsearchable.get(table))
                : purge(arguments.runOn(table), request, includesUncertain, confirmation),
        (table, message) -> Erased.untouched(table, Tables.FAILED, token, message));
  }

  private Erased purge(
      Run run, Request request, boolean includesUncertain, Confirmation confirmation) {
    StoredTable table = run.table();
    TableState state = table.catalog().state();
    Definition asked = request.columnsOf(state);
    request.checkRunnable(asked);
    request.requireStable(table, asked);
    ValueLeaks.requireNoneIn(run.by(), request, asked);
    Purge purge = new Purge(run, name(), request, includesUncertain);
    if (!(request instanceof Keys keys)) {
      return Erased.of(run, purge, confirmation, () -> backfill(table, request, asked));
    }
    boolean hasHashes = table.secrets().inForce(state, Secrets.HASH).isPresent();
    return Erased.of(
            run,
            purge,
            confirmation,
            () ->
                keys.describe(asked, purge.keysMatched(), hasHashes)
                    + " "
                    + backfill(table, request, asked))
        .withKeysMatched(purge.keysMatched());
  }

  private static String backfill(StoredTable table, Request request, Definition asked) {
    if (request.ledgerSubjects(asked).findAny().isEmpty()) {
      return "This blocks no backfill"
          + (table.abilities().has(Feature.LEDGER) ? ": only a purge of subjects does." : ".");
    }
    return "The ledger keeps out later writes of these subjects' rows dated up to the purge."
        + (request.exceedsSubjects(asked) ? " The rest of the predicate blocks no backfill." : "");
  }

  @Override
  public Job.Status status(List<Erased> result) {
    return Tables.status(result.stream().map(Erased::status).toList());
  }
}
