package dev.winnow.jobs.druid;

import static dev.winnow.jobs.druid.RowTransformer.KEPT;
import static dev.winnow.jobs.druid.RowTransformer.KEPT_BY_NULL;
import static dev.winnow.jobs.druid.RowTransformer.OUTSIDE;
import static dev.winnow.jobs.input.RawInput.PLACE;
import static dev.winnow.jobs.input.RawInput.PROBLEM;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.count_if;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.TableState;
import dev.winnow.core.rewrite.RewriteResult;
import dev.winnow.core.time.Granularity;
import dev.winnow.core.time.IntervalSet;
import dev.winnow.jobs.JobRun;
import dev.winnow.jobs.druid.IndexSpec.Mode;
import dev.winnow.jobs.druid.InputSource.OfTable;
import dev.winnow.jobs.druid.expression.Fields;
import dev.winnow.jobs.druid.filter.NativeFilter;
import dev.winnow.jobs.ingest.TableLoader;
import dev.winnow.jobs.ingest.TableLoader.ReplaceScope;
import dev.winnow.jobs.reindex.ReindexPlan;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.read.StrictSession;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.table.StoredTable;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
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
  private record Tally(long unparseable, long keptByNull, long outside) {}

  /** A source's rows, and how the spec is applied to those of its kind. */
  private record Read(SourceRows rows, Function<RowTransformer, Dataset<Row>> transformed) {}

  TaskJob.Result execute(String type) {
    TableState state = run.table().state();
    Granularity granularity =
        Objects.requireNonNullElse(
            spec.segmentGranularity(), Granularity.parse("day", ZoneOffset.UTC));
    IntervalSet accepted =
        spec.intervals() == null ? IntervalSet.ALL : granularity.widen(spec.intervals());
    List<OfTable> own =
        spec.sources().stream().filter(this::isOwnTable).map(OfTable.class::cast).toList();
    IntervalSet ownRange =
        IntervalSet.of(own.stream().map(OfTable::interval).toList()).intersect(accepted);
    if (spec.mode() == Mode.DROP_EXISTING
        && spec.intervals() == null
        && own.size() < spec.sources().size()) {
      throw new InvalidInputException(
          "Cannot use ioConfig.dropExisting in the spec",
          "it needs granularitySpec.intervals to say what to drop",
          "Add them");
    }
    if (!own.isEmpty()) {
      spec.rollup().requireNoneWiped(Columns.of(run.table().snapshot().definition()));
    }
    if (spec.sources().size() == 1
        && own.size() == 1
        && onlyFilters(run.table().snapshot(), ownRange)) {
      return filterInPlace(type, own.get(0), ownRange);
    }

    SparkSession spark = StrictSession.inUtc(warehouse.spark());
    List<Read> sources = spec.sources().stream().map(source -> read(source, spark, state)).toList();
    Set<String> allFields =
        sources.stream()
            .flatMap(source -> source.rows.fields().names().stream())
            .collect(Collectors.toSet());
    RowTransformer transformer = new RowTransformer(spec, accepted, allFields);
    Dataset<Row> parsed =
        sources.stream()
            .map(source -> source.transformed.apply(transformer))
            .reduce(ByNameLoader::union)
            .orElseThrow();
    Tally tally = check(parsed);
    Dataset<Row> rows = parsed.filter(col(KEPT)).drop(PLACE, PROBLEM, KEPT, KEPT_BY_NULL, OUTSIDE);
    rows = spec.partitioning().arrange(spec.rollup().apply(rows, granularity), granularity);
    Map<String, String> layout = new HashMap<>(spec.layout());
    if (spec.mode() != Mode.APPEND) {
      // The chunks are what is replaced, so they are Druid's even where the table's are longer.
      layout.putAll(Granularities.properties(granularity));
    }
    Map<String, String> newProperties = new HashMap<>(Granularities.properties(granularity));
    newProperties.put(TableMetrics.PROPERTY, TableMetrics.listOf(spec.rollup().metrics()));
    TableLoader.Result done =
        new ByNameLoader(
                run,
                state,
                layout,
                newProperties,
                spec.rollup().merges() ? Optional.of(spec.rollup()::roleOf) : Optional.empty())
            .load(rows, replaced(accepted, ownRange), !own.isEmpty());
    return new TaskJob.Result(
        type,
        run.table().name(),
        done.commit(),
        run.dryRun(),
        done.rows(),
        done.rowsReplaced(),
        tally.keptByNull,
        tally.unparseable,
        tally.outside,
        done.rowsBlocked(),
        done.segments(),
        0,
        run.note(done.note(), keptNote(tally.keptByNull)));
  }

  private boolean isOwnTable(InputSource source) {
    return source instanceof OfTable table
        && table.name().as(warehouse::existing).name().equals(run.table().name());
  }

  private boolean onlyFilters(Snapshot snapshot, IntervalSet range) {
    long mostRows = spec.partitioning().rows().orElse(Long.MAX_VALUE);
    boolean dropsMore =
        spec.mode() == Mode.DROP_EXISTING
            && spec.intervals() != null
            && !spec.intervals().intervals().stream().allMatch(range::contains);
    return spec.mode() != Mode.APPEND
        && !dropsMore
        && spec.keepsRowsOf(Columns.of(snapshot.definition()))
        && spec.partitioning().isDynamic()
        && snapshot.segments().stream()
            .noneMatch(segment -> range.overlaps(segment.interval()) && segment.rows() > mostRows);
  }

  private TaskJob.Result filterInPlace(String type, OfTable source, IntervalSet range) {
    StoredTable table = run.table().in(StrictSession.inUtc(warehouse.spark()));
    Snapshot first = table.snapshot();
    Column inRange = Columns.of(first.definition()).time().within(range);
    Dataset<Row> rows = table.format().read(first.definition(), first.segments());
    long keptByNull = rows.filter(inRange.and(filter(source, first).keptByNull())).count();
    JobRun rewriting = new JobRun(table, run.by(), run.dryRun());
    RewriteResult done =
        rewriting.rewrite(
            snapshot -> {
              Column removed = functions.not(filter(source, snapshot).keeps());
              return new ReindexPlan(table, snapshot.definition(), removed, range, spec.layout());
            });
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

  private NativeFilter filter(OfTable source, Snapshot snapshot) {
    Fields fields = Fields.of(Columns.of(snapshot.definition()));
    return NativeFilter.of(source.filter(), fields).and(NativeFilter.of(spec.filter(), fields));
  }

  private static String keptNote(long rows) {
    String why = "for which a 'not' met a null. Druid would drop them, and so does isfalse.";
    return rows == 0 ? "" : "Kept " + rows + " rows " + why;
  }

  /** The table itself is read from the very state that the overwrite is checked against. */
  private Read read(InputSource source, SparkSession spark, TableState own) {
    if (source instanceof InputSource.OfFiles files) {
      SourceRows asRead = files.read(spark, warehouse.directory(), spec.maxParseExceptions() > 0);
      SourceRows rows = own.definition().map(Columns::of).map(asRead::withJsonFor).orElse(asRead);
      return new Read(rows, transformer -> transformer.ofFiles(rows));
    }
    OfTable ofTable = (OfTable) source;
    StoredTable table = ofTable.name().as(warehouse::existing).requireTime().in(spark);
    Snapshot snapshot =
        isOwnTable(source) && own.definition().isPresent() ? own.snapshot() : table.snapshot();
    Columns columns = Columns.of(snapshot.definition());
    Dataset<Row> rows = table.format().read(snapshot.definition(), snapshot.segments());
    Column inInterval = columns.time().within(ofTable.interval());
    SourceRows inside = SourceRows.of(rows.filter(inInterval), columns, table.name());
    return new Read(inside, transformer -> transformer.ofTable(inside, columns, ofTable.filter()));
  }

  /** Fails if more rows are unparseable than the spec allows, and names the first. */
  private Tally check(Dataset<Row> parsed) {
    Column problem = col(PROBLEM);
    Column located = functions.when(problem.isNotNull(), functions.struct(col(PLACE), problem));
    Column firstProblem = functions.first(located, true);
    Row row =
        parsed
            .select(
                count(problem), count_if(col(KEPT_BY_NULL)), count_if(col(OUTSIDE)), firstProblem)
            .first();
    Tally tally = new Tally(row.getLong(0), row.getLong(1), row.getLong(2));
    if (tally.unparseable > spec.maxParseExceptions()) {
      throw new InvalidInputException(
          "Cannot read " + row.getStruct(3).getString(0),
          row.getStruct(3).getString(1),
          "Mend it, or raise tuningConfig.maxParseExceptions to %s to let such rows pass"
              .formatted(tally.unparseable));
    }
    return tally;
  }

  /** What was read from the table itself is replaced exactly; the rest of its chunks stays. */
  private ReplaceScope replaced(IntervalSet accepted, IntervalSet ownRange) {
    if (spec.mode() == Mode.APPEND) {
      return ReplaceScope.NOTHING;
    }
    IntervalSet dropped =
        (spec.mode() != Mode.DROP_EXISTING || spec.intervals() == null)
            ? IntervalSet.NONE
            : ownRange.isEmpty() ? accepted : spec.intervals();
    return ReplaceScope.byChunks(
        chunks ->
            IntervalSet.of(chunks.stream().filter(chunk -> !ownRange.overlaps(chunk)).toList())
                .union(ownRange)
                .union(dropped));
  }
}
