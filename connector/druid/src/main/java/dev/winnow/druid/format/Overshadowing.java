package dev.winnow.druid.format;

import dev.winnow.core.model.DeletionVector;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IntervalSet;
import dev.winnow.druid.segment.OpenSegment;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.roaringbitmap.RoaringBitmap;

/**
 * The times at which newer segments hide the rows of a partly overshadowed one. They are kept as a
 * deletion vector that has no file: its path spells out the times.
 */
public final class Overshadowing {
  private static final String PREFIX = "overshadowed ";

  private Overshadowing() {}

  public static DeletionVector mask(IntervalSet hidden, long rows) {
    return new DeletionVector(
        hidden.intervals().stream()
            .map(times -> times.start() + " " + times.end())
            .collect(Collectors.joining(" ", PREFIX, "")),
        rows);
  }

  public static boolean isOne(String path) {
    return path.startsWith(PREFIX);
  }

  /** The times at which a segment's rows are hidden. */
  public static IntervalSet over(SegmentData content) {
    if (content.mask() == null) {
      return IntervalSet.NONE;
    }
    String[] ends = content.mask().path().substring(PREFIX.length()).split(" ");
    List<Interval> times = new ArrayList<>();
    for (int i = 0; i < ends.length; i += 2) {
      times.add(new Interval(Long.parseLong(ends[i]), Long.parseLong(ends[i + 1])));
    }
    return IntervalSet.of(times);
  }

  static RoaringBitmap rows(SegmentData content, OpenSegment segment) {
    return content.mask() == null ? new RoaringBitmap() : segment.rowsWithin(over(content));
  }
}
