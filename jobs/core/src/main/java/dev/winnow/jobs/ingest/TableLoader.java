package dev.winnow.jobs.ingest;

import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.model.ColumnHistory;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.TableKind;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableState;
import dev.winnow.core.model.WriteId;
import dev.winnow.core.store.Outcome;
import dev.winnow.core.store.Replacement;
import dev.winnow.core.store.Swap;
import dev.winnow.core.time.Granularity;
import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IntervalIndex;
import dev.winnow.core.time.IntervalSet;
import dev.winnow.core.write.PendingWrite;
import dev.winnow.core.write.WriteCommitter;
import dev.winnow.core.write.WriteResult;
import dev.winnow.jobs.JobRun;
import dev.winnow.jobs.input.Input;
import dev.winnow.spark.execution.Overwrite;
import dev.winnow.spark.execution.TableWrite;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.MetadataChanges;
import dev.winnow.spark.schema.TimeColumn;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.write.GeneratedValues;
import dev.winnow.spark.write.SegmentWriter;
import dev.winnow.spark.write.WrittenFiles;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Writes rows into a table and commits them.
 *
 * @param read the state from before the rows were read
 * @param definition the table's, which is committed too if the table is new or has gained columns
 * @param layout table properties that hold for this write alone
 * @param history adds what the caller knows of the rows to each new file's history
 * @param copies whether some of the rows were read from the table itself
 * @param id null if the load may be repeated
 */
public record TableLoader(
    JobRun run,
    TableState read,
    TableMetadata definition,
    Map<String, String> layout,
    UnaryOperator<ColumnHistory> history,
    boolean copies,
    @Nullable WriteId id) {
  public static final String REPEAT =
      "The table has committed this write-id before, so nothing was loaded.";

  /** What a load did. A dry run counts one segment for each chunk. */
  public record Result(
      @Nullable Long commit,
      long rows,
      long segments,
      long rowsReplaced,
      long rowsBlocked,
      String note) {}

  /**
   * Which of the table's rows a load takes the place of.
   *
   * @param condition from the chunks that got rows; empty to replace none
   * @param confines whether the condition is fixed, and every new row must meet it
   * @param check is given the number of new rows in each chunk before anything is replaced, and
   *     throws to refuse
   */
  public record ReplaceScope(
      BiFunction<TimeColumn, Set<Interval>, Optional<Column>> condition,
      boolean confines,
      Consumer<Map<Interval, Long>> check) {
    public static final ReplaceScope NOTHING =
        new ReplaceScope((time, chunks) -> Optional.empty(), false, rows -> {});

    public static ReplaceScope byChunks(Function<Set<Interval>, IntervalSet> range) {
      return new ReplaceScope(
          (time, chunks) -> Optional.of(time.within(range.apply(chunks))), false, rows -> {});
    }

    public static ReplaceScope where(Function<TimeColumn, Column> condition) {
      return new ReplaceScope(
          (time, chunks) -> Optional.of(condition.apply(time)), true, rows -> {});
    }

    ReplaceScope checkedBy(Consumer<Map<Interval, Long>> other) {
      return new ReplaceScope(condition, confines, other);
    }
  }

  public Result load(Dataset<Row> rows, ReplaceScope replaced) {
    return load(rows, List.of(), replaced);
  }

  /** Takes the spans of {@link Input}, if there are any. */
  Result load(Dataset<Row> rows, List<Interval> sortedSpans, ReplaceScope replaced) {
    StoredTable table = run.table();
    Columns columns = Columns.of(definition);
    Column required =
        replaced.confines
            ? replaced.condition.apply(columns.time(), Set.of()).orElseThrow()
            : lit(true);
    if (!replaced.equals(ReplaceScope.NOTHING) && read.definition().isPresent()) {
      definition.settings().kind().requireMutable("replace rows");
      if (copies && definition.settings().kind() == TableKind.RING) {
        throw new InvalidInputException(
            "Cannot rewrite a ring from its own rows",
            "they would lose their order of arrival",
            "Use reindex, strip or delete");
      }
    }
    if (run.dryRun()) {
      return preview(rows, replaced, required);
    }
    TableWrite write =
        new TableWrite(table, read, definition, layout).withId(id).sortedOver(sortedSpans);
    if (replaced.confines || (copies && !replaced.equals(ReplaceScope.NOTHING))) {
      write.asEdit();
    }
    WrittenFiles files =
        withLostValues(write.write(rows, Catalyst.bind(table.spark(), columns.schema(), required)));
    try {
      requireOwnRowsKept(files.rowsBlocked(), files.chunks());
      Map<Interval, Long> byChunk = new HashMap<>();
      files.chunks().forEach(chunk -> byChunk.put(chunk, 0L));
      for (SegmentData data : files.contents()) {
        byChunk.merge(data.interval(), data.visibleRows(), Long::sum);
      }
      replaced.check.accept(byChunk);
    } catch (Exception refused) {
      // Spark's checked exceptions come through Scala undeclared.
      table.directory().discard(files.paths());
      throw refused;
    }
    Optional<Column> condition = replaced.condition.apply(columns.time(), files.chunks());
    PendingWrite pending = write.pending(files, copies ? read.used() : List.of());
    if (read.definition().isEmpty()) {
      return done(WriteCommitter.create(run.operation(), pending, condition.isEmpty()));
    }
    Supplier<Swap> removal =
        () ->
            condition.isEmpty()
                ? Swap.replacing(read.snapshot(), List.of())
                : new Overwrite(table, read.snapshot(), condition.get()).swap(run.operation());
    return done(WriteCommitter.commit(run.operation(), pending, removal));
  }

  /** A purge must not take a null for a value where the row is a copy of one that had lost it. */
  private WrittenFiles withLostValues(WrittenFiles files) {
    List<Segment> sources = copies ? read.used() : List.of();
    IntervalIndex<Segment> byTime = new IntervalIndex<>(sources, Segment::interval);
    Optional<ColumnHistory> ofAll = mix(sources);
    Map<Interval, Optional<ColumnHistory>> byChunk = new HashMap<>();
    List<SegmentData> contents = new ArrayList<>();
    for (SegmentData content : files.contents()) {
      ColumnHistory own = content.provenance();
      Optional<ColumnHistory> copied =
          byChunk.computeIfAbsent(
              content.interval(), chunk -> mix(byTime.overlapping(chunk)).or(() -> ofAll));
      contents.add(content.with(history.apply(copied.map(own::copyingFrom).orElse(own))));
    }
    return files.reducedTo(contents);
  }

  private static Optional<ColumnHistory> mix(List<Segment> segments) {
    return segments.isEmpty() ? Optional.empty() : Optional.of(ColumnHistory.ofMix(segments));
  }

  /** Flooring its time can date the row of a subject who came back to before their purge. */
  private void requireOwnRowsKept(long rowsBlocked, Set<Interval> chunks) {
    if (!copies || rowsBlocked == 0) {
      return;
    }
    StoredTable table = run.table();
    Snapshot snapshot = read.snapshot();
    Columns columns = Columns.of(snapshot.definition());
    Column purged = table.blocklist(read, definition).orElseThrow().blocks(snapshot.definition());
    IntervalSet written = IntervalSet.of(chunks);
    List<Segment> inChunks =
        snapshot.segments().stream()
            .filter(segment -> written.overlaps(segment.interval()))
            .toList();
    Column earliest = functions.timestamp_millis(lit(0)).cast(columns.time().type());
    Dataset<Row> stored = table.format().read(snapshot.definition(), inChunks);
    if (!stored.withColumn(columns.time().name(), earliest).filter(purged).isEmpty()) {
      throw new InvalidInputException(
          "Cannot rewrite the rows",
          "some have a subject who came back after a purge, or an erased identifier, and the ledger"
              + " would drop them",
          "Leave out the time of the purge, or reinstate those subjects");
    }
  }

  private Result done(Outcome<WriteResult> landed) {
    WriteResult written = landed.result();
    List<Replacement> replacements = written.removed();
    if (written.isRepeat()) {
      return new Result(null, 0, 0, 0, 0, REPEAT);
    }
    return new Result(
        landed.commit(),
        written.rows(),
        written.added().size(),
        replacements.stream().mapToLong(Replacement::rowsRemoved).sum() + written.rowsDisplaced(),
        written.rowsBlocked(),
        run.stillStored(
            "The replaced rows",
            replacements.stream().flatMap(replacement -> replacement.inputs().stream()).toList()));
  }

  /** Reads every row whole, so that a dry run fails wherever the real one would. */
  private Result preview(Dataset<Row> rows, ReplaceScope replaced, Column required) {
    TimeColumn time = Columns.of(definition).time();

    Granularity granularity =
        MetadataChanges.overridden(definition, layout).settings().granularity();
    Map<Interval, Long> byChunk = countByChunk(rows, time, granularity);
    Columns columns = Columns.of(definition);
    if (!columns.generated().isEmpty()) {
      Catalyst.rdd(
              rows.select(columns.names().stream().map(Catalyst::column).toArray(Column[]::new)))
          .mapPartitions(
              some ->
                  CollectionConverters.asJava(
                      CollectionConverters.asScala(some).map(GeneratedValues.of(columns)::apply)))
          .count();
    }
    if (replaced.confines && !rows.filter(functions.not(required)).isEmpty()) {
      throw SegmentWriter.outsideOverwrite();
    }
    Optional<Column> condition = replaced.condition.apply(time, byChunk.keySet());
    long rowsReplaced = 0;
    if (condition.isPresent() && read.definition().isPresent()) {
      rowsReplaced = new Overwrite(run.table(), read.snapshot(), condition.get()).rows();
    }
    Map<Interval, Long> blockedByChunk =
        blockedRows(rows).map(some -> countByChunk(some, time, granularity)).orElse(Map.of());
    long blocked = blockedByChunk.values().stream().mapToLong(count -> count).sum();
    Map<Interval, Long> kept = new HashMap<>(byChunk);
    blockedByChunk.forEach((chunk, count) -> kept.merge(chunk, -count, Long::sum));
    replaced.check.accept(kept);
    requireOwnRowsKept(blocked, byChunk.keySet());
    long loaded = byChunk.values().stream().mapToLong(count -> count).sum() - blocked;
    boolean hidesRows = definition.settings().kind().hidesRows();
    String note = hidesRows ? "Rows that the table's kind would hide are not counted." : "";
    return new Result(null, loaded, byChunk.size(), rowsReplaced, blocked, note);
  }

  /** The rows that the ledgers keep out; empty if they list nobody. */
  private Optional<Dataset<Row>> blockedRows(Dataset<Row> rows) {
    return run.table()
        .blocklist(read, definition)
        .map(ledger -> rows.filter(ledger.blocks(definition)));
  }

  static Map<Interval, Long> countByChunk(
      Dataset<Row> rows, TimeColumn time, Granularity granularity) {
    int ordinal = List.of(rows.columns()).indexOf(time.name());
    return Catalyst.rdd(rows)
        .map(row -> granularity.chunk(time.requireMillis(row, ordinal)))
        .countByValue();
  }
}
