package dev.winnow.jobs.druid.sql;

import static dev.winnow.jobs.druid.sql.SqlValues.spark;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.Names;
import dev.winnow.spark.schema.TimeColumn;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DataTypes;
import org.joda.time.DateTimeZone;
import org.joda.time.chrono.ISOChronology;

/** Druid's SQL functions that take a unit of time, or an interval. */
record TimeFunctions(SqlValues values) {
  private static final Map<String, String> PERIODS =
      Map.ofEntries(
          Map.entry("MICROSECOND", "PT0.001S"),
          Map.entry("MILLISECOND", "PT0.001S"),
          Map.entry("SECOND", "PT1S"),
          Map.entry("MINUTE", "PT1M"),
          Map.entry("HOUR", "PT1H"),
          Map.entry("DAY", "P1D"),
          Map.entry("WEEK", "P1W"),
          Map.entry("MONTH", "P1M"),
          Map.entry("QUARTER", "P3M"),
          Map.entry("YEAR", "P1Y"),
          Map.entry("DECADE", "P10Y"),
          Map.entry("CENTURY", "P100Y"),
          Map.entry("MILLENNIUM", "P1000Y"));

  /** A day is 24 hours here, whatever the clocks do. */
  private static final Map<String, Long> MILLIS =
      Map.of(
          "MILLISECOND",
          1L,
          "SECOND",
          1000L,
          "MINUTE",
          60_000L,
          "HOUR",
          3_600_000L,
          "DAY",
          86_400_000L,
          "WEEK",
          604_800_000L);

  private static final Map<String, Long> MONTHS = Map.of("MONTH", 1L, "QUARTER", 3L, "YEAR", 12L);

  /** The period of a unit, for FLOOR, CEIL and DATE_TRUNC. */
  static String period(String function, String unit) {
    String period = PERIODS.get(unit.toUpperCase(Locale.ROOT).replaceFirst("SECONDS$", "SECOND"));
    if (period == null) {
      throw Names.unknown("unit", unit, function, new TreeSet<>(PERIODS.keySet()));
    }
    return period;
  }

  Expression truncate(String unit, Expression time) {
    return ScalarFunctions.call(
        "TIME_FLOOR", List.of(time, SqlValues.text(period("DATE_TRUNC", unit))), values);
  }

  Expression add(String unit, Expression count, Expression time) {
    String template =
        isMonths("TIMESTAMPADD", unit)
            ? "timestamp_shift(#1, 'P" + MONTHS.get(unit) + "M', #0, #z)"
            : "#1 + #0 * " + MILLIS.get(unit);
    return withMicrosOf(
        time,
        values.call(
            "TIMESTAMPADD",
            template,
            List.of(values.cast(count, DataTypes.LongType), timestamp(time)),
            DataTypes.TimestampType));
  }

  Expression shift(List<Expression> arguments) {
    Expression shifted = ScalarFunctions.call("TIME_SHIFT", arguments, values);
    return withMicrosOf(arguments.get(0), shifted);
  }

  /** Gives a time that Druid has moved the part of a millisecond that it cut off. */
  private Expression withMicrosOf(Expression time, Expression moved) {
    Expression rest = spark("pmod", List.of(micros(time), new Literal(1000L, DataTypes.LongType)));
    return spark("timestamp_micros", List.of(spark("+", List.of(micros(moved), rest))));
  }

  /** Adds or subtracts days and less. Druid's day is 24 hours, where Spark's follows the clocks. */
  Expression addInterval(String operator, Expression time, Expression interval) {
    Expression seconds =
        values.sparkCast(
            values.sparkCast(interval, DataTypes.createDayTimeIntervalType()),
            DataTypes.createDecimalType(19, 6));
    Expression length =
        values.sparkCast(
            spark("*", List.of(seconds, new Literal(1_000_000, DataTypes.IntegerType))),
            DataTypes.LongType);
    return spark("timestamp_micros", List.of(spark(operator, List.of(micros(time), length))));
  }

  private Expression micros(Expression time) {
    return spark("unix_micros", List.of(timestamp(time)));
  }

  Expression difference(String unit, Expression from, Expression to) {
    String template =
        isMonths("TIMESTAMPDIFF", unit)
            ? "subtract_months(#1, #0, #z) / " + MONTHS.get(unit)
            : "(#1 - #0) / " + MILLIS.get(unit);
    return values.call(
        "TIMESTAMPDIFF", template, List.of(timestamp(from), timestamp(to)), DataTypes.LongType);
  }

  private static boolean isMonths(String function, String unit) {
    if (!MONTHS.containsKey(unit) && !MILLIS.containsKey(unit)) {
      throw Names.unknown(
          "unit",
          unit,
          function,
          Stream.concat(MILLIS.keySet().stream(), MONTHS.keySet().stream()).sorted().toList());
    }
    return MONTHS.containsKey(unit);
  }

  /** As two comparisons, by which a scan can skip segments. */
  Expression inInterval(Expression time, String text) {
    org.joda.time.Interval interval;
    try {
      interval =
          new org.joda.time.Interval(
              text,
              ISOChronology.getInstance(
                  DateTimeZone.forTimeZone(TimeZone.getTimeZone(values.zone()))));
    } catch (IllegalArgumentException e) {
      throw new InvalidInputException(
          "Cannot use '" + text + "' in TIME_IN_INTERVAL",
          "it is not an interval",
          "Write it like 2024-01-01/P1M");
    }
    return new And(
        new GreaterThanOrEqual(timestamp(time), literal(interval.getStartMillis())),
        new LessThan(timestamp(time), literal(interval.getEndMillis())));
  }

  private Expression timestamp(Expression time) {
    return values.cast(time, DataTypes.TimestampType);
  }

  private static Literal literal(long millis) {
    long inRange =
        Math.max(TimeColumn.ROW_TIMES.start(), Math.min(millis, TimeColumn.ROW_TIMES.end()));
    return new Literal(inRange * 1000, DataTypes.TimestampType);
  }
}
