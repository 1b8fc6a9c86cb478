package dev.winnow.jobs.druid;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.Names;
import dev.winnow.core.json.JsonSpec;
import dev.winnow.core.storage.Directory;
import dev.winnow.jobs.druid.expression.Field;
import dev.winnow.jobs.input.RawInput;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF2;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/**
 * The {@code EXTERN} table function of Druid SQL: reads files with the columns that it declares.
 */
public final class ExternTable {
  private static final Map<String, DataType> TYPES =
      Map.of(
          "varchar", DataTypes.StringType,
          "string", DataTypes.StringType,
          "complex<json>", DataTypes.StringType,
          "bigint", DataTypes.LongType,
          "long", DataTypes.LongType,
          "double", DataTypes.DoubleType,
          "float", DataTypes.FloatType);

  private ExternTable() {}

  /** A record that cannot be read, or a value that is not of its type, fails the statement. */
  public static Dataset<Row> read(
      SparkSession spark,
      Directory anywhere,
      JsonSpec source,
      JsonSpec format,
      Map<String, String> types) {
    List<Dataset<Row>> parts = new ArrayList<>();
    for (InputSource input : InputSource.parse(source, format)) {
      if (!(input instanceof InputSource.OfFiles files)) {
        throw source.refuse("EXTERN reads files", "Name the table in FROM");
      }
      RawInput raw = files.read(spark, anywhere, false);
      List<Column> columns = new ArrayList<>();
      types.forEach((name, type) -> columns.add(column(raw, name, type)));
      parts.add(raw.rows().filter(failOnBadRecord()).select(columns.toArray(Column[]::new)));
    }
    return parts.stream().reduce(ByNameLoader::union).orElseThrow();
  }

  private static Column failOnBadRecord() {
    UDF2<String, String, Boolean> check =
        (place, problem) -> {
          if (problem != null) {
            throw new InvalidInputException(
                "Cannot read " + place, problem, "Mend or remove the line");
          }
          return true;
        };
    return functions
        .udf(check, DataTypes.BooleanType)
        .asNondeterministic()
        .apply(col(RawInput.PLACE), col(RawInput.PROBLEM));
  }

  private static Column column(RawInput raw, String name, String declared) {
    String word = declared.toLowerCase(Locale.ROOT).replaceAll("^array<(.*)>$| array$", "$1");
    DataType type = TYPES.get(word);
    if (type == null) {
      throw Names.unknown("type", declared, "EXTERN", new TreeSet<>(TYPES.keySet()));
    }
    Optional<Field> field =
        Columns.find(raw.rows().schema(), name)
            .map(found -> Field.of(Catalyst.column(found.name()), found.dataType()));
    boolean isList = field.filter(Field::isMultiValue).isPresent();
    Column value = field.map(Field::column).orElse(lit(null));
    return value.cast(isList ? DataTypes.createArrayType(type) : type).as(name);
  }
}
