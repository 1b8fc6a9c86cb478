package dev.winnow.jobs.input;

import static org.apache.spark.sql.functions.lit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.winnow.spark.schema.Columns;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * The rows of a Druid input source, before a spec has given their fields types. A record that
 * cannot be read is a row too.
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

  private static final ArrayType TEXTS = DataTypes.createArrayType(DataTypes.StringType);

  /** To skip bad lines, each record must be on one line. */
  public static RawInput ofJson(SparkSession spark, List<Source> files, boolean skipsBadLines) {
    return ofText(spark, files, skipsBadLines ? JsonRecords::byLine : JsonRecords::of);
  }

  public static RawInput ofCsv(SparkSession spark, List<Source> files, CsvDialect dialect) {
    return ofText(spark, files, text -> CsvRecords.of(text, dialect));
  }

  private static RawInput ofText(
      SparkSession spark, List<Source> files, RecordParser.Factory<ObjectNode> parser) {
    RecordParser.Factory<ObjectNode> readable =
        text -> parser.open(text).recover(bad -> emptyRecord());
    TextScan scan = new TextScan.Inference(readable, List.of(), true).run(spark, files);
    StructType types = scan.summary().type().structOfLists();
    StructType texts = new StructType();
    Set<String> lists = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (StructField field : types.fields()) {
      // Anything more nested than a list of plain values is held as its JSON.
      if (field.dataType() instanceof ArrayType list && list.elementType() instanceof AtomicType) {
        lists.add(field.name());
      }
      texts = texts.add(field.name(), lists.contains(field.name()) ? TEXTS : DataTypes.StringType);
    }
    StructType schema = texts.add(PLACE, DataTypes.StringType).add(PROBLEM, DataTypes.StringType);
    RowConverter converter = new RowConverter(schema, Map.of());
    RecordParser.Factory<InternalRow> rows =
        text -> {
          Function<ObjectNode, InternalRow> row =
              record -> converter.row(asLists(record, lists).put(PLACE, text.place()));
          RecordParser<InternalRow> good = parser.open(text).map(row);
          return good.recover(bad -> row.apply(emptyRecord().put(PROBLEM, bad.getMessage())));
        };
    return new RawInput(scan.rows(schema, rows), types, true);
  }

  private static ObjectNode emptyRecord() {
    return JsonNodeFactory.instance.objectNode();
  }

  /** A plain value in a multi-value field is a list of one. */
  private static ObjectNode asLists(ObjectNode record, Set<String> lists) {
    for (Map.Entry<String, JsonNode> field : record.properties()) {
      JsonNode value = field.getValue();
      if (lists.contains(field.getKey()) && !value.isArray() && !value.isNull()) {
        field.setValue(record.arrayNode().add(value));
      }
    }
    return record;
  }

  /** The session must be as {@link SourceFiles#read} says. */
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
