package dev.winnow.core.compact;

import dev.winnow.core.model.SegmentData;
import java.io.Serializable;
import java.util.List;
import java.util.stream.DoubleStream;
import org.roaringbitmap.RoaringBitmap;

/**
 * A range of a segment's live rows, as fractions of its bytes or rows. Tasks turn the fractions
 * into positions from the file's footer, so those on both sides of a cut agree.
 *
 * @param slack how many bytes a cut may move to fall between row groups
 */
public record SegmentSlice(SegmentData content, double from, double to, boolean byRows, long slack)
    implements Serializable {

  /** A row group's rows and compressed bytes. */
  public record RowGroup(long rows, long bytes) {}

  /** The positions of the rows that are deleted or outside this piece. */
  public RoaringBitmap leftOut(List<RowGroup> rowGroups, RoaringBitmap hidden) {
    RoaringBitmap visible = RoaringBitmap.flip(hidden, 0L, content.file().rows());
    RoaringBitmap rows = hidden.clone();
    rows.add(0L, position(from, rowGroups, visible));
    rows.add(position(to, rowGroups, visible), content.file().rows());
    return rows;
  }

  private long position(double share, List<RowGroup> rowGroups, RoaringBitmap visible) {
    long[] live = new long[rowGroups.size()];
    double[] weights = new double[live.length];
    long first = 0;
    for (int i = 0; i < live.length; i++) {
      RowGroup group = rowGroups.get(i);
      live[i] = visible.rangeCardinality(first, first + group.rows);
      weights[i] = byRows ? (double) live[i] : (double) group.bytes * live[i] / group.rows;
      first += group.rows;
    }
    double left = share * DoubleStream.of(weights).sum();
    long rank = 0;
    for (int i = 0; i < live.length && left > 0; i++) {
      double within = Math.min(left, weights[i]);
      double nearestEnd = within > weights[i] / 2 ? weights[i] : 0;
      double snapped = Math.abs(nearestEnd - within) <= slack ? nearestEnd : within;
      rank += weights[i] == 0 ? 0 : Math.round(live[i] * snapped / weights[i]);
      left -= weights[i];
    }
    return share >= 1 || rank >= visible.getLongCardinality()
        ? content.file().rows()
        : visible.select((int) rank);
  }
}
