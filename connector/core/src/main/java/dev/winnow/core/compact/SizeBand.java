package dev.winnow.core.compact;

import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableProperties;
import java.io.Serializable;
import java.util.Collection;

/** A segment's target size range: 80% to 120% of the target bytes, and at most {@code maxRows}. */
public record SizeBand(long targetBytes, long maxRows) implements Serializable {
  public static final double LOW = 0.8;
  public static final double HIGH = 1.2;

  public static SizeBand of(TableProperties settings) {
    return new SizeBand(settings.targetBytes(), settings.maxRows());
  }

  /** A size as a fraction of the target. {@code maxRows} rows count as the top of the range. */
  double fill(double bytes, double rows) {
    return Math.max(bytes / targetBytes, HIGH * rows / maxRows);
  }

  /** The distance from the range, as a fraction of the target, plus 1 for too many rows. */
  double miss(double bytes, double rows) {
    double fill = fill(bytes, rows);
    return Math.max(0, Math.max(LOW - fill, fill - HIGH)) + (rows > maxRows ? 1 : 0);
  }

  public double miss(Segment segment) {
    return miss(liveBytes(segment), (double) segment.rows());
  }

  public double miss(Collection<Segment> segments) {
    return segments.stream().mapToDouble(this::miss).sum();
  }

  /** A segment's estimated bytes without its deleted rows. */
  public static double liveBytes(Segment segment) {
    return (double) segment.bytes() * segment.rows() / Math.max(1, segment.content().file().rows());
  }
}
