package dev.winnow.spark.source;

import dev.winnow.core.log.LogState;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.spark.execution.TableWrite;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.TimeColumn;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.write.TaskTimes;
import dev.winnow.spark.write.WriteDistribution;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Range;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.V2WriteCommand;
import org.apache.spark.sql.catalyst.plans.logical.View;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.orc.OrcFileFormat;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;

/**
 * Spares a large write its shuffle if its tasks' rows are grouped by time already, and its sort if
 * they are in order.
 *
 * <p>It finds out by reading the time column first, and so only where that is cheap and has no
 * other effect. A wrong answer would make more segments, with the same rows.
 */
final class InputOrder {
  private InputOrder() {}

  /** How to arrange the rows of the write that this thread is running. */
  static WriteDistribution arrangement(StoredTable table, TableMetadata definition) {
    WriteDistribution shuffled = TableWrite.arrangement(definition);
    if (!definition.hasTime() || !definition.settings().shufflesOnlyIfNeeded()) {
      return shuffled;
    }
    List<TaskTimes> tasks =
        ReadSet.running(table)
            .flatMap(statement -> timeColumn(statement, definition))
            .map(times -> read(times, definition))
            .orElse(List.of());
    if (!TaskTimes.areGrouped(tasks)) {
      return shuffled;
    }
    return tasks.stream().allMatch(TaskTimes::isSorted)
        ? WriteDistribution.NONE
        : shuffled.withinEachTask();
  }

  private static Optional<QueryExecution> timeColumn(
      QueryExecution statement, TableMetadata definition) {
    if (!(statement.analyzed() instanceof V2WriteCommand write)) {
      return Optional.empty();
    }
    long[] sources =
        Catalyst.plans(write.query())
            .filter(plan -> !keepsTasks(plan))
            .mapToLong(InputOrder::columnarBytes)
            .toArray();
    Columns columns = Columns.of(definition);
    if (LongStream.of(sources).anyMatch(bytes -> bytes == 0)
        || LongStream.of(sources).sum() < TaskTimes.LEAST_BYTES
        || !List.of(write.query().schema().fieldNames()).equals(columns.names())) {
      return Optional.empty();
    }
    NamedExpression time =
        write.query().output().apply(columns.names().indexOf(columns.time().name()));
    return Optional.of(
            Catalyst.frame(
                    statement.sparkSession(),
                    new Project(Catalyst.seq(List.of(time)), write.query()))
                .queryExecution())
        .filter(query -> Catalyst.nodes(query.optimizedPlan()).allMatch(InputOrder::isRepeatable));
  }

  private static boolean keepsTasks(LogicalPlan plan) {
    return plan instanceof Project
        || plan instanceof Filter
        || plan instanceof Union
        || plan instanceof SubqueryAlias
        || plan instanceof View;
  }

  /** The size of a source that can give one column without the others; else 0. */
  private static long columnarBytes(LogicalPlan plan) {
    if (plan instanceof LogicalRelation relation
        && relation.relation() instanceof HadoopFsRelation files) {
      return files.fileFormat() instanceof ParquetFileFormat
              || files.fileFormat() instanceof OrcFileFormat
          ? files.sizeInBytes()
          : 0;
    }
    if (plan instanceof DataSourceV2Relation relation
        && relation.table() instanceof WinnowTable source
        && source.snapshot().state() instanceof LogState) {
      return Segment.bytes(source.snapshot().segments());
    }
    return plan instanceof Range range ? range.computeStats().sizeInBytes().longValue() : 0;
  }

  private static boolean isRepeatable(Expression node) {
    return node.deterministic()
        && !(node instanceof UserDefinedExpression || node instanceof SubqueryExpression);
  }

  private static List<TaskTimes> read(QueryExecution times, TableMetadata definition) {
    TimeColumn time = Columns.of(definition).time();
    return Catalyst.execute(times, QueryExecution::toRdd)
        .toJavaRDD()
        .mapPartitions(
            rows ->
                List.of(TaskTimes.of(rows, time, definition.settings().granularity())).iterator())
        .collect();
  }
}
