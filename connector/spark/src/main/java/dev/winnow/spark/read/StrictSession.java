package dev.winnow.spark.read;

import dev.winnow.spark.schema.Catalyst;
import java.util.Map;
import org.apache.parquet.hadoop.ParquetInputFormat;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.FileSourceOptions;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap;
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap$;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.columnar.InMemoryRelation;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.json.JsonFileFormat;
import org.apache.spark.sql.internal.SQLConf;
import scala.PartialFunction;
import scala.jdk.javaapi.CollectionConverters;

/**
 * A copy of a session in which Spark's own file sources give every row as it was written, or an
 * error.
 */
public final class StrictSession {
  /** As a session's settings, and as a relation's options. */
  private static final Map<String, String> PARQUET =
      Map.of(
          ParquetInputFormat.PAGE_VERIFY_CHECKSUM_ENABLED,
          "true",
          // Spark 4.1 misreads a page of deltas that a filter has it skip into.
          ParquetInputFormat.COLUMN_INDEX_FILTERING_ENABLED,
          "false");

  private StrictSession() {}

  public static SparkSession of(SparkSession session) {
    SparkSession strict = ((org.apache.spark.sql.classic.SparkSession) session).cloneSession();
    strict.conf().set(SQLConf.IGNORE_CORRUPT_FILES().key(), false);
    strict.conf().set(SQLConf.IGNORE_MISSING_FILES().key(), false);
    strict.conf().set(SQLConf.CASE_SENSITIVE().key(), false);
    PARQUET.forEach((key, value) -> strict.conf().set(key, value));
    return strict;
  }

  /**
   * A user's query, to be read strictly. Its names mean what they do in its own session, and what
   * is cached is not read anew, which could give other rows than the user has seen.
   */
  public static Dataset<Row> adopt(Dataset<Row> rows) {
    QueryExecution query = rows.queryExecution();
    // A cache that has yet to be filled would be so under the user's settings.
    boolean isFilled =
        Catalyst.plans(query.withCachedData())
            .allMatch(
                plan ->
                    !(plan instanceof InMemoryRelation cache)
                        || cache.cacheBuilder().isCachedColumnBuffersLoaded());
    return Catalyst.frame(
        of(rows.sparkSession()),
        (isFilled ? query.withCachedData() : query.analyzed())
            .transformUpWithSubqueries(PartialFunction.fromFunction(StrictSession::strict)));
  }

  /** One of Winnow's queries, which can read a user's files only in a predicate's subquery. */
  public static Dataset<Row> adoptSubqueries(Dataset<Row> rows) {
    return rows.queryExecution().analyzed().containsPattern(TreePattern.PLAN_EXPRESSION())
        ? adopt(rows)
        : rows;
  }

  /** A relation keeps the session that made it, and its own options outrank any session's. */
  private static LogicalPlan strict(LogicalPlan plan) {
    if (!(plan instanceof LogicalRelation scan
        && scan.relation() instanceof HadoopFsRelation files)) {
      return plan;
    }
    return scan.copy(
        new HadoopFsRelation(
            files.location(),
            files.partitionSchema(),
            files.dataSchema(),
            files.bucketSpec(),
            files.fileFormat(),
            strictOptions(files),
            files.sparkSession()),
        scan.output(),
        scan.catalogTable(),
        scan.isStreaming(),
        scan.stream());
  }

  private static CaseInsensitiveMap<String> strictOptions(HadoopFsRelation files) {
    CaseInsensitiveMap<String> options =
        CaseInsensitiveMap$.MODULE$
            .apply(files.options())
            .updated(FileSourceOptions.IGNORE_CORRUPT_FILES(), "false")
            .updated(FileSourceOptions.IGNORE_MISSING_FILES(), "false")
            .$plus$plus(CollectionConverters.asScala(PARQUET));
    // By default, a record that is cut short becomes a row of nulls.
    return files.fileFormat() instanceof JsonFileFormat && !options.contains("mode")
        ? options.updated("mode", "FAILFAST")
        : options;
  }

  /** One for loading, in which no cast may turn a value into null and times are in UTC. */
  public static SparkSession inUtc(SparkSession session) {
    SparkSession strict = of(session);
    strict.conf().set(SQLConf.ANSI_ENABLED().key(), true);
    strict.conf().set(SQLConf.SESSION_LOCAL_TIMEZONE().key(), "UTC");
    return strict;
  }
}
