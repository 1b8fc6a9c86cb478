package dev.winnow.jobs.druid;

import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.when;

import dev.winnow.core.json.JsonSpec;
import dev.winnow.core.time.IntervalSet;
import dev.winnow.jobs.druid.DimensionsSpec.Dimension;
import dev.winnow.jobs.druid.DimensionsSpec.Output;
import dev.winnow.jobs.druid.expression.ExpressionParser;
import dev.winnow.jobs.druid.expression.Field;
import dev.winnow.jobs.druid.expression.Fields;
import dev.winnow.jobs.druid.expression.Value;
import dev.winnow.jobs.druid.filter.NativeFilter;
import dev.winnow.jobs.input.RawInput;
import dev.winnow.spark.read.RowIdColumn;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.MetadataChanges;
import dev.winnow.spark.schema.TimeColumn;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;

/**
 * Applies a spec to one source's rows in Druid's order: timestamp, transforms, filter, dimensions.
 * It drops no row, but adds columns that say whether each is kept and why it could not be parsed.
 */
record RowTransformer(IndexSpec spec, IntervalSet accepted) {
  static final String KEPT = Columns.RESERVED_PREFIX + "kept";
  static final String KEPT_BY_NULL = Columns.RESERVED_PREFIX + "kept_by_null";
  static final String OUTSIDE = Columns.RESERVED_PREFIX + "outside";

  private static final String TIME = MetadataChanges.DEFAULT_TIME_COLUMN;
  private static final String INPUT_TIME = Columns.RESERVED_PREFIX + "time";

  /** A table always supplies the time, to the microsecond. */
  Dataset<Row> ofTable(
      Dataset<Row> rows, Columns columns, InputSource.OfTable source, String name) {
    Dataset<Row> data = rows.drop(RowIdColumn.SEGMENT.name(), RowIdColumn.ROW.name());
    Fields fields = Fields.of(columns);
    Map<String, Column> typed = new LinkedHashMap<>();
    columns.names().stream()
        .filter(column -> !column.equals(columns.time().name()))
        .forEach(column -> typed.put(column, Catalyst.column(column)));
    if (spec.sources().size() == 1) {
      // A misspelt name would empty the column that was meant.
      for (Dimension listed : spec.dimensions().listed()) {
        if (spec.transforms().stream()
            .noneMatch(one -> one.get("name").text().equalsIgnoreCase(listed.name()))) {
          fields.require(listed.name());
        }
      }
    }
    return finish(
        RawInput.ofRows(data, "a row of " + name).rows(),
        spec.dimensions().ofTable(columns),
        columns.time().name(),
        columns.time().column().cast(DataTypes.TimestampType),
        lit(null),
        fields,
        typed,
        NativeFilter.of(source.filter(), fields));
  }

  Dataset<Row> ofFiles(RawInput raw, InputSource.OfFiles source) {
    Map<String, Field> byName = new HashMap<>();
    Map<String, Column> typed = new LinkedHashMap<>();
    for (StructField field : raw.types().fields()) {
      String name = field.name();
      DataType type = field.dataType();
      Column held = Catalyst.column(name);
      DataType heldType = raw.rows().schema().apply(name).dataType();
      boolean isJson =
          raw.isText() && heldType instanceof StringType && !(type instanceof AtomicType);
      Column value = isJson ? functions.from_json(held, type) : held.cast(type);
      Field asHeld = Field.of(held, heldType);
      Field asTyped = isJson ? asHeld : Field.of(value, type);
      // Delimited text has no types of its own: to a filter or an expression it is all strings.
      Field seen = source.layout() != null ? asHeld : asTyped;
      byName.put(name, new Field(seen.column(), seen.type(), asHeld.text(), asTyped.isNumeric()));
      if (!name.equalsIgnoreCase(spec.timestamps().column()) && !name.equalsIgnoreCase(TIME)) {
        typed.put(name, value);
      }
    }
    Fields fields = Fields.none().with(byName);
    TimestampSpec timestamps = spec.timestamps();
    boolean mayBeAbsent = timestamps.missingValue() != null || raw.types().isEmpty();
    Field time =
        mayBeAbsent
            ? fields.find(timestamps.column()).orElse(Field.nulls())
            : fields.require(timestamps.column());
    Optional<StructField> timeField = Columns.find(raw.types(), timestamps.column());
    boolean isTime = timeField.isPresent() && TimeColumn.accepts(timeField.get().dataType());
    Column millis = timestamps.millis(time, isTime);
    return finish(
        raw.rows().withColumn(INPUT_TIME, timestamp(millis)),
        spec.dimensions(),
        TIME,
        col(INPUT_TIME),
        time.text(),
        fields.with(TIME, Field.of(col(INPUT_TIME), DataTypes.TimestampType)),
        typed,
        NativeFilter.ALL);
  }

  /** Null outside the years that a row can have. */
  private static Column timestamp(Column millis) {
    return when(
        millis.geq(TimeColumn.ROW_TIMES.start()).and(millis.lt(TimeColumn.ROW_TIMES.end())),
        functions.timestamp_millis(millis));
  }

  /**
   * Applies all but the timestampSpec. A transform sees the input's fields, never another
   * transform, but may take a field's place.
   */
  private Dataset<Row> finish(
      Dataset<Row> rows,
      DimensionsSpec dimensions,
      String timeName,
      Column inputTime,
      Column timeText,
      Fields input,
      Map<String, Column> typed,
      NativeFilter sourceFilter) {
    Column time = inputTime;
    Map<String, Field> transformed = new HashMap<>();
    for (JsonSpec transform : spec.transforms()) {
      String name = transform.get("name").text();
      Value value = ExpressionParser.parse(transform.get("expression"), input);
      transformed.put(name, value.field());
      if (name.equals(TIME) || name.equalsIgnoreCase(timeName)) {
        time = timestamp(value.as(Value.Kind.LONG));
      } else {
        Optional<String> same = typed.keySet().stream().filter(name::equalsIgnoreCase).findFirst();
        typed.put(same.orElse(name), value.column());
      }
    }
    Fields fields = input.with(transformed);
    NativeFilter filter =
        sourceFilter.and(NativeFilter.of(spec.filter(), withDeclaredNumbers(fields)));
    typed.keySet().removeIf(name -> spec.rollup().uses(name) && !spec.dimensions().isListed(name));
    List<Output> outputs = new ArrayList<>(dimensions.outputs(fields, typed));
    spec.rollup().metrics().forEach(metric -> outputs.add(metric.input(fields)));

    Column notATime =
        functions.concat(lit("'"), functions.left(timeText, lit(60)), lit("' is not a time"));
    Column noTime = when(time.isNull(), coalesce(notATime, lit("it has no time")));
    Column inside = new TimeColumn(TIME, DataTypes.TimestampType).within(accepted, time);
    Column isParsed = col(RawInput.PROBLEM).isNull().and(time.isNotNull());
    Column passes = when(isParsed, filter.keeps()).otherwise(false);
    Column kept = passes.and(inside);
    Stream<Column> problems =
        Stream.concat(outputs.stream().map(Output::problem), Stream.of(lit(null)));
    Column badValue = when(kept, coalesce(problems.toArray(Column[]::new)));
    List<Column> selected = new ArrayList<>(List.of(time.as(TIME)));
    outputs.forEach(output -> selected.add(output.value().as(output.name())));
    selected.add(col(RawInput.PLACE));
    selected.add(coalesce(col(RawInput.PROBLEM), noTime, badValue).as(RawInput.PROBLEM));
    selected.add(kept.as(KEPT));
    selected.add(kept.and(filter.keptByNull()).as(KEPT_BY_NULL));
    selected.add(passes.and(functions.not(inside)).as(OUTSIDE));
    return rows.select(selected.toArray(Column[]::new));
  }

  /** Marks the dimensions that are declared numeric, so that a bound compares them as numbers. */
  private Fields withDeclaredNumbers(Fields fields) {
    Map<String, Field> numeric = new HashMap<>();
    for (Dimension dimension : spec.dimensions().listed()) {
      Field field = fields.find(dimension.name()).orElse(null);
      if (field != null && dimension.type().matches("long|float|double")) {
        numeric.put(dimension.name(), new Field(field.column(), field.type(), field.text(), true));
      }
    }
    return fields.with(numeric);
  }
}
