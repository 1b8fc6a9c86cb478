package dev.winnow.druid.format;

import dev.winnow.core.model.ColumnHistory;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.store.LogFeature;
import dev.winnow.core.time.Granularity;
import dev.winnow.core.time.Interval;
import dev.winnow.druid.segment.ColumnFormat;
import dev.winnow.druid.segment.SegmentHeader;
import dev.winnow.druid.segment.SegmentMetadata;
import dev.winnow.spark.read.RowIdColumn;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.table.Inspector;
import dev.winnow.spark.table.SegmentFormat;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.write.OpenFile;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.roaringbitmap.RoaringBitmap;
import scala.Tuple2;

/**
 * Druid's own segments in deep storage.
 *
 * @param headers those of the live segments that have been opened, newest first; none for another
 *     incarnation
 * @param narrows whether scans may trust intervals and indexes
 */
public record DruidFormat(
    StoredTable table,
    Directory directory,
    Function<TableMetadata, List<SegmentHeader>> headers,
    boolean narrows)
    implements SegmentFormat {
  /** Druid's own default for a segment. */
  public static final long MOST_ROWS = 5_000_000;

  private static final Set<String> LAYOUT_PROPERTIES =
      Set.of(
          TableProperties.GRANULARITY,
          TableProperties.TIME_ZONE,
          TableProperties.TARGET_BYTES,
          TableProperties.MAX_ROWS);

  @Override
  public ScanBuilder scan(Columns columns, List<Segment> segments) {
    return new DruidScanBuilder(storage(), columns, segments, narrows);
  }

  @Override
  public OpenFile.Opener opener(TableMetadata definition) {
    requireLayoutAlone(definition);
    List<SegmentHeader> headers = this.headers.apply(definition);
    Columns columns = Columns.of(definition);
    List<ColumnFormat> shapes =
        Stream.of(columns.schema().fields())
            .map(
                field ->
                    field.name().equals(columns.time().name())
                        ? ColumnFormat.TIME
                        : ColumnTypes.shapeFor(
                            field,
                            headers.stream()
                                .flatMap(header -> header.column(field.name()).stream())
                                .toList()))
            .toList();
    return new OpenDruidSegment.Opener(
        storage(),
        shapes,
        headers.stream()
            .map(SegmentHeader::metadata)
            .findFirst()
            .orElse(SegmentMetadata.RAW)
            .forNewRows());
  }

  private void requireLayoutAlone(TableMetadata definition) {
    definition.properties().keySet().stream()
        .filter(name -> !LAYOUT_PROPERTIES.contains(name))
        .forEach(name -> table.log(LogFeature.POLICY, "use '" + name + "'"));
  }

  /**
   * Spark only chooses the rows. They go from segment to segment, and so keep their shapes and
   * their metadata.
   */
  @Override
  public List<SegmentData> reencode(
      TableMetadata layout, List<Segment> inputs, UnaryOperator<Dataset<Row>> filter) {
    requireLayoutAlone(layout);
    Granularity granularity = layout.settings().granularity();
    long maxRows = layout.settings().maxRows();
    DruidRewriter rewriter = rewriter(layout);
    Broadcast<List<Segment>> segments = table.context().broadcast(List.copyOf(inputs));
    return filter
        .apply(read(layout, inputs))
        .select(
            Columns.of(layout).time().column(),
            RowIdColumn.SEGMENT.column(),
            RowIdColumn.ROW.column())
        .queryExecution()
        .toRdd()
        .toJavaRDD()
        .mapPartitionsToPair(rows -> byChunk(rows, granularity))
        .groupByKey(Math.max(inputs.size(), table.context().defaultParallelism()))
        .flatMap(
            chunk -> join(rewriter, chunk._1(), chunk._2(), segments.value(), maxRows).iterator())
        .collect();
  }

  /** Some rows of one input. */
  private record Share(int input, RoaringBitmap rows) implements Serializable {}

  private static Iterator<Tuple2<Interval, Share>> byChunk(
      Iterator<InternalRow> rows, Granularity granularity) {
    Map<Tuple2<Interval, Integer>, RoaringBitmap> shares = new HashMap<>();
    Interval chunk = new Interval(0, 0);
    while (rows.hasNext()) {
      InternalRow row = rows.next();
      long millis = Math.floorDiv(row.getLong(0), 1000);
      chunk = chunk.contains(millis) ? chunk : granularity.chunk(millis);
      shares
          .computeIfAbsent(new Tuple2<>(chunk, row.getInt(1)), key -> new RoaringBitmap())
          .add((int) row.getLong(2));
    }
    return shares.entrySet().stream()
        .map(
            share ->
                new Tuple2<>(share.getKey()._1(), new Share(share.getKey()._2(), share.getValue())))
        .iterator();
  }

  /** One chunk's rows, in as few segments as hold them without cutting an input's share. */
  private static List<SegmentData> join(
      DruidRewriter rewriter,
      Interval chunk,
      Iterable<Share> shares,
      List<Segment> inputs,
      long maxRows) {
    List<List<Share>> groups = new ArrayList<>();
    long rows = maxRows;
    for (Share share :
        StreamSupport.stream(shares.spliterator(), false)
            .sorted(Comparator.comparingInt(Share::input))
            .toList()) {
      rows += share.rows.getLongCardinality();
      if (rows > maxRows) {
        groups.add(new ArrayList<>());
        rows = share.rows.getLongCardinality();
      }
      groups.get(groups.size() - 1).add(share);
    }
    return groups.stream()
        .flatMap(
            group -> {
              List<Segment> sources = group.stream().map(share -> inputs.get(share.input)).toList();
              return rewriter
                  .join(
                      chunk,
                      sources.stream().map(Segment::content).toList(),
                      (index, segment) -> group.get(index).rows)
                  .map(file -> new SegmentData(chunk, file, null, ColumnHistory.ofMix(sources)))
                  .stream();
            })
        .toList();
  }

  @Override
  public DruidRewriter rewriter(TableMetadata definition) {
    return new DruidRewriter(storage(), names(definition));
  }

  private static Map<String, String> names(TableMetadata definition) {
    Columns columns = Columns.of(definition);
    return columns.names().stream()
        .collect(Collectors.toMap(name -> Columns.storedName(columns.require(name)), name -> name));
  }

  @Override
  public Inspector inspector() {
    return new Inspector() {
      /**
       * A file that a record names by another spelling of its directory must not pass for a stray.
       */
      @Override
      public List<StoredFile> files() {
        List<DataFile> outside =
            table.state().byFile().values().stream()
                .map(records -> records.get(0).content().file())
                .filter(file -> DeepStorage.isOutside(file.path()))
                .toList();
        Set<String> aliases =
            outside.stream()
                .map(DataFile::path)
                .flatMap(storage()::aliasesOf)
                .collect(Collectors.toSet());
        return Stream.concat(
                storage().listing(recorded()).stream()
                    .filter(file -> !aliases.contains(file.path())),
                outside.stream().map(file -> new StoredFile(file.path(), file.bytes(), 0)))
            .toList();
      }

      /** Winnow's own leftovers alone: what else is in Druid's storage is Druid's. */
      @Override
      public List<StoredFile> sweepable() {
        return files().stream().filter(file -> DeepStorage.isWinnows(file.path())).toList();
      }

      @Override
      public Dataset<Row> read(TableMetadata definition, List<Segment> files) {
        return new DruidFormat(table, directory, headers, false).read(definition, files);
      }

      @Override
      public Probe probe() {
        return new DruidProbe(storage(), names(table.state().definitions().get(0)));
      }
    };
  }

  /** The paths in Druid's records, those of killed segments included. */
  private Set<String> recorded() {
    return table.state().segments().stream()
        .map(segment -> segment.path())
        .collect(Collectors.toSet());
  }

  @Override
  public void delete(List<String> paths) {
    List<String> files = paths.stream().filter(path -> !Overshadowing.isOne(path)).toList();
    if (!files.isEmpty()) {
      Set<String> recorded = recorded();
      Set<String> strays =
          files.stream().filter(path -> !recorded.contains(path)).collect(Collectors.toSet());

      DeepStorage storage = storage();
      table.map(
          files,
          path -> {
            storage.delete(path, !strays.contains(path));
            return path;
          });
    }
  }

  private DeepStorage storage() {
    return new DeepStorage(directory);
  }
}
