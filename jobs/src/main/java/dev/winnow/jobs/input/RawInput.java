package dev.winnow.jobs.input;

import static org.apache.spark.sql.functions.lit;

import dev.winnow.spark.schema.Columns;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Files as Druid sees them, before a spec has said what any field is.
 *
 * @param rows the fields, and the columns {@link #PLACE} and {@link #PROBLEM}
 * @param types the type that each field's values would fit
 * @param isText whether fields are held as text, to be cast to those types
 */
public record RawInput(Dataset<Row> rows, StructType types, boolean isText) {
  /** The file, and the line if it has lines. */
  public static final String PLACE = Columns.RESERVED_PREFIX + "place";

  /** Why the record could not be read, or null. */
  public static final String PROBLEM = Columns.RESERVED_PREFIX + "problem";

  public static RawInput ofParquet(SparkSession spark, List<Source> files) {
    Dataset<Row> rows =
        new ParquetInput(spark, files, new InputOptions(null, null, TimeFormat.AUTO)).readRaw();
    return ofRows(rows, "a Parquet file in " + files.get(0).directory());
  }

  public static RawInput ofRows(Dataset<Row> rows, String place) {
    return new RawInput(
        rows.withColumn(PLACE, lit(place))
            .withColumn(PROBLEM, lit(null).cast(DataTypes.StringType)),
        rows.schema(),
        false);
  }
}
