package dev.winnow.jobs.druid;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.json.JsonSpec;
import dev.winnow.core.time.Granularity;
import dev.winnow.jobs.druid.expression.ExpressionParser;
import dev.winnow.jobs.druid.expression.Field;
import dev.winnow.jobs.druid.expression.Fields;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.MetadataChanges;
import dev.winnow.spark.schema.TimeColumn;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/** A spec's metrics, and whether rows that agree in time and dimensions are merged. */
record Rollup(List<Metric> metrics, boolean merges, Granularity queryGranularity) {
  /** The table property that lists a table's metrics as name:type, for compaction to inherit. */
  static final String METRICS_PROPERTY = "druid.metrics";

  private static final String TIME = MetadataChanges.DEFAULT_TIME_COLUMN;
  private static final Pattern TYPE =
      Pattern.compile("(long|double|float)(Sum|Min|Max|First|Last)|(string)(First|Last)");

  /** One aggregator, which reads a field or an expression, or neither if it counts. */
  record Metric(String name, String type, JsonSpec field, JsonSpec expression) {
    static Metric parse(JsonSpec spec) {
      String type = spec.get("type").text();
      if (!type.equals("count") && !TYPE.matcher(type).matches()) {
        throw spec.get("type")
            .refuse(
                "Winnow does not support the aggregator '" + type + "'",
                "Use count, or a long, double or float Sum, Min, Max, First or Last");
      }
      spec.allowing("type", "name", "fieldName", "expression", "maxStringBytes");
      if (!type.equals("count")
          && spec.get("fieldName").isPresent() == spec.get("expression").isPresent()) {
        throw spec.refuse("it needs either fieldName or expression", "Give one of them");
      }
      Metric metric =
          new Metric(spec.get("name").text(), type, spec.get("fieldName"), spec.get("expression"));
      metric.input(Fields.any());
      return metric;
    }

    /** What one row gives the aggregator. */
    DimensionsSpec.Output input(Fields fields) {
      if (type.equals("count")) {
        return DimensionsSpec.number(name, Field.of(lit(1L), DataTypes.LongType), "long");
      }
      Field source =
          field.isPresent()
              ? field.as(fields::require)
              : ExpressionParser.parse(expression, fields).field();
      String valueType = type.replaceFirst("[A-Z].*", "");
      return valueType.equals("string")
          ? DimensionsSpec.plain(name, source.text())
          : DimensionsSpec.number(name, source, valueType);
    }

    Column aggregate() {
      Column value = Catalyst.column(name);
      Column merged =
          switch (type.replaceFirst("^[a-z]+", "")) {
            case "Min" -> functions.min(value);
            case "Max" -> functions.max(value);
            case "First" -> functions.min_by(value, col(TIME));
            case "Last" -> functions.max_by(value, col(TIME));
            default -> functions.sum(value);
          };
      return (type.startsWith("float") ? merged.cast(DataTypes.FloatType) : merged).as(name);
    }
  }

  /** The value of {@link #METRICS_PROPERTY}: the combining aggregators, so counts are summed. */
  String combining() {
    return metrics.stream()
        .map(metric -> metric.name + ":" + (metric.type.equals("count") ? "longSum" : metric.type))
        .collect(Collectors.joining(","));
  }

  /** Whether a field is a metric's name or its input, and so no discovered dimension. */
  boolean uses(String field) {
    return metrics.stream()
        .anyMatch(
            one -> one.name.equalsIgnoreCase(field) || one.field.text("").equalsIgnoreCase(field));
  }

  boolean changesNothing() {
    return metrics.isEmpty() && !merges && queryGranularity.name().equals("none");
  }

  /** Takes rows with the time, the dimensions and each metric's input. */
  Dataset<Row> apply(Dataset<Row> rows, Granularity segmentGranularity) {
    // With "all", a row takes the start of its chunk, which keeps it inside that chunk.
    Column time =
        queryGranularity.name().equals("none")
            ? col(TIME)
            : functions.greatest(
                floor(col(TIME), queryGranularity), floor(col(TIME), segmentGranularity));
    if (!merges) {
      return rows.withColumn(TIME, time);
    }
    Column[] keys =
        Stream.of(rows.columns())
            .filter(name -> metrics.stream().noneMatch(metric -> metric.name.equals(name)))
            .map(name -> name.equals(TIME) ? time.as(TIME) : Catalyst.column(name))
            .toArray(Column[]::new);
    Column[] aggregates = metrics.stream().map(Metric::aggregate).toArray(Column[]::new);
    return metrics.isEmpty()
        ? rows.select(keys).distinct()
        : rows.groupBy(keys)
            .agg(aggregates[0], Arrays.copyOfRange(aggregates, 1, aggregates.length));
  }

  /** The start of a time's chunk; for all of time, the earliest that a row can have. */
  static Column floor(Column time, Granularity granularity) {
    UDF1<Long, Long> start =
        millis ->
            millis == null
                ? null
                : Math.max(granularity.chunk(millis).start(), TimeColumn.ROW_TIMES.start());
    return functions.timestamp_millis(
        functions.udf(start, DataTypes.LongType).apply(functions.unix_millis(time)));
  }
}
