package dev.winnow.jobs.druid.expression;

import static dev.winnow.jobs.druid.expression.Value.Kind.LONG;
import static dev.winnow.jobs.druid.expression.Value.Kind.STRING;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.Names;
import dev.winnow.core.time.Granularity;
import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IsoPeriod;
import dev.winnow.core.time.Times;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoField;
import java.time.temporal.IsoFields;
import java.time.temporal.TemporalField;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TimeZone;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.joda.time.DateTimeZone;
import org.joda.time.Period;
import org.joda.time.chrono.ISOChronology;
import org.joda.time.format.DateTimeFormat;
import org.joda.time.format.ISODateTimeFormat;
import org.jspecify.annotations.Nullable;

/** Druid's functions of times, which are milliseconds. Its SQL uses them too. */
public final class TimeFunctions {
  private static final Map<String, TemporalField> UNITS =
      Map.ofEntries(
          Map.entry("EPOCH", ChronoField.INSTANT_SECONDS),
          Map.entry("MILLISECOND", ChronoField.MILLI_OF_SECOND),
          Map.entry("SECOND", ChronoField.SECOND_OF_MINUTE),
          Map.entry("MINUTE", ChronoField.MINUTE_OF_HOUR),
          Map.entry("HOUR", ChronoField.HOUR_OF_DAY),
          Map.entry("DAY", ChronoField.DAY_OF_MONTH),
          Map.entry("DOW", ChronoField.DAY_OF_WEEK),
          Map.entry("ISODOW", ChronoField.DAY_OF_WEEK),
          Map.entry("DOY", ChronoField.DAY_OF_YEAR),
          Map.entry("WEEK", IsoFields.WEEK_OF_WEEK_BASED_YEAR),
          Map.entry("MONTH", ChronoField.MONTH_OF_YEAR),
          Map.entry("QUARTER", IsoFields.QUARTER_OF_YEAR),
          Map.entry("YEAR", ChronoField.YEAR),
          Map.entry("ISOYEAR", IsoFields.WEEK_BASED_YEAR));

  private TimeFunctions() {}

  static void define() {
    Functions.define("timestamp", 1, 2, x -> parsing(x, 1, true));
    Functions.define("unix_timestamp", 1, 2, x -> parsing(x, 1000, true));
    Functions.define("timestamp_parse", 1, 3, x -> parsing(x, 1, false));
    Functions.define("timestamp_floor", 2, 4, x -> rounding(x, false));
    Functions.define("timestamp_ceil", 2, 4, x -> rounding(x, true));
    Functions.define("timestamp_format", 1, 3, TimeFunctions::formatting);
    Functions.define("timestamp_shift", 3, 4, TimeFunctions::shifting);
    Functions.define("timestamp_extract", 2, 3, TimeFunctions::extracting);
  }

  /**
   * Calls one of them from SQL, with a first argument in milliseconds or text, and literals after
   * it.
   */
  public static Column call(String name, Field first, List<Optional<Object>> literals) {
    List<Value> arguments =
        Stream.concat(
                Stream.of(Value.of(first)),
                literals.stream().map(literal -> Value.literal(literal.orElse(null))))
            .toList();
    return Functions.named(name).apply(arguments).column();
  }

  public static ZoneId zone(String name) {
    try {
      return ZoneId.of(name);
    } catch (DateTimeException e) {
      throw new InvalidInputException(
          "Unknown time zone '" + name + "'",
          "it is neither a region nor an offset",
          "Write it like Europe/Paris or +01:00");
    }
  }

  private static ZoneId zone(List<Value> arguments, int index) {
    return zone(Functions.constant(arguments, index).orElse("UTC"));
  }

  private static DateTimeZone joda(ZoneId zone) {
    return DateTimeZone.forTimeZone(TimeZone.getTimeZone(zone));
  }

  /** Returns a Joda pattern, once it is known to be one. */
  public static String checkedPattern(String pattern) {
    try {
      DateTimeFormat.forPattern(pattern);
      return pattern;
    } catch (IllegalArgumentException e) {
      throw new InvalidInputException(
          "Cannot use the time format '" + pattern + "'",
          "it is neither a known name nor a Joda pattern",
          "Write it like iso or yyyy-MM-dd HH:mm");
    }
  }

  /**
   * Reads a time by a pattern or, with an empty one, as ISO 8601 with a T or a space. Null if it
   * cannot.
   */
  public static @Nullable Long parse(String text, String pattern, ZoneId zone) {
    try {
      return pattern.isEmpty()
          ? ISODateTimeFormat.dateOptionalTimeParser()
              .withZone(joda(zone))
              .parseMillis(text.strip().replaceFirst(" ", "T"))
          : DateTimeFormat.forPattern(pattern)
              .withLocale(Locale.ENGLISH)
              .withZone(joda(zone))
              .parseMillis(text.strip());
    } catch (IllegalArgumentException notATime) {
      return null;
    }
  }

  private static Value parsing(List<Value> arguments, long unit, boolean isStrict) {
    String pattern = Functions.constant(arguments, 1).map(TimeFunctions::checkedPattern).orElse("");
    ZoneId zone = zone(arguments, 2);
    return Functions.scalar(
        arguments.subList(0, 1),
        List.of(STRING),
        LONG,
        x -> {
          Long millis = parse((String) x[0], pattern, zone);
          if (millis == null && isStrict) {
            throw new IllegalArgumentException("text that is not a time");
          }
          return millis == null ? null : millis / unit;
        });
  }

  private static Value rounding(List<Value> arguments, boolean up) {
    String origin =
        Functions.constant(arguments, 2)
            .map(text -> "@" + (text.matches("-?\\d+") ? Times.format(Long.parseLong(text)) : text))
            .orElse("");
    Granularity granularity =
        Granularity.parse(Functions.constant(arguments, 1).orElse("") + origin, zone(arguments, 3));
    return Functions.scalar(
        arguments.subList(0, 1),
        List.of(LONG),
        LONG,
        x -> {
          Interval chunk = granularity.chunk((Long) x[0]);
          return up && chunk.start() != (Long) x[0] ? chunk.end() : chunk.start();
        });
  }

  private static Value formatting(List<Value> arguments) {
    String pattern = Functions.constant(arguments, 1).map(TimeFunctions::checkedPattern).orElse("");
    ZoneId zone = zone(arguments, 2);
    return Functions.scalar(
        arguments.subList(0, 1),
        List.of(LONG),
        STRING,
        x ->
            (pattern.isEmpty() ? ISODateTimeFormat.dateTime() : DateTimeFormat.forPattern(pattern))
                .withLocale(Locale.ENGLISH)
                .withZone(joda(zone))
                .print((Long) x[0]));
  }

  private static Value shifting(List<Value> arguments) {
    Period period = IsoPeriod.parse(Functions.constant(arguments, 1).orElse("")).period();
    ZoneId zone = zone(arguments, 3);
    return Functions.scalar(
        List.of(arguments.get(0), arguments.get(2)),
        List.of(LONG),
        LONG,
        x ->
            ISOChronology.getInstance(joda(zone))
                .add(period, (Long) x[0], Math.toIntExact((Long) x[1])));
  }

  private static Value extracting(List<Value> arguments) {
    String unit = Functions.constant(arguments, 1).orElse("").toUpperCase(Locale.ROOT);
    TemporalField field =
        Optional.ofNullable(UNITS.get(unit))
            .orElseThrow(
                () ->
                    Names.unknown(
                        "unit", unit, "timestamp_extract", new TreeSet<>(UNITS.keySet())));
    ZoneId zone = zone(arguments, 2);
    return Functions.scalar(
        arguments.subList(0, 1),
        List.of(LONG),
        LONG,
        x -> Instant.ofEpochMilli((Long) x[0]).atZone(zone).getLong(field));
  }
}
