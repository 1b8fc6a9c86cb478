package dev.winnow.core.splice;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An edited page's statistics. They are recomputed only if a value that may be a bound has lost its
 * last row in the page.
 */
final class PageBounds {
  private final Page page;
  private final ChunkFormat format;
  private final int uncutBytes;
  private final Bounds.@Nullable Range standing;

  /** The positions of the dropped values that may have set a bound. */
  private final BitSet setters = new BitSet();

  /** Takes what the page index says of the page as it was. */
  PageBounds(Page page, ChunkFormat format, Origin origin, Optional<Bounds> old) {
    this.page = page;
    this.format = format;
    this.uncutBytes = origin == Origin.WINNOW ? SegmentEncoding.BOUND_BYTES : 0;
    // Another writer's bounds of floats may pass over a NaN.
    boolean hasValuesBytes =
        switch (format.order()) {
          case BYTES, INT32, INT64, UINT32, UINT64 -> true;
          case FLOAT, DOUBLE -> origin == Origin.WINNOW;
          default -> false;
        };
    this.standing = hasValuesBytes ? old.map(Bounds::range).orElse(null) : null;
  }

  void drop(int position) {
    if (standing != null
        && (mayHaveSet(position, standing.min()) || mayHaveSet(position, standing.max()))) {
      setters.set(position);
    }
  }

  /** Goes by a dictionary's ids, and compares no value. */
  private boolean settersSurvive() {
    BitSet missing = (BitSet) setters.clone();
    for (int i = 0; page.usesDictionary() && i < page.valueCount() && !missing.isEmpty(); i++) {
      if (missing.get(page.position(i))) {
        missing.clear(page.position(i));
      }
    }
    return missing.isEmpty();
  }

  private boolean mayHaveSet(int position, byte[] bound) {
    PlainValues values = page.values();
    return values.valueLength(position) > Math.max(uncutBytes, bound.length)
        ? mayBeCutFrom(values.binary(position).getBytesUnsafe(), bound)
        : values.isEqual(position, bound)
            || (isFloat() && values.isEqual(position, ValueOrder.negated(bound)));
  }

  /** A bound of zero takes in both signs, so it may differ from the value that set it. */
  private boolean isFloat() {
    return format.order() == ValueOrder.FLOAT || format.order() == ValueOrder.DOUBLE;
  }

  /**
   * parquet-java cuts a minimum to a prefix. In a maximum it then raises one byte: by one, or by
   * more to keep UTF-8 valid.
   */
  private static boolean mayBeCutFrom(byte[] value, byte[] bound) {
    int at = Arrays.mismatch(value, bound);
    return at == bound.length || value[at] < 0 || bound[at] < 0 || bound[at] == value[at] + 1;
  }

  Bounds bounds() {
    return standing == null || page.valueCount() == 0 || !settersSurvive()
        ? page.bounds(format)
        : new Bounds(page.entries() - page.valueCount(), true, standing);
  }
}
