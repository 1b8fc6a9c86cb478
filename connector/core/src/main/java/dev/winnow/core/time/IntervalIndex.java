package dev.winnow.core.time;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Function;

/** Indexes items by interval, for overlap queries. */
public final class IntervalIndex<T> {
  private final Function<T, Interval> intervalOf;

  /** Chunks have few distinct lengths, and for each length an overlap is a range of starts. */
  private final Map<Long, NavigableMap<Long, List<T>>> byLengthAndStart = new TreeMap<>();

  public IntervalIndex(Collection<T> items, Function<T, Interval> intervalOf) {
    this.intervalOf = intervalOf;
    items.forEach(this::add);
  }

  public void add(T item) {
    Interval interval = intervalOf.apply(item);
    byLengthAndStart
        .computeIfAbsent(interval.millis(), length -> new TreeMap<>())
        .computeIfAbsent(interval.start(), start -> new ArrayList<>())
        .add(item);
  }

  public List<T> overlapping(Interval interval) {
    List<T> found = new ArrayList<>();
    byLengthAndStart.forEach(
        (length, byStart) -> {
          long earliest =
              interval.start() - Math.min(length, interval.start() - Interval.ETERNITY.start());
          byStart.subMap(earliest, interval.end()).values().stream()
              .filter(alike -> intervalOf.apply(alike.get(0)).overlaps(interval))
              .forEach(found::addAll);
        });
    return found;
  }
}
