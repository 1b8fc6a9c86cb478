package dev.winnow.jobs.maintain;

import dev.winnow.core.store.LogFeature;
import dev.winnow.jobs.Arguments;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.Parameter;
import dev.winnow.jobs.Tables;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.table.StoredTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Retain, strip, compact, kill, sweep. */
public final class MaintainJob implements Job<MaintainJob.Result> {

  /**
   * One table.
   *
   * @param status done or failed
   * @param rowsReclaimed hidden rows that were spliced out of files which are still needed
   */
  public record Result(
      String table,
      String status,
      boolean dryRun,
      long segmentsDropped,
      long rowsDropped,
      long rowsStripped,
      long segmentsCompacted,
      long segmentsWritten,
      long segmentsKilled,
      long bytesKilled,
      long rowsReclaimed,
      long straysDeleted,
      String note) {}

  @Override
  public String name() {
    return "maintain";
  }

  @Override
  public String summary() {
    return "Apply each table's stored policy: retain, strip, compact, kill, sweep.";
  }

  @Override
  public Set<LogFeature> needs() {
    return Set.of(LogFeature.POLICY);
  }

  @Override
  public List<Parameter<?>> parameters() {
    return List.of(
        Tables.TABLE, Tables.NAMESPACE, Tables.ALL, Parameter.DRY_RUN, Parameter.REFERENCE);
  }

  @Override
  public Class<Result> resultType() {
    return Result.class;
  }

  @Override
  public List<Result> run(Warehouse warehouse, Arguments arguments) {
    Tables tables = Tables.of(warehouse, arguments);
    Map<StoredTable, Maintenance> begun = new HashMap<>();
    Function<StoredTable, Maintenance> of =
        table -> begun.computeIfAbsent(table, same -> new Maintenance(arguments.runOn(table)));
    return tables.each(
        table -> of.apply(table).run(),
        (table, message) -> of.apply(table).result(Tables.FAILED, message));
  }

  @Override
  public Job.Status status(List<Result> result) {
    return Tables.status(result.stream().map(Result::status).toList());
  }
}
