package dev.winnow.core.time;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** A union of intervals, kept as sorted ones that neither touch nor overlap. */
public final class IntervalSet implements Serializable {
  public static final IntervalSet ALL = of(Interval.ETERNITY);
  public static final IntervalSet NONE = of(List.of());

  private static final long serialVersionUID = 1;

  private final TreeMap<Long, Interval> byStart = new TreeMap<>();

  private IntervalSet() {}

  public static IntervalSet of(Interval interval) {
    return of(List.of(interval));
  }

  public static IntervalSet of(Collection<Interval> intervals) {
    IntervalSet set = new IntervalSet();
    intervals.stream()
        .filter(interval -> !interval.isEmpty())
        .sorted(Comparator.comparingLong(Interval::start))
        .forEachOrdered(set::addLast);
    return set;
  }

  private void addLast(Interval next) {
    Map.Entry<Long, Interval> last = byStart.lastEntry();
    if (last != null && next.start() <= last.getValue().end()) {
      byStart.put(
          last.getKey(), new Interval(last.getKey(), Math.max(last.getValue().end(), next.end())));
    } else {
      byStart.put(next.start(), next);
    }
  }

  public List<Interval> intervals() {
    return List.copyOf(byStart.values());
  }

  /** The smallest interval that contains them all. */
  public Interval hull() {
    return isEmpty()
        ? new Interval(0, 0)
        : new Interval(byStart.firstKey(), byStart.lastEntry().getValue().end());
  }

  public boolean isEmpty() {
    return byStart.isEmpty();
  }

  public boolean contains(Interval interval) {
    Map.Entry<Long, Interval> floor = byStart.floorEntry(interval.start());
    return floor != null && floor.getValue().contains(interval);
  }

  public boolean overlaps(Interval interval) {
    Map.Entry<Long, Interval> last = byStart.lowerEntry(interval.end());
    return last != null && last.getValue().overlaps(interval);
  }

  public IntervalSet union(IntervalSet other) {
    return of(Stream.concat(byStart.values().stream(), other.byStart.values().stream()).toList());
  }

  public IntervalSet intersect(IntervalSet other) {
    return complement().union(other.complement()).complement();
  }

  public IntervalSet complement() {
    List<Interval> gaps = new ArrayList<>();
    long from = Interval.ETERNITY.start();
    for (Interval interval : byStart.values()) {
      gaps.add(new Interval(from, Math.max(from, interval.start())));
      from = interval.end();
    }
    gaps.add(Interval.from(from));
    return of(gaps);
  }
}
