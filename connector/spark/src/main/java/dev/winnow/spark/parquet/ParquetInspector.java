package dev.winnow.spark.parquet;

import static java.util.Objects.requireNonNull;
import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.NoncurrentObject;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.spark.read.RowIdColumn;
import dev.winnow.spark.read.StrictSession;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.table.Inspector;
import dev.winnow.spark.table.StoredTable;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.execution.datasources.DataSource;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Reads Winnow's own files with Spark's Parquet source or with parquet-java, where they can, and
 * not with Winnow's reader.
 */
record ParquetInspector(StoredTable table) implements Inspector {
  @Override
  public List<StoredFile> files() {
    return table.directory().everything();
  }

  @Override
  public Probe probe() {
    return new ParquetProbe(table.directory());
  }

  @Override
  public Dataset<Row> read(TableMetadata definition, List<Segment> files) {
    SparkSession spark = StrictSession.of(table.spark());
    // The other source has no row's file and position.
    spark.conf().set(SQLConf.USE_V1_SOURCE_LIST().key(), "parquet");
    spark.conf().set(SQLConf.PARQUET_FILTER_PUSHDOWN_ENABLED().key(), false);
    spark.conf().set(SQLConf.PARQUET_FIELD_ID_READ_ENABLED().key(), false);
    spark.conf().set(SQLConf.IGNORE_MISSING_PARQUET_FIELD_ID().key(), true);
    spark.conf().set(SQLConf.PARQUET_REBASE_MODE_IN_READ().key(), "CORRECTED");
    Map<String, Integer> plain = new HashMap<>();
    List<Dataset<Row>> parts = new ArrayList<>();
    for (int index = 0; index < files.size(); index++) {
      String path = files.get(index).path();
      if (isOpenToSpark(path)) {
        plain.put(path, index);
      }
    }
    if (!plain.isEmpty()) {
      parts.add(ofFiles(spark, Columns.of(definition), plain));
    }
    if (plain.size() < files.size()) {
      int[] others =
          IntStream.range(0, files.size())
              .filter(index -> !plain.containsKey(files.get(index).path()))
              .toArray();
      parts.add(
          table
              .in(spark)
              .format()
              .read(definition, IntStream.of(others).mapToObj(files::get).toList())
              .withColumn(
                  RowIdColumn.SEGMENT.name(),
                  functions.get(lit(others), RowIdColumn.SEGMENT.column())));
    }
    return parts.stream().reduce(Dataset::union).orElseThrow();
  }

  /**
   * Spark's source looks each row's string up in the dictionary, which is slow once that outgrows
   * the processor's cache.
   */
  @Override
  public Dataset<Row> readDistinct(
      TableMetadata definition, List<Segment> files, StructField column) {
    return column.dataType() instanceof StringType
        ? DistinctRows.of(table, Columns.of(definition), files, column)
        : read(definition, files);
  }

  /**
   * Spark's source has no path for an old version of a file, passes over a hidden name without a
   * word, and fails on a colon.
   */
  private static boolean isOpenToSpark(String path) {
    return NoncurrentObject.of(path).isEmpty()
        && !path.matches("(?s)(.*/)?[._][^/]*|.*[.]_COPYING_|.*:.*");
  }

  private Dataset<Row> ofFiles(SparkSession spark, Columns columns, Map<String, Integer> indexes) {
    Directory directory = table.directory();
    StructType stored = columns.stored();
    StructType schema = columns.schema();
    Dataset<Row> raw =
        spark
            .read()
            .schema(stored)
            .option(DataSource.GLOB_PATHS_KEY(), false)
            .parquet(
                indexes.keySet().stream()
                    .map(path -> directory.resolve(path).toString())
                    .toArray(String[]::new));
    List<Column> named = new ArrayList<>();
    for (int i = 0; i < schema.size(); i++) {
      named.add(
          Catalyst.column(stored.apply(i).name())
              .cast(schema.apply(i).dataType())
              .as(schema.apply(i).name(), schema.apply(i).metadata()));
    }
    int prefix = directory.root().toUri().getPath().length() + 1;
    Broadcast<Map<String, Integer>> byPath = table.context().broadcast(indexes);
    UDF1<String, Integer> index =
        uri -> requireNonNull(byPath.value().get(URI.create(uri).getPath().substring(prefix)));
    named.add(
        functions
            .udf(index, DataTypes.IntegerType)
            .apply(raw.metadataColumn("_metadata").getField("file_path"))
            .as(RowIdColumn.SEGMENT.name()));
    named.add(raw.metadataColumn("_metadata").getField("row_index").as(RowIdColumn.ROW.name()));
    return raw.select(named.toArray(Column[]::new));
  }
}
