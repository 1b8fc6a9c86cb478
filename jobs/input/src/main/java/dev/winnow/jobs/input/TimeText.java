package dev.winnow.jobs.input;

import dev.winnow.core.time.Interval;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Month;
import java.time.ZoneOffset;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Parses dates, times and epoch numbers in their common spellings. A time without an offset is in
 * UTC.
 */
public final class TimeText {
  /** The interpretations that a time may have. */
  enum Reading {
    /** An unambiguous spelling, such as ISO 8601. */
    PLAIN,
    SECONDS,
    MILLIS,
    MICROS,
    NANOS,
    /** Digits alone, as in 20240131 or 20240131235959. */
    COMPACT,
    DAY_FIRST,
    MONTH_FIRST;

    String word() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** The power of ten that turns this unit into microseconds. */
    int toMicros() {
      return 6 - 3 * UNITS.indexOf(this);
    }
  }

  static final List<Reading> UNITS =
      List.of(Reading.SECONDS, Reading.MILLIS, Reading.MICROS, Reading.NANOS);

  private static final String CLOCK =
      "(?:[T"
          + " ,_]+(?<hour>\\d{1,2})(?::?(?<minute>\\d{2})(?::?(?<second>\\d{2})(?:[.,](?<fraction>\\d{1,9}))?)?)?"
          + " ?(?<half>[AP]M)?)?"
          + " ?(?:Z|UTC|GMT)?(?<offset>[+-]\\d{2}(?::?\\d{2})?)?(?:\\[[\\w/+-]+])?";
  private static final String WEEKDAY = "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?";
  private static final List<Pattern> PLAIN =
      Stream.of(
              "(?<year>\\d{4})([-/.])(?<month>\\d{1,2})\\2(?<day>\\d{1,2})",
              "(?<year>\\d{4})(?<month>\\d{2})(?<day>\\d{2})(?=T)",
              "(?<day>\\d{1,2})\\.(?<month>\\d{1,2})\\.(?<year>\\d{4})",
              WEEKDAY + "(?<day>\\d{1,2})[-/ ](?<month>[a-z]{3,9})\\.?[-/ ](?<year>\\d{4})",
              WEEKDAY + "(?<month>[a-z]{3,9})\\.? (?<day>\\d{1,2}),? (?<year>\\d{4})")
          .map(TimeText::withClock)
          .toList();
  private static final Pattern DAY_FIRST =
      withClock("(?<day>\\d{1,2})[-/](?<month>\\d{1,2})[-/](?<year>\\d{4})");
  private static final Pattern MONTH_FIRST =
      withClock("(?<month>\\d{1,2})[-/](?<day>\\d{1,2})[-/](?<year>\\d{4})");
  private static final Pattern COMPACT =
      Pattern.compile(
          "(?<year>(?:19|20)\\d{2})(?<month>\\d{2})(?<day>\\d{2})(?<hour>\\d{2})?(?<minute>\\d{2})?(?<second>\\d{2})?(?<fraction>)(?<half>)(?<offset>)");
  private static final Pattern EPOCH =
      Pattern.compile("-?\\d{1,19}(\\.\\d{1,12})?([eE][+-]?\\d{1,2})?");

  /** From 1973 to 2286. No number falls in this range in two different units. */
  private static final Interval LIKELY_MICROS =
      new Interval(100_000_000_000_000L, 10_000_000_000_000_000L);

  private TimeText() {}

  private static Pattern withClock(String date) {
    return Pattern.compile(date + CLOCK, Pattern.CASE_INSENSITIVE);
  }

  /** Whether text is a date, with or without a time of day, rather than a name or a number. */
  static boolean isWrittenTime(String text) {
    return Stream.of(Reading.PLAIN, Reading.DAY_FIRST, Reading.MONTH_FIRST)
        .anyMatch(reading -> micros(text, reading).isPresent());
  }

  /** Rewrites an unambiguous leading date in ISO 8601, and keeps any time of day and zone. */
  public static Optional<String> withIsoDate(String written) {
    String text = written.strip();
    for (Pattern pattern : PLAIN) {
      Matcher parts = pattern.matcher(text);
      if (parts.lookingAt()) {
        try {
          return Optional.of(
              date(parts) + text.substring(Math.max(parts.end("year"), parts.end("day"))));
        } catch (DateTimeException noSuchDate) {
          break;
        }
      }
    }
    return Optional.empty();
  }

  /** The microseconds that text stands for under each reading that is likely. */
  static Map<Reading, Long> readings(String text) {
    Map<Reading, Long> readings = new EnumMap<>(Reading.class);
    for (Reading reading : Reading.values()) {
      OptionalLong micros = micros(text, reading);
      if (micros.isPresent()
          && (!UNITS.contains(reading) || LIKELY_MICROS.contains(micros.getAsLong()))) {
        readings.put(reading, micros.getAsLong());
        if (reading == Reading.PLAIN) {
          break;
        }
      }
    }
    return readings;
  }

  static boolean isNumber(String text) {
    return EPOCH.matcher(text.strip()).matches();
  }

  static OptionalLong micros(String written, Reading reading) {
    String text = written.strip();
    try {
      return switch (reading) {
        case PLAIN -> plain(text);
        case COMPACT -> match(COMPACT, text);
        case DAY_FIRST -> match(DAY_FIRST, text);
        case MONTH_FIRST -> match(MONTH_FIRST, text);
        default ->
            isNumber(text) ? OptionalLong.of(epochMicros(text, reading)) : OptionalLong.empty();
      };
    } catch (DateTimeException | ArithmeticException noSuchTime) {
      return OptionalLong.empty();
    }
  }

  private static OptionalLong plain(String text) {
    OptionalLong usual = IsoTime.micros(text);
    return usual.isPresent() ? usual : byPatterns(text);
  }

  static OptionalLong byPatterns(String text) {
    for (Pattern pattern : PLAIN) {
      OptionalLong micros = match(pattern, text);
      if (micros.isPresent()) {
        return micros;
      }
    }
    return OptionalLong.empty();
  }

  private static long epochMicros(String number, Reading unit) {
    BigDecimal micros = new BigDecimal(number).scaleByPowerOfTen(unit.toMicros());
    return micros.setScale(0, RoundingMode.FLOOR).longValueExact();
  }

  private static LocalDate date(Matcher parts) {
    return LocalDate.of(number(parts, "year"), month(part(parts, "month")), number(parts, "day"));
  }

  private static OptionalLong match(Pattern pattern, String text) {
    Matcher parts = pattern.matcher(text);
    if (!parts.matches()) {
      return OptionalLong.empty();
    }
    int hour = number(parts, "hour");
    String half = part(parts, "half");
    if (!half.isEmpty()) {
      hour = hour % 12 + (half.equalsIgnoreCase("PM") ? 12 : 0);
    }
    String offset = part(parts, "offset");
    LocalDateTime time = date(parts).atTime(hour, number(parts, "minute"), number(parts, "second"));
    long seconds = time.toEpochSecond(offset.isEmpty() ? ZoneOffset.UTC : ZoneOffset.of(offset));
    int micros = Integer.parseInt((part(parts, "fraction") + "000000").substring(0, 6));
    return OptionalLong.of(seconds * 1_000_000 + micros);
  }

  private static int month(String text) {
    if (Character.isDigit(text.charAt(0))) {
      return Integer.parseInt(text);
    }
    return Stream.of(Month.values())
        .filter(month -> month.name().startsWith(text.toUpperCase(Locale.ROOT)))
        .mapToInt(Month::getValue)
        .findFirst()
        .orElse(0);
  }

  private static String part(Matcher parts, String name) {
    return Objects.requireNonNullElse(parts.group(name), "");
  }

  private static int number(Matcher parts, String name) {
    String digits = part(parts, name);
    return digits.isEmpty() ? 0 : Integer.parseInt(digits);
  }
}
