package dev.winnow.spark.read;

import dev.winnow.spark.schema.Catalyst;
import org.apache.parquet.hadoop.ParquetInputFormat;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;

/**
 * A copy of a session in which Spark's own file sources give every row as it was written, or an
 * error.
 */
public final class StrictSession {
  private StrictSession() {}

  public static SparkSession of(SparkSession session) {
    SparkSession strict = ((org.apache.spark.sql.classic.SparkSession) session).cloneSession();
    strict.conf().set(SQLConf.IGNORE_CORRUPT_FILES().key(), false);
    strict.conf().set(SQLConf.IGNORE_MISSING_FILES().key(), false);
    strict.conf().set(SQLConf.CASE_SENSITIVE().key(), false);
    strict.conf().set(ParquetInputFormat.PAGE_VERIFY_CHECKSUM_ENABLED, true);
    // Spark 4.1 misreads a page of deltas that a filter has it skip into.
    strict.conf().set(ParquetInputFormat.COLUMN_INDEX_FILTERING_ENABLED, false);
    return strict;
  }

  /**
   * Some rows, whose names mean what they do in their own session, with no damaged file skipped.
   */
  public static Dataset<Row> adopt(Dataset<Row> rows) {
    return Catalyst.frame(of(rows.sparkSession()), rows.queryExecution().analyzed());
  }

  /** One for loading, in which no cast may turn a value into null and times are in UTC. */
  public static SparkSession inUtc(SparkSession session) {
    SparkSession strict = of(session);
    strict.conf().set(SQLConf.ANSI_ENABLED().key(), true);
    strict.conf().set(SQLConf.SESSION_LOCAL_TIMEZONE().key(), "UTC");
    return strict;
  }
}
