package dev.winnow.jobs.input;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.Names;
import dev.winnow.jobs.input.TimeText.Reading;
import dev.winnow.spark.schema.TimeColumn;
import java.io.Serializable;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalLong;
import java.util.TreeSet;
import org.joda.time.format.DateTimeFormat;
import org.joda.time.format.DateTimeFormatter;
import org.jspecify.annotations.Nullable;

/**
 * The format of one column's times. An unambiguous time, such as ISO 8601, is accepted in any
 * format.
 *
 * @param pattern a Joda pattern, as in Druid; or null
 */
public record TimeFormat(Reading reading, @Nullable String pattern) implements Serializable {
  /** To be inferred from the values. */
  public static final TimeFormat AUTO = new TimeFormat(Reading.PLAIN, null);

  private static final Map<String, Reading> WORDS =
      Map.ofEntries(
          Map.entry("auto", Reading.PLAIN),
          Map.entry("iso", Reading.PLAIN),
          Map.entry("seconds", Reading.SECONDS),
          Map.entry("posix", Reading.SECONDS),
          Map.entry("ruby", Reading.SECONDS),
          Map.entry("millis", Reading.MILLIS),
          Map.entry("micros", Reading.MICROS),
          Map.entry("micro", Reading.MICROS),
          Map.entry("nanos", Reading.NANOS),
          Map.entry("nano", Reading.NANOS),
          Map.entry("compact", Reading.COMPACT),
          Map.entry("day-first", Reading.DAY_FIRST),
          Map.entry("month-first", Reading.MONTH_FIRST));

  public static TimeFormat parse(String text) {
    Reading reading = WORDS.get(text.strip().toLowerCase(Locale.ROOT));
    if (reading != null) {
      return new TimeFormat(reading, null);
    }
    try {
      if (text.matches(".*[yYx].*") && DateTimeFormat.forPattern(text).isParser()) {
        return new TimeFormat(Reading.PLAIN, text);
      }
    } catch (IllegalArgumentException notAPattern) {
      throw unknown(text);
    }
    throw unknown(text);
  }

  private static InvalidInputException unknown(String text) {
    return Names.unknown(
        "time format", text, "besides patterns with a year, Winnow", new TreeSet<>(WORDS.keySet()));
  }

  long micros(String column, String text) {
    OptionalLong micros =
        pattern == null ? TimeText.micros(text, reading) : byPattern(pattern, text);
    if (micros.isEmpty()) {
      micros = TimeText.micros(text, Reading.PLAIN);
    }
    if (micros.isEmpty()
        || !TimeColumn.ROW_TIMES.contains(Math.floorDiv(micros.getAsLong(), 1000))) {
      throw unparseable(column, text);
    }
    return micros.getAsLong();
  }

  private static OptionalLong byPattern(String pattern, String text) {
    try {
      DateTimeFormatter format = DateTimeFormat.forPattern(pattern).withLocale(Locale.ENGLISH);
      long millis = format.withZoneUTC().parseMillis(text.strip());
      return OptionalLong.of(Math.multiplyExact(millis, 1000));
    } catch (IllegalArgumentException | ArithmeticException e) {
      return OptionalLong.empty();
    }
  }

  static BadRecordException unparseable(String column, String text) {
    return new BadRecordException(
        BadRecordException.quote(text) + " in the column '" + column + "' is not a time",
        "Write it in ISO 8601, or give the time_format");
  }
}
