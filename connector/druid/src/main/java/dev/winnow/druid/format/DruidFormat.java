package dev.winnow.druid.format;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.model.ColumnHistory;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.StripMethod;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.store.LogFeature;
import dev.winnow.core.store.Parallel;
import dev.winnow.core.time.Granularity;
import dev.winnow.core.time.Interval;
import dev.winnow.druid.segment.ColumnFormat;
import dev.winnow.druid.segment.SegmentHeader;
import dev.winnow.druid.segment.SegmentMetadata;
import dev.winnow.spark.read.FileRows;
import dev.winnow.spark.read.RowIdColumn;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.ColumnLineage;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.Declarations;
import dev.winnow.spark.schema.StripTarget;
import dev.winnow.spark.table.Inspector;
import dev.winnow.spark.table.SegmentFormat;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.write.OpenFile;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.StructField;
import org.roaringbitmap.RoaringBitmap;
import scala.Tuple2;

/**
 * Druid's own segments in deep storage.
 *
 * @param headers those of the live segments that have been opened, newest first; none for another
 *     incarnation
 * @param elsewhere the other directories that may hold the datasource's rows
 * @param narrows whether scans may trust intervals and indexes
 */
public record DruidFormat(
    StoredTable table,
    Directory directory,
    Function<TableMetadata, List<SegmentHeader>> headers,
    Supplier<List<Directory>> elsewhere,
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

  /** A new segment may have given a declared column a type in which nobody would be found. */
  @Override
  public FileRows fileRows(Columns columns) {
    TableMetadata live = table.snapshot().definition();
    Declarations.check(live);
    Declarations.of(live)
        .forEach(each -> requireSearchable(Columns.of(live).require(each.path().names().get(0))));
    return new DruidFileRows(storage());
  }

  @Override
  public void requireSearchable(StructField column) {
    if (column.dataType() instanceof BinaryType) {
      throw new InvalidInputException(
          "Cannot look for people in '" + column.name() + "'",
          "it is a sketch, whose values can be neither read nor taken out",
          "Leave it undeclared, and strip the whole column if it must go");
    }
  }

  @Override
  public void requireStrippable(StripTarget target, StripMethod method) {
    if (target.by(method).isPart()) {
      throw LogFeature.PARTS.missingIn("Druid", "strip inside a map or JSON");
    }
  }

  @Override
  public OpenFile.Opener opener(TableMetadata definition) {
    requireLayoutAlone(definition);
    List<SegmentHeader> live = headers.apply(definition);
    Columns columns = Columns.of(definition);
    List<ColumnFormat> formats = new ArrayList<>();
    for (StructField field : columns.schema().fields()) {
      List<ColumnFormat> known =
          live.stream().flatMap(header -> header.column(field.name()).stream()).toList();
      boolean isTime = field.name().equals(columns.time().name());
      formats.add(isTime ? ColumnFormat.TIME : ColumnTypes.formatFor(field, known));
    }
    SegmentMetadata metadata = live.isEmpty() ? SegmentMetadata.RAW : live.get(0).metadata();
    return new OpenDruidSegment.Opener(storage(), formats, metadata.forNewRows());
  }

  private void requireLayoutAlone(TableMetadata definition) {
    definition.properties().keySet().stream()
        .filter(name -> !LAYOUT_PROPERTIES.contains(name))
        .forEach(name -> table.log(LogFeature.POLICY, "use '" + name + "'"));
  }

  /** Spark only picks the rows. They go from segment to segment, keeping formats and metadata. */
  @Override
  public List<SegmentData> reencode(
      TableMetadata layout, List<Segment> inputs, UnaryOperator<Dataset<Row>> filter) {
    requireLayoutAlone(layout);
    Granularity granularity = layout.settings().granularity();
    long maxRows = layout.settings().maxRows();
    DruidRewriter rewriter = rewriter(layout);
    Broadcast<List<Segment>> segments = table.context().broadcast(List.copyOf(inputs));
    Column time = Columns.of(layout).time().column();
    Dataset<Row> kept = filter.apply(read(layout, inputs));
    Dataset<Row> ids = kept.select(time, RowIdColumn.SEGMENT.column(), RowIdColumn.ROW.column());
    return Catalyst.rdd(ids)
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
    List<Tuple2<Interval, Share>> pairs = new ArrayList<>();
    shares.forEach((key, bitmap) -> pairs.add(new Tuple2<>(key._1(), new Share(key._2(), bitmap))));
    return pairs.iterator();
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
    List<Share> inOrder = new ArrayList<>();
    shares.forEach(inOrder::add);
    inOrder.sort(Comparator.comparingInt(Share::input));
    for (Share share : inOrder) {
      rows += share.rows.getLongCardinality();
      if (rows > maxRows) {
        groups.add(new ArrayList<>());
        rows = share.rows.getLongCardinality();
      }
      groups.get(groups.size() - 1).add(share);
    }
    List<SegmentData> outputs = new ArrayList<>();
    for (List<Share> group : groups) {
      List<Segment> sources = group.stream().map(share -> inputs.get(share.input)).toList();
      List<SegmentData> data = sources.stream().map(Segment::content).toList();
      Optional<DataFile> file = rewriter.join(chunk, data, (i, segment) -> group.get(i).rows);
      if (file.isPresent()) {
        outputs.add(new SegmentData(chunk, file.get(), null, ColumnHistory.ofMix(sources)));
      }
    }
    return outputs;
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
      @Override
      public List<StoredFile> files() {
        return listEverywhere();
      }

      /** Winnow's own leftovers alone: what else is in Druid's storage is Druid's. */
      @Override
      public List<StoredFile> sweepable() {
        return files().stream().filter(file -> DeepStorage.isWinnows(file.path())).toList();
      }

      @Override
      public Dataset<Row> read(TableMetadata definition, List<Segment> files) {
        return new DruidFormat(table, directory, headers, elsewhere, false).read(definition, files);
      }

      @Override
      public Probe probe() {
        TableMetadata everything = new ColumnLineage(table.state()).nameable(name -> true);
        return new DruidProbe(storage(), names(everything), Columns.of(everything).schema());
      }
    };
  }

  /**
   * Two directories may be one under two spellings, or one may be a copy of the other. So a file is
   * left out only if it is the very one that a record names by another path.
   */
  private List<StoredFile> listEverywhere() {
    DeepStorage storage = storage();
    Set<String> recorded = recorded();
    Map<String, StoredFile> inside = new TreeMap<>();
    storage.listing(recorded).forEach(file -> inside.put(file.path(), file));
    Map<String, StoredFile> outside = new TreeMap<>();
    for (Directory other : elsewhere.get()) {
      for (StoredFile listed : new DeepStorage(other).listing(Set.of())) {
        StoredFile file = under(other, listed);
        StoredFile twin = recorded.contains(listed.path()) ? inside.get(listed.path()) : null;
        if (twin == null || !storage.isSameFile(twin, file)) {
          outside.put(file.path(), file);
        }
      }
    }
    List<StoredFile> files = new ArrayList<>();
    for (List<Segment> records : table.state().byFile().values()) {
      DataFile file = records.get(0).content().file();
      if (DeepStorage.isOutside(file.path())) {
        files.add(new StoredFile(file.path(), file.bytes(), 0));
        StoredFile listed = outside.get(file.path());
        for (String alias : storage.aliasesOf(file.path()).toList()) {
          StoredFile twin = recorded.contains(alias) ? null : inside.remove(alias);
          if (twin != null && (listed == null || !storage.isSameFile(twin, listed))) {
            // It may be the same file after all. By its whole path, it is searched and not deleted.
            files.add(under(directory, twin));
          }
        }
      }
    }
    outside.keySet().removeAll(recorded);
    return Stream.of(inside.values(), files, outside.values()).flatMap(Collection::stream).toList();
  }

  private static StoredFile under(Directory directory, StoredFile file) {
    return new StoredFile(directory.root() + "/" + file.path(), file.bytes(), file.modified());
  }

  /** The paths in Druid's records, those of killed segments included. */
  private Set<String> recorded() {
    return table.state().segments().stream().map(Segment::path).collect(Collectors.toSet());
  }

  @Override
  public <I, O> List<O> forEachSegment(List<I> items, Parallel.Call<I, O> call) {
    return new SegmentTasks(table.context()).map(items, call);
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
