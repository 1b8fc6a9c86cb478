package dev.winnow.druid.format;

import dev.winnow.core.model.DeletionVector;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IntervalSet;
import dev.winnow.druid.segment.OpenSegment;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/**
 * The times at which newer segments hide the rows of a partly overshadowed one. It takes a mask's
 * place, and the mask's path spells out the times, since there is no file.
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
    long[] ends =
        Stream.of(content.mask().path().substring(PREFIX.length()).split(" "))
            .mapToLong(Long::parseLong)
            .toArray();
    return IntervalSet.of(
        IntStream.range(0, ends.length / 2)
            .mapToObj(i -> new Interval(ends[2 * i], ends[2 * i + 1]))
            .toList());
  }

  static RoaringBitmap rows(SegmentData content, OpenSegment segment) {
    return content.mask() == null ? new RoaringBitmap() : segment.rowsWithin(over(content));
  }
}
