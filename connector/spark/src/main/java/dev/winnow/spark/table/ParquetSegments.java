package dev.winnow.spark.table;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Segment;
import dev.winnow.core.storage.Directory;
import dev.winnow.spark.read.Position;
import dev.winnow.spark.read.SegmentScanBuilder;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.version.SparkInternals;
import dev.winnow.spark.write.Arrangement;
import dev.winnow.spark.write.SegmentWrite;
import dev.winnow.spark.write.SegmentWriters;
import dev.winnow.spark.write.TaskWrite;
import dev.winnow.spark.write.Written;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.Write;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.Option;

/** Winnow's own format: Parquet files and masks in the table's directory. */
record ParquetSegments(StoredTable table) implements SegmentFormat {
  /**
   * The files of one task: enough to be worth starting it, and no more than one bulk request takes.
   */
  private static final int LEAST_DELETES = 100;

  private static final int MOST_DELETES = 1000;

  @Override
  public Dataset<Row> read(Definition definition, List<Segment> segments) {
    // With no catalog, Spark cannot refresh this table into the latest snapshot.
    Table fixed = new Chosen(table.name(), table.directory(), Columns.of(definition), segments);
    return Catalyst.frame(
        table.spark(), DataSourceV2Relation.create(fixed, Option.empty(), Option.empty()));
  }

  @Override
  public Written write(SegmentWriters writers, Dataset<Row> rows) {
    List<String> extra = extra(rows).stream().map(StructField::name).toList();
    return write(
        writers.sharded(extra.contains(Arrangement.SHARD)),
        Arrangement.byChunk(writers.definition(), extra),
        rows);
  }

  @Override
  public Written writeAsTheyCome(SegmentWriters writers, Dataset<Row> rows) {
    return write(writers, Arrangement.NONE, rows);
  }

  /** The columns that only arrange the rows, with the shard first. */
  private static List<StructField> extra(Dataset<Row> rows) {
    return Stream.of(rows.schema().fields())
        .filter(field -> field.name().startsWith(Columns.RESERVED_PREFIX))
        .sorted(Comparator.comparing(field -> !field.name().equals(Arrangement.SHARD)))
        .toList();
  }

  private Written write(SegmentWriters writers, Arrangement arrangement, Dataset<Row> rows) {
    AtomicReference<Written> written = new AtomicReference<>();
    StructType schema =
        DataTypes.createStructType(
            Stream.concat(
                    Stream.of(Columns.of(writers.definition()).schema().fields()),
                    extra(rows).stream())
                .toList());
    Table sink =
        new Sink(
            table.name(),
            schema,
            new SegmentWrite(
                arrangement, new TaskWrite(writers, (files, epoch) -> written.set(files))));
    var relation =
        DataSourceV2Relation.create(
            sink, Option.apply(table.plugin()), Option.apply(table.identifier()));
    Catalyst.frame(
        rows.sparkSession(), SparkInternals.append(relation, rows.queryExecution().analyzed()));
    return requireNonNull(written.get());
  }

  @Override
  public Rewriter rewriter(Definition definition) {
    Set<Integer> dropped = new HashSet<>();
    table.catalog().state().definitions().stream()
        .filter(other -> other.incarnation().equals(definition.incarnation()))
        .forEach(other -> dropped.addAll(Columns.of(other).namesById().keySet()));
    dropped.removeAll(Columns.of(definition).namesById().keySet());
    return new SplicingRewriter(table.directory(), Columns.of(definition).stored(), dropped);
  }

  @Override
  public void delete(List<String> paths) {
    Directory directory = table.directory();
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
                directory.delete(batch);
              });
    }
  }

  private record Chosen(String name, Directory directory, Columns source, List<Segment> segments)
      implements SupportsRead {
    @Override
    public org.apache.spark.sql.connector.catalog.Column[] columns() {
      return SparkInternals.columns(
          source
              .schema()
              .asNullable()
              .add(Position.SEGMENT.name(), Position.SEGMENT.dataType(), false)
              .add(Position.ROW.name(), Position.ROW.dataType(), false));
    }

    @Override
    public Set<TableCapability> capabilities() {
      return Set.of(TableCapability.BATCH_READ);
    }

    @Override
    public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
      return new SegmentScanBuilder(directory, source, segments);
    }

    @Override
    public String toString() {
      return name;
    }
  }

  private record Sink(String name, StructType target, Write write) implements SupportsWrite {
    @Override
    public org.apache.spark.sql.connector.catalog.Column[] columns() {
      return SparkInternals.columns(target);
    }

    @Override
    public Set<TableCapability> capabilities() {
      return Set.of(TableCapability.BATCH_WRITE);
    }

    @Override
    public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
      return new WriteBuilder() {
        @Override
        public Write build() {
          return write;
        }
      };
    }
  }
}
