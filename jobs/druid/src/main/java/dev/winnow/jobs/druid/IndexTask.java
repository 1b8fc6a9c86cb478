package dev.winnow.jobs.druid;

import static org.apache.spark.sql.functions.col;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableState;
import dev.winnow.core.rewrite.RewriteResult;
import dev.winnow.core.time.Granularity;
import dev.winnow.core.time.IntervalSet;
import dev.winnow.jobs.JobRun;
import dev.winnow.jobs.StrictSession;
import dev.winnow.jobs.druid.expression.Fields;
import dev.winnow.jobs.druid.filter.NativeFilter;
import dev.winnow.jobs.ingest.TableLoader;
import dev.winnow.jobs.input.RawInput;
import dev.winnow.jobs.reindex.ReindexPlan;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.table.StoredTable;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/**
 * An {@code index} or {@code index_parallel} task. One that only filters a table onto itself is a
 * reindex.
 */
record IndexTask(Warehouse warehouse, JobRun run, IndexSpec spec) {

  TaskJob.Result execute(String type) {
    TableState state = run.table().state();
    Granularity granularity =
        Objects.requireNonNullElse(
            spec.segmentGranularity(), Granularity.parse("day", ZoneOffset.UTC));
    IntervalSet accepted =
        spec.intervals() == null ? IntervalSet.ALL : granularity.widen(spec.intervals());
    List<InputSource.OfTable> own =
        spec.sources().stream()
            .filter(this::isOwnTable)
            .map(InputSource.OfTable.class::cast)
            .toList();
    IntervalSet ownRange =
        IntervalSet.of(own.stream().map(InputSource.OfTable::interval).toList())
            .intersect(accepted);
    if (spec.sources().size() == 1
        && own.size() == 1
        && onlyFilters(run.table().snapshot(), ownRange)) {
      return filterInPlace(type, own.get(0), ownRange);
    }

    SparkSession spark = StrictSession.inUtc(warehouse.spark());
    RowTransformer transformer = new RowTransformer(spec, accepted);
    Dataset<Row> parsed =
        spec.sources().stream()
            .map(source -> read(source, spark, state, transformer))
            .reduce(ByNameLoader::union)
            .orElseThrow();
    Row tally = check(parsed);
    Dataset<Row> rows =
        parsed
            .filter(col(RowTransformer.KEPT))
            .drop(
                RawInput.PLACE,
                RawInput.PROBLEM,
                RowTransformer.KEPT,
                RowTransformer.KEPT_BY_NULL,
                RowTransformer.OUTSIDE);
    rows = spec.partitioning().arrange(spec.rollup().apply(rows, granularity), granularity);
    Map<String, String> layout = new HashMap<>(spec.layout());
    if (spec.mode() != IndexSpec.Mode.APPEND) {
      // The chunks are what is replaced, so they are Druid's even where the table's are longer.
      layout.putAll(Granularities.properties(granularity));
    }
    TableLoader.Result done =
        new ByNameLoader(run, state, layout, newProperties(granularity))
            .load(rows, replaced(accepted, ownRange), !own.isEmpty());
    return new TaskJob.Result(
        type,
        run.table().name(),
        done.commit(),
        run.dryRun(),
        done.rows(),
        done.rowsReplaced(),
        tally.getLong(2),
        tally.getLong(0),
        tally.getLong(3),
        done.rowsBlocked(),
        done.segments(),
        0,
        run.note(done.note(), keptNote(tally.getLong(2))));
  }

  private boolean isOwnTable(InputSource source) {
    return source instanceof InputSource.OfTable table
        && table.name().as(warehouse::existing).name().equals(run.table().name());
  }

  private boolean onlyFilters(Snapshot snapshot, IntervalSet range) {
    long mostRows = spec.partitioning().rows().orElse(Long.MAX_VALUE);
    boolean dropsMore =
        spec.mode() == IndexSpec.Mode.DROP_EXISTING
            && spec.intervals() != null
            && !spec.intervals().intervals().stream().allMatch(range::contains);
    return spec.mode() != IndexSpec.Mode.APPEND
        && !dropsMore
        && spec.keepsRowsOf(Columns.of(snapshot.definition()))
        && spec.partitioning().isDynamic()
        && snapshot.segments().stream()
            .noneMatch(segment -> range.overlaps(segment.interval()) && segment.rows() > mostRows);
  }

  private TaskJob.Result filterInPlace(String type, InputSource.OfTable source, IntervalSet range) {
    StoredTable table = run.table().in(StrictSession.inUtc(warehouse.spark()));
    Function<TableMetadata, NativeFilter> filter =
        definition ->
            NativeFilter.of(source.filter(), Fields.of(Columns.of(definition)))
                .and(NativeFilter.of(spec.filter(), Fields.of(Columns.of(definition))));
    Snapshot first = table.snapshot();
    Column inRange = Columns.of(first.definition()).time().within(range);
    long keptByNull =
        table
            .format()
            .read(first.definition(), first.segments())
            .filter(inRange.and(filter.apply(first.definition()).keptByNull()))
            .count();
    RewriteResult done =
        new JobRun(table, run.by(), run.dryRun())
            .rewrite(
                snapshot ->
                    new ReindexPlan(
                        table,
                        snapshot.definition(),
                        functions.not(filter.apply(snapshot.definition()).keeps()),
                        range,
                        spec.layout()));
    return new TaskJob.Result(
        type,
        table.name(),
        done.commit(),
        run.dryRun(),
        done.rowsWritten(),
        done.rows(),
        keptByNull,
        0,
        0,
        0,
        done.written().size(),
        0,
        run.note(run.stillStored("The old rows", done.retired()), keptNote(keptByNull)));
  }

  private static String keptNote(long rows) {
    return rows == 0
        ? ""
        : "Kept "
            + rows
            + " rows for which a 'not' met a null. Druid would drop them, and so does isfalse.";
  }

  /** The table itself is read from the very state that the overwrite is checked against. */
  private Dataset<Row> read(
      InputSource source, SparkSession spark, TableState own, RowTransformer transformer) {
    if (source instanceof InputSource.OfFiles files) {
      return transformer.ofFiles(
          files.read(spark, warehouse.directory(), spec.maxParseExceptions() > 0), files);
    }
    InputSource.OfTable some = (InputSource.OfTable) source;
    StoredTable table = some.name().as(warehouse::existing).in(spark);
    Snapshot snapshot =
        isOwnTable(source) && own.definition().isPresent() ? own.snapshot() : table.snapshot();
    Columns columns = Columns.of(snapshot.definition());
    return transformer.ofTable(
        table
            .format()
            .read(snapshot.definition(), snapshot.segments())
            .filter(columns.time().within(some.interval())),
        columns,
        some,
        table.name());
  }

  /**
   * Counts the unparseable rows, the first of them, the rows kept by a null, and those outside the
   * intervals.
   */
  private Row check(Dataset<Row> parsed) {
    Column problem = col(RawInput.PROBLEM);
    Row tally =
        parsed
            .select(
                functions.count(problem),
                functions.first(
                    functions.when(
                        problem.isNotNull(), functions.struct(col(RawInput.PLACE), problem)),
                    true),
                functions.count_if(col(RowTransformer.KEPT_BY_NULL)),
                functions.count_if(col(RowTransformer.OUTSIDE)))
            .first();
    if (tally.getLong(0) > spec.maxParseExceptions()) {
      throw new InvalidInputException(
          "Cannot read " + tally.getStruct(1).getString(0),
          tally.getStruct(1).getString(1),
          "Mend it, or raise tuningConfig.maxParseExceptions to "
              + tally.getLong(0)
              + " to let such rows pass");
    }
    return tally;
  }

  /** What was read from the table itself is replaced exactly; the rest of its chunks stays. */
  private TableLoader.ReplaceScope replaced(IntervalSet accepted, IntervalSet ownRange) {
    if (spec.mode() == IndexSpec.Mode.APPEND) {
      return TableLoader.ReplaceScope.NOTHING;
    }
    IntervalSet dropped =
        (spec.mode() != IndexSpec.Mode.DROP_EXISTING || spec.intervals() == null)
            ? IntervalSet.NONE
            : ownRange.isEmpty() ? accepted : spec.intervals();
    return TableLoader.ReplaceScope.byChunks(
        chunks ->
            IntervalSet.of(chunks.stream().filter(chunk -> !ownRange.overlaps(chunk)).toList())
                .union(ownRange)
                .union(dropped));
  }

  private Map<String, String> newProperties(Granularity granularity) {
    Map<String, String> properties = new HashMap<>(Granularities.properties(granularity));
    properties.put(Rollup.METRICS_PROPERTY, spec.rollup().combining());
    return properties;
  }
}
