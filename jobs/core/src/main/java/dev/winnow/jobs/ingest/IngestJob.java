package dev.winnow.jobs.ingest;

import dev.winnow.core.change.TableLifecycle;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.model.TableState;
import dev.winnow.core.model.WriteId;
import dev.winnow.core.time.Granularity;
import dev.winnow.core.time.Interval;
import dev.winnow.jobs.Arguments;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.JobRun;
import dev.winnow.jobs.Parameter;
import dev.winnow.jobs.ingest.TableLoader.ReplaceScope;
import dev.winnow.jobs.input.Format;
import dev.winnow.jobs.input.Input;
import dev.winnow.jobs.input.InputOptions;
import dev.winnow.jobs.input.ParquetReadFailure;
import dev.winnow.jobs.input.SourceFiles;
import dev.winnow.jobs.input.TimeFormat;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.read.StrictSession;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.Declarations;
import dev.winnow.spark.schema.MetadataChanges;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** Loads files in one commit. */
public final class IngestJob extends Job<IngestJob.Result> {
  private static final Parameter<String> FROM =
      Parameter.text("from", "PATH", "A file, a directory or a glob.").asRequired();
  private static final Parameter<String> FORMAT =
      Parameter.choice(
          "format",
          "The files' format; by default that of their extension.",
          Stream.of(Format.values()).map(Format::word).toList());
  private static final Parameter<String> TIME_COLUMN =
      Parameter.text(
          "time_column",
          "COLUMN",
          "The column with each row's time; by default the table's, or the one that plainly is.");
  private static final Parameter<Boolean> NO_TIME =
      Parameter.flag(
          "no_time", "For a new table: its rows have no time, as in a list of customers.");
  private static final Parameter<TimeFormat> TIME_FORMAT =
      Parameter.of(
          "time_format",
          "FORMAT",
          "For times that are ambiguous: seconds, millis, micros, nanos, day-first, month-first, or"
              + " a pattern such as dd.MM.yy.",
          TimeFormat::parse);
  private static final Parameter<String> GRANULARITY =
      Parameter.granularity(
          "The length of a chunk, such as hour, day or month; by default the table's, or day.");
  private static final Parameter<String> SUBJECT =
      Parameter.text("subject", "COLUMN", "For a new table, the column that identifies a person.");
  private static final Parameter<List<String>> IDENTIFIERS =
      Parameter.list(
          "identifiers",
          "COLUMN",
          "For a new table, columns that identify a person, each a kind of its own name. The first"
              + " is the subject, unless that is given.");
  private static final Parameter<Boolean> REPLACE =
      Parameter.flag("replace", "Replace the chunks that get rows, and leave the others.");

  private static final Parameter<Interval> INTERVAL =
      Parameter.interval(
          "With replace: replace exactly this interval, which must hold every new row.");
  private static final Parameter<WriteId> WRITE_ID =
      Parameter.of(
          "write_id",
          "ID",
          "Names this load. If the table has committed the name before, nothing is loaded.",
          name -> new WriteId(name, 0));

  /**
   * What was loaded.
   *
   * @param chunksReplaced those that had rows to replace, each with its rows before and after
   */
  public record Result(
      String table,
      @Nullable Long commit,
      boolean dryRun,
      boolean created,
      long files,
      long rows,
      long segmentsWritten,
      long rowsReplaced,
      long rowsBlocked,
      String note,
      List<String> chunksReplaced) {}

  public IngestJob() {
    super(
        "ingest",
        "Load JSON lines, CSV, TSV or Parquet, and create the table if need be.",
        Result.class,
        Parameter.TABLE,
        FROM,
        FORMAT,
        TIME_COLUMN,
        GRANULARITY,
        SUBJECT,
        REPLACE,
        TIME_FORMAT,
        WRITE_ID,
        Parameter.DRY_RUN,
        Parameter.REFERENCE,
        INTERVAL,
        IDENTIFIERS,
        NO_TIME);
  }

  @Override
  protected List<Result> run(Warehouse warehouse, Arguments arguments) {
    if (arguments.has(INTERVAL) && !arguments.isSet(REPLACE)) {
      throw arguments.refuse(
          "interval says what is replaced, and filters no rows", "Add replace, or leave it out");
    }
    Stream.of(TIME_COLUMN, TIME_FORMAT, INTERVAL)
        .forEach(byTime -> arguments.requireAtMostOne(NO_TIME, byTime));
    arguments.requireNotEmpty(IDENTIFIERS, "identifiers");
    JobRun run =
        arguments.runOn(warehouse.table(arguments.get(Parameter.TABLE)).requireOwn("load into"));
    TableState state = run.table().state();
    // Before the files are looked for: a retried task may find them gone.
    if (arguments.find(WRITE_ID).filter(state::hasWritten).isPresent()) {
      String note = run.note(TableLoader.REPEAT);
      return List.of(
          new Result(
              run.table().name(), null, run.dryRun(), false, 0, 0, 0, 0, 0, note, List.of()));
    }
    state.definition().ifPresent(definition -> checkAgainst(definition, arguments));
    TableLifecycle.requireRoom(run.table().directory(), state);

    Format format = arguments.find(FORMAT).map(Format::of).orElse(null);
    SourceFiles files = SourceFiles.list(warehouse.directory(), arguments.get(FROM), format);
    SparkSession spark = StrictSession.inUtc(warehouse.spark());
    return ParquetReadFailure.explaining(
        spark, files.files(), () -> List.of(load(spark, files, run, state, arguments)));
  }

  private static Result load(
      SparkSession spark, SourceFiles files, JobRun run, TableState state, Arguments arguments) {
    Optional<TableMetadata> existing = state.definition();
    Columns columns = existing.map(Columns::of).orElse(null);
    InputOptions options =
        new InputOptions(
            columns == null ? null : columns.schema(),
            columns != null
                ? columns.time().name()
                : arguments.isSet(NO_TIME) ? "" : arguments.find(TIME_COLUMN).orElse(null),
            arguments.find(TIME_FORMAT).orElse(TimeFormat.AUTO));
    Input input = files.read(spark, options);

    Map<String, String> layout = arguments.asProperty(GRANULARITY, TableProperties.GRANULARITY);
    Map<String, String> properties = new HashMap<>(layout);
    properties.putAll(declarations(arguments));
    arguments
        .find(SUBJECT)
        .or(() -> arguments.find(IDENTIFIERS).map(names -> names.get(0)))
        .ifPresent(name -> properties.put(TableProperties.SUBJECT, name));
    TableMetadata definition =
        existing.orElseGet(
            () ->
                MetadataChanges.create(
                    state, input.rows().schema(), input.timeColumn(), properties));
    Granularity granularity =
        MetadataChanges.overridden(definition, layout).settings().granularity();
    ChunkReplacement replacement =
        new ChunkReplacement(
            run.table(), state, granularity, arguments.find(INTERVAL).orElse(null));
    ReplaceScope scope = arguments.isSet(REPLACE) ? replacement.scope() : ReplaceScope.NOTHING;
    WriteId id = arguments.find(WRITE_ID).orElse(null);
    TableLoader loader =
        new TableLoader(run, state, definition, layout, UnaryOperator.identity(), false, id);
    TableLoader.Result done = loader.load(input.rows(), input.sortedSpans(), scope);
    List<String> notes = new ArrayList<>(input.notes());
    notes.add(done.note());
    if (done.rowsBlocked() > 0) {
      notes.add(
          definition.hasTime()
              ? "The blocked rows are of purged subjects, and dated up to their purge."
              : run.table().turnedAway(done.rowsBlocked()));
    }
    return new Result(
        run.table().name(),
        done.commit(),
        run.dryRun(),
        existing.isEmpty(),
        files.size(),
        done.rows(),
        done.segments(),
        done.rowsReplaced(),
        done.rowsBlocked(),
        run.note(notes),
        replacement.listed());
  }

  private static Map<String, String> declarations(Arguments arguments) {
    return new HashMap<>(Declarations.underOwnNames(arguments.find(IDENTIFIERS).orElse(List.of())));
  }

  private static void checkAgainst(TableMetadata definition, Arguments arguments) {
    TableMetadata asked = definition.withDormant(Set.of()).withProperties(declarations(arguments));
    if (!Declarations.of(definition).containsAll(Declarations.of(asked))) {
      throw arguments.refuse(
          "the table does not declare those identifiers",
          "Leave out identifiers, or declare them with ALTER TABLE ... SET TBLPROPERTIES");
    }
    String time = Columns.of(definition).time().name();
    List<String> unfit =
        definition.hasTime() ? arguments.given(NO_TIME) : arguments.given(TIME_COLUMN, TIME_FORMAT);
    if (!unfit.isEmpty()) {
      throw arguments.refuse(
          definition.hasTime()
              ? "the table has the time column '" + time + "'"
              : "the table has no time column",
          "Leave out " + unfit.get(0));
    }
    if (!arguments.find(TIME_COLUMN).orElse(time).equalsIgnoreCase(time)) {
      throw arguments.refuse(
          "the table's time column is '" + time + "'",
          "Leave out time_column, and give the files a column of that name");
    }
    String subject = definition.settings().subject().orElse("");
    if (!arguments.find(SUBJECT).orElse(subject).equalsIgnoreCase(subject)) {
      throw arguments.refuse(
          subject.isEmpty()
              ? "the table has no subject"
              : "the table's subject is '" + subject + "'",
          "Leave out subject, or change it with ALTER TABLE ... SET TBLPROPERTIES");
    }
  }
}
