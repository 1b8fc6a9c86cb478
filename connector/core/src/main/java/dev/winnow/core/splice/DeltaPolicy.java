package dev.winnow.core.splice;

import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageLocation;
import org.apache.parquet.schema.PrimitiveType;

/**
 * Which new pages of one row group hold deltas. Times and other longs are smaller that way, and
 * leave zstd little to do.
 *
 * <p>Spark 4.1 can give wrong values, with no error, when a filter has it skip into the middle of
 * such a page. It skips to where a page of the filter's column starts, by that column's index. So a
 * column has an index only if its pages start where those of deltas do, and deltas are used only
 * while that costs no index.
 */
final class DeltaPolicy {
  /** Fewer values take little time or room in any encoding. */
  private static final int LEAST_VALUES = 1000;

  private boolean arePagesAligned;

  private DeltaPolicy(boolean arePagesAligned) {
    this.arePagesAligned = arePagesAligned;
  }

  static DeltaPolicy ofNewRows() {
    return new DeltaPolicy(true);
  }

  /** For a chunk that is encoded again, apart from the others. */
  static DeltaPolicy never() {
    return new DeltaPolicy(false);
  }

  /** Notes that a column has filled a page with fewer rows than the others. */
  void noteShortPage() {
    arePagesAligned = false;
  }

  boolean takes(ColumnDescriptor column, Page page) {
    return arePagesAligned
        && DeltaPacking.takes(column.getPrimitiveType(), page.valueCount())
        && column.getMaxRepetitionLevel() == 0
        && page.valueCount() >= LEAST_VALUES;
  }

  /** Whether an edited page holds deltas, given how it was encoded. */
  static boolean keeps(Origin origin, Encoding before, PrimitiveType type, Page page) {
    return origin == Origin.WINNOW
        && before == Encoding.DELTA_BINARY_PACKED
        && DeltaPacking.takes(type, page.valueCount());
  }

  /** A row group's chunks, without any column index that could lead into a page of deltas. */
  static List<WrittenChunk> withSafeIndexes(List<WrittenChunk> chunks) {
    List<Set<Long>> deltas =
        chunks.stream()
            .filter(chunk -> chunk.meta().getEncodings().contains(Encoding.DELTA_BINARY_PACKED))
            .map(DeltaPolicy::pageStarts)
            .distinct()
            .toList();
    return chunks.stream()
        .map(
            chunk ->
                deltas.stream().allMatch(starts -> starts.containsAll(pageStarts(chunk)))
                    ? chunk
                    : new WrittenChunk(
                        chunk.meta(), null, chunk.offsetIndex(), chunk.bloomFilter()))
        .toList();
  }

  private static Set<Long> pageStarts(WrittenChunk chunk) {
    return chunk.offsetIndex() == null
        ? Set.of()
        : chunk.offsetIndex().getPage_locations().stream()
            .map(PageLocation::getFirst_row_index)
            .collect(Collectors.toSet());
  }
}
