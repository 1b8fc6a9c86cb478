package dev.winnow.core.splice;

import java.util.BitSet;
import org.roaringbitmap.PeekableIntIterator;
import org.roaringbitmap.RoaringBitmap;

/**
 * The part of an edit for one column chunk. Rows count from the start of the row group.
 *
 * @param touched the rows that are removed or blanked
 * @param blankLevel the definition level of a blanked value
 */
record ChunkEdit(BitSet removed, BitSet touched, int blankLevel) {
  static ChunkEdit removing(BitSet removed) {
    return new ChunkEdit(removed, removed, 0);
  }

  ChunkEdit blanking(BitSet rows, int level) {
    BitSet all = (BitSet) rows.clone();
    all.or(removed);
    return new ChunkEdit(removed, all, level);
  }

  /** The first touched row at or after {@code row}, or {@link Integer#MAX_VALUE}. */
  int nextTouched(int row) {
    return touched.nextSetBit(row) & Integer.MAX_VALUE;
  }

  static BitSet slice(RoaringBitmap rows, long first, long count) {
    BitSet slice = new BitSet();
    PeekableIntIterator positions = rows.getIntIterator();
    positions.advanceIfNeeded((int) first);
    while (positions.hasNext() && positions.peekNext() < first + count) {
      slice.set((int) (positions.next() - first));
    }
    return slice;
  }
}
