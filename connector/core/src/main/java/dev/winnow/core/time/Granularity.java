package dev.winnow.core.time;

import static dev.winnow.core.time.Interval.ETERNITY;
import static java.util.Map.entry;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.Names;
import java.io.Serializable;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Cuts time into chunks as Druid does. Weeks start on Monday; other lengths count from the start of
 * 1970 in the zone, and zoned days follow daylight saving.
 *
 * @param name one of Druid's names in lower case, or an ISO period; then perhaps @ and an origin
 * @param origin an instant at which a chunk starts, or null to count from 1970
 */
public record Granularity(
    String name, long amount, ChronoUnit unit, ZoneId zone, @Nullable Long origin)
    implements Serializable {
  private static final String ALL = "all";
  private static final long HOUR_MILLIS = 3_600_000;
  private static final LocalDateTime ORIGIN = LocalDate.EPOCH.atStartOfDay();
  private static final Map<String, String> PERIODS =
      Map.ofEntries(
          entry("none", "PT0.001S"),
          entry("second", "PT1S"),
          entry("minute", "PT1M"),
          entry("five_minute", "PT5M"),
          entry("ten_minute", "PT10M"),
          entry("fifteen_minute", "PT15M"),
          entry("thirty_minute", "PT30M"),
          entry("hour", "PT1H"),
          entry("six_hour", "PT6H"),
          entry("eight_hour", "PT8H"),
          entry("day", "P1D"),
          entry("week", "P1W"),
          entry("month", "P1M"),
          entry("quarter", "P3M"),
          entry("year", "P1Y"));

  public static Granularity parse(String text, ZoneId zone) {
    if (text.contains("@")) {
      Granularity plain = parse(text.substring(0, text.indexOf('@')), zone);
      long origin = Times.parse(text.substring(text.indexOf('@') + 1));
      return new Granularity(
          plain.name + "@" + Times.format(origin), plain.amount, plain.unit, zone, origin);
    }
    String name = text.strip().toLowerCase(Locale.ROOT);
    if (name.equals(ALL)) {
      return new Granularity(ALL, 1, ChronoUnit.FOREVER, zone, null);
    }
    if (!PERIODS.containsKey(name)) {
      if (!name.matches("pt?\\d.*")) {
        TreeSet<String> known = new TreeSet<>(PERIODS.keySet());
        known.add(ALL);
        throw Names.unknown("granularity", text, "Winnow", known);
      }
      name = name.toUpperCase(Locale.ROOT);
    }
    var period = IsoPeriod.parse(PERIODS.getOrDefault(name, name)).period();
    long months = period.getYears() * 12L + period.getMonths();
    long days = period.getWeeks() * 7L + period.getDays();
    long millis =
        period.withYears(0).withMonths(0).withWeeks(0).withDays(0).toStandardDuration().getMillis();
    if (LongStream.of(months, days, millis).filter(amount -> amount > 0).count() != 1) {
      throw new InvalidInputException(
          "Cannot use '" + text + "' as a granularity",
          "it is empty, or mixes months, days and hours",
          "Give one length, like PT2H, P10D or P6M");
    }
    if (months > 0) {
      return new Granularity(name, months, ChronoUnit.MONTHS, zone, null);
    }
    if (period.getWeeks() == 1 && days == 7) {
      return new Granularity(name, 1, ChronoUnit.WEEKS, zone, null);
    }
    return days > 0
        ? new Granularity(name, days, ChronoUnit.DAYS, zone, null)
        : new Granularity(name, millis, ChronoUnit.MILLIS, zone, null);
  }

  /** The chunk that holds an instant. */
  public Interval chunk(long millis) {
    if (unit == ChronoUnit.FOREVER) {
      return ETERNITY;
    }
    ZonedDateTime time = Instant.ofEpochMilli(millis).atZone(zone);
    if (unit == ChronoUnit.MILLIS && (origin != null || HOUR_MILLIS % amount == 0)) {
      // By the offset in force, so that the hour which repeats in autumn is two chunks.
      long local =
          origin != null ? millis - origin : millis + time.getOffset().getTotalSeconds() * 1000L;
      long start = millis - Math.floorMod(local, amount);
      return new Interval(start, start + amount);
    }
    LocalDateTime first =
        origin != null
            ? LocalDateTime.ofInstant(Instant.ofEpochMilli(origin), zone)
            : unit == ChronoUnit.WEEKS ? ORIGIN.minusDays(3) : ORIGIN;
    long index = Math.floorDiv(unit.between(first, time.toLocalDateTime()), amount);
    // between() rounds towards the origin, and a clock change can shift a boundary past the time.
    while (boundary(first, index) > millis) {
      index--;
    }
    while (boundary(first, index + 1) <= millis) {
      index++;
    }
    return new Interval(boundary(first, index), boundary(first, index + 1));
  }

  /** The whole chunks that an interval touches. An open end stays open. */
  public Interval widen(Interval interval) {
    long start = interval.start();
    long end = interval.end();
    return new Interval(
        start == ETERNITY.start() ? start : chunk(start).start(),
        end == ETERNITY.end() ? end : chunk(end - 1).end());
  }

  public IntervalSet widen(IntervalSet intervals) {
    return IntervalSet.of(intervals.intervals().stream().map(this::widen).toList());
  }

  /** The name of a granularity that has this chunk, preferring the table's own. */
  public static Optional<String> nameFor(Interval chunk, Granularity table) {
    if (chunk.equals(ETERNITY)) {
      return Optional.of(ALL);
    }
    List<String> names = new ArrayList<>(List.of(table.name));
    names.addAll(PERIODS.keySet());
    names.add("PT" + chunk.millis() / 1000 + "S");
    return names.stream()
        .filter(name -> !name.equals("PT0S") && parse(name, table.zone).isChunk(chunk))
        .findFirst();
  }

  public boolean isChunk(Interval interval) {
    return interval.equals(ETERNITY)
        ? unit == ChronoUnit.FOREVER
        : chunk(interval.start()).equals(interval);
  }

  private long boundary(LocalDateTime first, long index) {
    return first.plus(index * amount, unit).atZone(zone).toInstant().toEpochMilli();
  }
}
