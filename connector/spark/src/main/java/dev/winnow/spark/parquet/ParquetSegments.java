package dev.winnow.spark.parquet;

import dev.winnow.core.model.ColumnHistory;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IntervalIndex;
import dev.winnow.spark.read.FileDialect;
import dev.winnow.spark.read.FileRows;
import dev.winnow.spark.read.ParquetFileRows;
import dev.winnow.spark.read.RowIdColumn;
import dev.winnow.spark.read.SegmentScanBuilder;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.table.Inspector;
import dev.winnow.spark.table.SegmentFormat;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.write.OpenFile;
import dev.winnow.spark.write.OpenParquetFile;
import dev.winnow.spark.write.SegmentWriterFactory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.StructField;

/** Winnow's own format: Parquet files and masks in the table's directory. */
public record ParquetSegments(StoredTable table, Directory directory) implements SegmentFormat {
  /**
   * The files of one task: enough to be worth starting it, and no more than one bulk request takes.
   */
  private static final int LEAST_DELETES = 100;

  private static final int MOST_DELETES = 1000;

  @Override
  public ScanBuilder scan(Columns columns, List<Segment> segments) {
    return new SegmentScanBuilder(directory, FileDialect.OWN, columns, segments);
  }

  @Override
  public List<Segment> mayHavePrefix(
      TableMetadata definition, List<Segment> files, StructField column, String prefix) {
    String name = Columns.of(definition).stored(column.name(), column.dataType()).name();
    ParquetProbe probe = new ParquetProbe(directory);
    List<Boolean> may =
        forEachSegment(files, file -> probe.mayHavePrefix(file.content().file(), name, prefix));
    return IntStream.range(0, files.size()).filter(may::get).mapToObj(files::get).toList();
  }

  @Override
  public FileRows fileRows(Columns columns) {
    return new ParquetFileRows(directory, FileDialect.OWN, columns);
  }

  @Override
  public OpenFile.Opener opener(TableMetadata definition) {
    return OpenParquetFile.opener(List.of());
  }

  /**
   * Through Spark, for what the splicer cannot do. A new file has the provenance of the inputs that
   * it may have rows of.
   */
  @Override
  public List<SegmentData> reencode(
      TableMetadata layout, List<Segment> inputs, UnaryOperator<Dataset<Row>> filter) {
    Dataset<Row> rows =
        filter.apply(read(layout, inputs)).drop(RowIdColumn.SEGMENT.name(), RowIdColumn.ROW.name());
    Rewriter rewriter = rewriter(layout);
    Map<Interval, ColumnHistory> byChunk = new HashMap<>();
    IntervalIndex<Segment> sources = new IntervalIndex<>(inputs, Segment::interval);
    Function<Interval, ColumnHistory> mix =
        chunk -> rewriter.withoutDropped(ColumnHistory.ofMix(sources.overlapping(chunk)));
    OpenFile.Opener copies = OpenParquetFile.opener(inputs.stream().map(Segment::content).toList());
    return write(new SegmentWriterFactory(directory, copies, layout, null), rows)
        .contents()
        .stream()
        .map(
            content ->
                content.with(
                    byChunk
                        .computeIfAbsent(content.interval(), mix)
                        .sortedBy(content.provenance().sortedBy())))
        .toList();
  }

  @Override
  public Inspector inspector() {
    return new ParquetInspector(table);
  }

  @Override
  public Rewriter rewriter(TableMetadata definition) {
    return splicer(definition);
  }

  SplicingRewriter splicer(TableMetadata definition) {
    Map<Integer, Boolean> dropped = new HashMap<>();
    table.state().definitions().stream()
        .filter(other -> other.incarnation().equals(definition.incarnation()))
        .flatMap(other -> Columns.pathsIn(Columns.of(other).annotated()).stream())
        .forEach(path -> dropped.put(Columns.id(Columns.last(path)), path.size() > 1));
    dropped.keySet().removeAll(Columns.of(definition).namesById().keySet());
    return new SplicingRewriter(
        directory, Columns.of(definition).stored(), definition.schemaChecksum(), dropped);
  }

  @Override
  public void delete(List<String> paths) {
    Directory files = directory;
    JavaSparkContext context = table.context();
    int tasks =
        Math.max(
            (paths.size() + MOST_DELETES - 1) / MOST_DELETES,
            Math.min(context.defaultParallelism(), 1 + paths.size() / LEAST_DELETES));
    if (paths.isEmpty() || (tasks == 1 && context.isLocal())) {
      directory.delete(paths);
    } else {
      context
          .parallelize(paths, tasks)
          .foreachPartition(
              some -> {
                List<String> batch = new ArrayList<>();
                some.forEachRemaining(batch::add);
                files.delete(batch);
              });
    }
  }
}
