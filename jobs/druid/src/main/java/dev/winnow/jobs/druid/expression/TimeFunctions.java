package dev.winnow.jobs.druid.expression;

import static dev.winnow.jobs.druid.expression.Functions.constant;
import static dev.winnow.jobs.druid.expression.Functions.define;
import static dev.winnow.jobs.druid.expression.Functions.scalar;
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
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TimeZone;
import java.util.TreeSet;
import org.apache.spark.sql.Column;
import org.joda.time.DateTimeZone;
import org.joda.time.Period;
import org.joda.time.chrono.ISOChronology;
import org.joda.time.format.DateTimeFormat;
import org.joda.time.format.DateTimeFormatter;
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

  static void register() {
    define("timestamp", 1, 2, x -> parsing(x, 1, true));
    define("unix_timestamp", 1, 2, x -> parsing(x, 1000, true));
    define("timestamp_parse", 1, 3, x -> parsing(x, 1, false));
    define("timestamp_floor", 2, 4, x -> rounding(x, false));
    define("timestamp_ceil", 2, 4, x -> rounding(x, true));
    define("timestamp_format", 1, 3, TimeFunctions::formatting);
    define("timestamp_shift", 3, 4, TimeFunctions::shifting);
    define("timestamp_extract", 2, 3, TimeFunctions::extracting);
  }

  /** Calls a function for SQL. Only the first argument varies: it is milliseconds or text. */
  public static Column call(String name, Field first, List<Optional<Object>> literals) {
    List<Value> arguments = new ArrayList<>(List.of(Value.of(first)));
    literals.forEach(literal -> arguments.add(Value.literal(literal.orElse(null))));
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
    return zone(constant(arguments, index).orElse("UTC"));
  }

  private static DateTimeZone joda(ZoneId zone) {
    return DateTimeZone.forTimeZone(TimeZone.getTimeZone(zone));
  }

  /** Returns the text, or refuses it if it is not a Joda pattern. */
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

  /** Parses by a pattern or, if that is empty, as ISO 8601 with a T or a space. Null on failure. */
  public static @Nullable Long parse(String text, String pattern, ZoneId zone) {
    try {
      return pattern.isEmpty()
          ? ISODateTimeFormat.dateOptionalTimeParser()
              .withZone(joda(zone))
              .parseMillis(text.strip().replaceFirst(" ", "T"))
          : formatter(pattern, zone).parseMillis(text.strip());
    } catch (IllegalArgumentException notATime) {
      return null;
    }
  }

  private static String pattern(List<Value> arguments) {
    return constant(arguments, 1).map(TimeFunctions::checkedPattern).orElse("");
  }

  private static Value parsing(List<Value> arguments, long unit, boolean isStrict) {
    String pattern = pattern(arguments);
    ZoneId zone = zone(arguments, 2);
    Functions.Body parse =
        x -> {
          Long millis = parse(x.getString(0), pattern, zone);
          if (millis == null && isStrict) {
            throw new IllegalArgumentException("text that is not a time");
          }
          return millis == null ? null : millis / unit;
        };
    return scalar(arguments.subList(0, 1), List.of(STRING), LONG, parse);
  }

  private static Value rounding(List<Value> arguments, boolean up) {
    String origin =
        constant(arguments, 2)
            .map(text -> "@" + (text.matches("-?\\d+") ? Times.format(Long.parseLong(text)) : text))
            .orElse("");
    Granularity granularity =
        Granularity.parse(constant(arguments, 1).orElse("") + origin, zone(arguments, 3));
    Functions.Body round =
        x -> {
          Interval chunk = granularity.chunk(x.getLong(0));
          return up && chunk.start() != x.getLong(0) ? chunk.end() : chunk.start();
        };
    return scalar(arguments.subList(0, 1), List.of(LONG), LONG, round);
  }

  private static Value formatting(List<Value> arguments) {
    String pattern = pattern(arguments);
    ZoneId zone = zone(arguments, 2);
    Functions.Body format = x -> formatter(pattern, zone).print(x.getLong(0));
    return scalar(arguments.subList(0, 1), List.of(LONG), STRING, format);
  }

  private static DateTimeFormatter formatter(String pattern, ZoneId zone) {
    return (pattern.isEmpty() ? ISODateTimeFormat.dateTime() : DateTimeFormat.forPattern(pattern))
        .withLocale(Locale.ENGLISH)
        .withZone(joda(zone));
  }

  private static Value shifting(List<Value> arguments) {
    Period period = IsoPeriod.parse(constant(arguments, 1).orElse("")).period();
    ZoneId zone = zone(arguments, 3);
    Functions.Body shift =
        x ->
            ISOChronology.getInstance(joda(zone))
                .add(period, x.getLong(0), Math.toIntExact(x.getLong(1)));
    return scalar(List.of(arguments.get(0), arguments.get(2)), List.of(LONG), LONG, shift);
  }

  private static Value extracting(List<Value> arguments) {
    String unit = constant(arguments, 1).orElse("").toUpperCase(Locale.ROOT);
    TemporalField field = UNITS.get(unit);
    if (field == null) {
      throw Names.unknown("unit", unit, "timestamp_extract", new TreeSet<>(UNITS.keySet()));
    }
    ZoneId zone = zone(arguments, 2);
    Functions.Body extract = x -> Instant.ofEpochMilli(x.getLong(0)).atZone(zone).getLong(field);
    return scalar(arguments.subList(0, 1), List.of(LONG), LONG, extract);
  }
}
