package dev.winnow.jobs.input;

import java.util.List;
import org.apache.parquet.hadoop.ParquetInputFormat;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.DataSource;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;

/** Spark's Parquet reader, with the settings under which it reads other writers' files. */
public final class ParquetReader {
  private final SparkSession spark;

  /** The reader is chosen for a session, so one file that is not vectorizable decides for all. */
  ParquetReader(SparkSession session, boolean areVectorizable) {
    spark = ((org.apache.spark.sql.classic.SparkSession) session).cloneSession();
    spark.conf().set(SQLConf.LEGACY_PARQUET_NANOS_AS_LONG().key(), true);
    if (!areVectorizable) {
      spark.conf().set(SQLConf.PARQUET_VECTORIZED_READER_ENABLED().key(), false);
    }
  }

  SQLConf settings() {
    return spark.sessionState().conf();
  }

  /** The rows of files that have one schema. */
  Dataset<Row> read(List<Source> alike) {
    return of(spark)
        .parquet(alike.stream().map(file -> file.path().toString()).toArray(String[]::new));
  }

  /** Some of a file's columns. */
  Dataset<Row> read(Source file, StructType columns) {
    return of(spark).schema(columns).parquet(file.path().toString());
  }

  /** A reader that takes paths as they are, and gives right values or an error. */
  public static DataFrameReader of(SparkSession spark) {
    return spark
        .read()
        .option(DataSource.GLOB_PATHS_KEY(), false)
        .option("ignoreCorruptFiles", false)
        .option("ignoreMissingFiles", false)
        // Spark 4.1 misreads a page of deltas that a filter has it skip into.
        .option(ParquetInputFormat.COLUMN_INDEX_FILTERING_ENABLED, false)
        .option(ParquetInputFormat.PAGE_VERIFY_CHECKSUM_ENABLED, true);
  }
}
