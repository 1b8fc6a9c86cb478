package dev.winnow.spark.table;

import dev.winnow.core.model.Content;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Segment;
import dev.winnow.core.storage.Directory;
import dev.winnow.spark.read.SegmentScanBuilder;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.write.OpenFile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.connector.read.ScanBuilder;

/** Winnow's own format: Parquet files and masks in the table's directory. */
record ParquetSegments(StoredTable table) implements SegmentFormat {
  /**
   * The files of one task: enough to be worth starting it, and no more than one bulk request takes.
   */
  private static final int LEAST_DELETES = 100;

  private static final int MOST_DELETES = 1000;

  @Override
  public ScanBuilder scan(Columns columns, List<Segment> segments) {
    return new SegmentScanBuilder(table.directory(), columns, segments);
  }

  @Override
  public OpenFile.Opener opener(Definition definition) {
    return new OpenFile.Parquet();
  }

  @Override
  public List<Content> reencode(
      Definition layout, List<Segment> inputs, UnaryOperator<Dataset<Row>> filter) {
    return Reencoding.of(table, layout, inputs, filter);
  }

  @Override
  public Inspector inspector() {
    return new ParquetInspector(table);
  }

  @Override
  public SplicingRewriter rewriter(Definition definition) {
    Map<Integer, Boolean> dropped = new HashMap<>();
    table.catalog().state().definitions().stream()
        .filter(other -> other.incarnation().equals(definition.incarnation()))
        .flatMap(other -> Columns.pathsIn(Columns.of(other).annotated()).stream())
        .forEach(path -> dropped.put(Columns.id(Columns.last(path)), path.size() > 1));
    dropped.keySet().removeAll(Columns.of(definition).namesById().keySet());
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
}
