package dev.winnow.spark.execution;

import dev.winnow.core.erase.Doubt;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.rewrite.MatchCount;
import dev.winnow.spark.read.RowIdColumn;
import dev.winnow.spark.read.StrictSession;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.table.Inspector;
import dev.winnow.spark.table.SegmentFormat;
import dev.winnow.spark.table.StoredTable;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import scala.Tuple2;

/**
 * Rows picked out of some segments, as a bitmap for each segment that has any. The bitmaps stay on
 * the executors, and nothing runs until they are mapped.
 */
public final class RowPositions {
  private final JavaSparkContext context;
  private final SegmentFormat.Rewriter rewriter;
  private final List<Segment> searched;
  private final List<Segment> whole;
  private final Supplier<Dataset<Row>> query;
  private final String incarnation;

  /** Narrows each segment's rows further, inside its task; null to take them all. */
  private final @Nullable Task<RoaringBitmap> narrowing;

  /** What a task does with one segment's rows. */
  @FunctionalInterface
  public interface Task<T> extends Serializable {
    T run(Segment segment, RoaringBitmap rows);
  }

  private RowPositions(
      StoredTable table,
      TableMetadata definition,
      List<Segment> searched,
      List<Segment> whole,
      Supplier<Dataset<Row>> query) {
    this.context = table.context();
    this.rewriter = table.format().rewriter(definition);
    this.searched = searched;
    this.whole = whole;
    this.query = () -> StrictSession.adoptSubqueries(query.get());
    this.incarnation = definition.incarnation();
    this.narrowing = null;
  }

  private RowPositions(RowPositions all, Task<RoaringBitmap> narrowing) {
    this.context = all.context;
    this.rewriter = all.rewriter;
    this.searched = all.searched;
    this.whole = all.whole;
    this.query = all.query;
    this.incarnation = all.incarnation;
    this.narrowing = narrowing;
  }

  /** These rows, but for those of people under a hold. */
  public RowPositions except(HeldRows held) {
    String of = incarnation;
    return held.areAny()
        ? new RowPositions(
            this, (file, rows) -> RoaringBitmap.andNot(rows, held.in(of, file.content())))
        : this;
  }

  /** A doubt for each file in which some of these rows are of people under a hold. */
  public List<Doubt> heldBy(HeldRows held) {
    String of = incarnation;
    return held.areAny()
        ? new RowPositions(
                this, (file, rows) -> RoaringBitmap.and(rows, held.in(of, file.content())))
            .doubts(Doubt.Kind.HELD, "")
        : List.of();
  }

  /** The search narrows the segments' rows, and must keep their position columns. */
  public static RowPositions amongVisible(
      StoredTable table,
      TableMetadata definition,
      List<Segment> searched,
      UnaryOperator<Dataset<Row>> search) {
    return new RowPositions(
        table,
        definition,
        searched,
        List.of(),
        () -> search.apply(table.format().read(definition, searched)));
  }

  /**
   * Searches hidden rows too, for a job that must get what it finds out of the files.
   *
   * @param whole segments in which every row matches, and which need not be read
   */
  public static RowPositions amongStored(
      StoredTable table,
      TableMetadata definition,
      List<Segment> searched,
      List<Segment> whole,
      UnaryOperator<Dataset<Row>> search) {
    return new RowPositions(
        table,
        definition,
        searched,
        whole,
        () -> search.apply(table.format().read(definition, unmasked(searched))));
  }

  /** Runs a query on every stored row of some files. */
  public interface Finder {
    RowPositions find(
        TableMetadata definition, List<Segment> files, UnaryOperator<Dataset<Row>> query);

    /**
     * Leaves out files that it can tell, with no query, to have no string with a prefix in a
     * top-level column.
     */
    default List<Segment> mayHavePrefix(
        TableMetadata definition, List<Segment> files, StructField column, String prefix) {
      return files;
    }
  }

  /** Reads as scans do. */
  public static Finder scanning(StoredTable table) {
    return new Finder() {
      @Override
      public RowPositions find(
          TableMetadata definition, List<Segment> files, UnaryOperator<Dataset<Row>> query) {
        return amongStored(table, definition, files, List.of(), query);
      }

      @Override
      public List<Segment> mayHavePrefix(
          TableMetadata definition, List<Segment> files, StructField column, String prefix) {
        return table.format().mayHavePrefix(definition, files, column, prefix);
      }
    };
  }

  /** Reads through the format's {@link Inspector}, which skips nothing. */
  public static Finder inspecting(StoredTable table) {
    return (definition, files, query) ->
        new RowPositions(
            table,
            definition,
            files,
            List.of(),
            () -> query.apply(table.format().inspector().read(definition, unmasked(files))));
  }

  /**
   * The files in which a query on one column finds a row, through {@link Inspector#readDistinct}.
   */
  public static List<Segment> filesWithValue(
      StoredTable table,
      TableMetadata definition,
      List<Segment> files,
      StructField column,
      UnaryOperator<Dataset<Row>> query) {
    Inspector inspector = table.format().inspector();
    return new RowPositions(
            table,
            definition,
            files,
            List.of(),
            () -> query.apply(inspector.readDistinct(definition, unmasked(files), column)))
        .files();
  }

  private static List<Segment> unmasked(List<Segment> segments) {
    return segments.stream()
        .map(segment -> segment.with(segment.content().withMask(null)))
        .toList();
  }

  /** The rows that the search leaves, with whichever columns it keeps. */
  public Dataset<Row> rows() {
    return query.get();
  }

  /** Runs a task for each segment that has a match, and collects the results. */
  public <T> List<T> map(Task<T> task) {
    return run(whole, Spread.FINE, task);
  }

  /** For a task that reads no file. Leaving out held rows does, and so needs finer tasks. */
  private <T> List<T> summarise(Task<T> task) {
    return run(whole, narrowing == null ? Spread.COARSE : Spread.FINE, task);
  }

  private <T> List<T> run(List<Segment> unread, Spread spread, Task<T> task) {
    if (searched.isEmpty() && unread.isEmpty()) {
      return List.of();
    }
    Broadcast<List<Segment>> segments =
        context.broadcast(Stream.concat(searched.stream(), unread.stream()).toList());
    try {
      JavaPairRDD<Integer, RoaringBitmap> matches =
          searched.isEmpty()
              ? everyRow(segments, unread, spread)
              : unread.isEmpty()
                  ? bitmaps(spread)
                  : bitmaps(spread).union(everyRow(segments, unread, spread));
      Task<RoaringBitmap> narrow = narrowing == null ? (segment, rows) -> rows : narrowing;
      return matches
          .flatMap(
              match -> {
                Segment segment = segments.value().get(match._1());
                RoaringBitmap rows = narrow.run(segment, match._2());
                return (rows.isEmpty() && !match._2().isEmpty()
                        ? List.<T>of()
                        : List.of(task.run(segment, rows)))
                    .iterator();
              })
          .collect();
    } finally {
      segments.unpersist();
    }
  }

  /** Takes the searched segments followed by the unread ones. */
  private JavaPairRDD<Integer, RoaringBitmap> everyRow(
      Broadcast<List<Segment>> segments, List<Segment> unread, Spread spread) {
    List<Integer> indexes =
        IntStream.range(searched.size(), searched.size() + unread.size()).boxed().toList();
    return spread
        .over(context, indexes)
        .mapToPair(
            index ->
                new Tuple2<>(
                    index,
                    RoaringBitmap.bitmapOfRange(
                        0, segments.value().get(index).content().file().rows())));
  }

  public List<MatchCount> count() {
    List<MatchCount> counts =
        new ArrayList<>(
            whole.stream()
                .filter(segment -> narrowing == null)
                .map(
                    segment ->
                        new MatchCount(segment, segment.rows(), segment.content().hiddenRows()))
                .toList());
    SegmentFormat.Rewriter files = rewriter;
    counts.addAll(
        run(
            narrowing == null ? List.of() : whole,
            Spread.FINE,
            (segment, rows) -> {
              long visible = files.countVisible(segment.content(), rows);
              return new MatchCount(segment, visible, rows.getLongCardinality() - visible);
            }));
    return counts;
  }

  /** The segments that have a match. */
  public List<Segment> files() {
    return summarise((segment, rows) -> segment);
  }

  /** A doubt for each file that has a match. */
  public List<Doubt> doubts(Doubt.Kind kind, String about) {
    return summarise(
        (segment, rows) -> new Doubt(kind, about, segment.path(), rows.getLongCardinality()));
  }

  private JavaPairRDD<Integer, RoaringBitmap> bitmaps(Spread spread) {
    return Catalyst.rdd(query.get().select(RowIdColumn.SEGMENT.column(), RowIdColumn.ROW.column()))
        .mapPartitionsToPair(RowPositions::gather)
        .reduceByKey(
            (left, right) -> RoaringBitmap.or(left, right), spread.tasks(context, searched));
  }

  private static Iterator<Tuple2<Integer, RoaringBitmap>> gather(Iterator<InternalRow> positions) {
    Map<Integer, RoaringBitmap> bySegment = new HashMap<>();
    positions.forEachRemaining(
        position ->
            bySegment
                .computeIfAbsent(position.getInt(0), segment -> new RoaringBitmap())
                .add((int) position.getLong(1)));
    return bySegment.entrySet().stream()
        .map(entry -> new Tuple2<>(entry.getKey(), entry.getValue()))
        .iterator();
  }
}
