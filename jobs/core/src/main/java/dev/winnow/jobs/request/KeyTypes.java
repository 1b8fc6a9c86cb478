package dev.winnow.jobs.request;

import dev.winnow.jobs.input.TimeText;
import dev.winnow.spark.schema.TimeColumn;
import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DatetimeType;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.VariantType;
import org.apache.spark.sql.types.YearMonthIntervalType;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Option;

/** Turns a key into a value of its column's type, and never into another key. */
final class KeyTypes {
  private static final List<Class<? extends DataType>> FAMILIES =
      List.of(
          NumericType.class,
          DatetimeType.class,
          DayTimeIntervalType.class,
          YearMonthIntervalType.class);

  private KeyTypes() {}

  /**
   * The function takes and gives Spark's internal values. It gives nothing where the column's type
   * has no value that is the key.
   */
  static Function<Object, Optional<Object>> converter(DataType from, DataType to, String zone) {
    if (from.equals(to) || (from instanceof StringType && to instanceof StringType)) {
      return Optional::of;
    }
    if (!isConvertible(from, to)) {
      return key -> Optional.empty();
    }
    if (from instanceof StringType) {
      return parser(to, zone);
    }
    Function<Object, Optional<Object>> there = cast(from, to, zone);
    if (to instanceof StringType
        || (from instanceof DecimalType && (to instanceof FloatType || to instanceof DoubleType))) {
      return there;
    }
    // A cast rounds a number and cuts a time, so the key must survive the way back.
    Function<Object, Optional<Object>> back = cast(to, from, zone);
    return key ->
        there.apply(key).filter(value -> back.apply(value).filter(key::equals).isPresent());
  }

  private static Function<Object, Optional<Object>> parser(DataType to, String zone) {
    if (to instanceof DateType) {
      Function<Object, Optional<Object>> atMidnight =
          converter(DataTypes.TimestampNTZType, to, zone);
      return parser(DataTypes.TimestampNTZType, zone).andThen(time -> time.flatMap(atMidnight));
    }
    Function<Object, Optional<Object>> cast = cast(DataTypes.StringType, to, zone);
    if (TimeColumn.accepts(to)) {
      // Spark would take a spreadsheet's day 45365 for a year.
      return key -> TimeText.withIsoDate(key.toString()).map(UTF8String::fromString).flatMap(cast);
    }
    return key -> cast.apply(key).filter(value -> !isRounded(value, key));
  }

  private static boolean isRounded(Object parsed, Object text) {
    return parsed instanceof Decimal decimal
        && decimal.toJavaBigDecimal().compareTo(new BigDecimal(text.toString().strip())) != 0;
  }

  /** Whether values of one type have a plain meaning in another, unlike a number as a time. */
  static boolean isConvertible(DataType from, DataType to) {
    if (from.equals(to)) {
      return true;
    }
    boolean isRelated =
        to instanceof StringType
            || from instanceof StringType
            || FAMILIES.stream()
                .anyMatch(family -> family.isInstance(from) && family.isInstance(to));
    return isRelated
        && to instanceof AtomicType
        && !(to instanceof VariantType)
        && Cast.canAnsiCast(from, to);
  }

  private static Function<Object, Optional<Object>> cast(DataType from, DataType to, String zone) {
    Cast cast =
        new Cast(new BoundReference(0, from, false), to, Option.apply(zone), EvalMode.TRY());
    return value -> Optional.ofNullable(cast.eval(new GenericInternalRow(new Object[] {value})));
  }

  /** One text for each value, whatever the session. */
  static Function<Object, String> printer(DataType type) {
    if (type instanceof BinaryType) {
      return value -> HexFormat.of().formatHex((byte[]) value);
    }
    return converter(type, DataTypes.StringType, "UTC")
        .andThen(text -> text.orElseThrow().toString());
  }
}
