package dev.winnow.spark.source;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.model.WriteId;
import dev.winnow.spark.schema.Catalyst;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.execution.streaming.Sink;
import org.apache.spark.sql.types.StructType;

/**
 * A stream into a path. Each micro-batch is an ordinary write with the query's id and the batch's
 * number, so the first creates the table and a repeated one does nothing.
 */
public record PathSink(Map<String, String> options, boolean overwrites) implements Sink {
  @Override
  public void addBatch(long batch, Dataset<Row> rows) {
    var spark = (org.apache.spark.sql.classic.SparkSession) rows.sparkSession();
    WriteId id =
        WriteId.ofStream(
            requireNonNull(spark.sparkContext().getLocalProperty("sql.streaming.queryId")), batch);
    spark
        .internalCreateDataFrame(Catalyst.rdd(rows).rdd(), rows.schema(), false)
        .write()
        .format(WinnowTable.FORMAT)
        .options(options)
        .option(WriteOptions.WRITE_ID, id.name())
        .option(WriteOptions.WRITE_EPOCH, id.epoch())
        .mode(overwrites ? SaveMode.Overwrite : SaveMode.Append)
        .save();
  }

  @Override
  public String name() {
    return WinnowTable.FORMAT;
  }

  @Override
  @SuppressWarnings("deprecation")
  public StructType schema() {
    return new StructType();
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of();
  }

  @Override
  public String toString() {
    return name();
  }
}
