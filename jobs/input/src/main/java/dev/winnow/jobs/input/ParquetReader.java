package dev.winnow.jobs.input;

import dev.winnow.spark.read.StrictSession;
import java.util.List;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.DataSource;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;

/** Spark's Parquet reader, with the settings under which it reads other writers' files. */
final class ParquetReader {
  private final SparkSession spark;

  /** The reader is chosen for a session, so one file that is not vectorizable decides for all. */
  ParquetReader(SparkSession session, boolean areVectorizable) {
    spark = StrictSession.of(session);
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
    return reader()
        .parquet(alike.stream().map(file -> file.path().toString()).toArray(String[]::new));
  }

  /** Some of a file's columns. */
  Dataset<Row> read(Source file, StructType columns) {
    return reader().schema(columns).parquet(file.path().toString());
  }

  private DataFrameReader reader() {
    return spark.read().option(DataSource.GLOB_PATHS_KEY(), false);
  }
}
