package dev.winnow.core.splice;

import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/**
 * How a column chunk is written. An edited chunk has its original's format.
 *
 * @param order of its bounds
 * @param isIndexed whether it has page indexes
 * @param chainsDeltas whether a DELTA_BYTE_ARRAY page may go on from the last value of the page
 *     before it, as parquet-java's did until 1.8
 * @param isOwn whether it is a segment's
 */
record ChunkFormat(
    ColumnDescriptor column,
    PageCodec codec,
    ValueOrder order,
    boolean isIndexed,
    boolean chainsDeltas,
    boolean isOwn) {
  /** Fewer values take little time or room in any encoding. */
  private static final int LEAST_DELTAS = 1000;

  static ChunkFormat ofSegment(ColumnDescriptor column, PageCodec codec) {
    return new ChunkFormat(
        column, codec, ValueOrder.of(column.getPrimitiveType()), true, false, true);
  }

  static ChunkFormat of(
      ColumnDescriptor column, ColumnChunk chunk, RawFile file, PageCodecs codecs) {
    Footer footer = file.footer();
    ColumnMetaData meta = chunk.getMeta_data();
    ValueOrder order = ValueOrder.of(column.getPrimitiveType());
    // Statistics may have been switched off on purpose. Without column orders, readers assume
    // signed ones.
    boolean hasBounds =
        (meta.isSetStatistics() || chunk.isSetColumn_index_offset())
            && (footer.stored().isSetColumn_orders() || order.isSigned());
    return new ChunkFormat(
        column,
        codecs.of(CompressionCodecName.fromParquet(meta.getCodec())),
        hasBounds ? order : ValueOrder.NONE,
        chunk.isSetOffset_index_offset(),
        footer.chainsDeltas(meta),
        file.origin() == Origin.WINNOW);
  }

  PrimitiveType type() {
    return column.getPrimitiveType();
  }

  boolean isInt64() {
    return type().getPrimitiveTypeName() == PrimitiveTypeName.INT64;
  }

  /**
   * That of a new page. Times and other longs are smaller as deltas, and leave zstd little to do.
   * Another writer's file gets none, as its readers are unknown.
   */
  Encoding encodingOf(Page page) {
    if (page.usesDictionary()) {
      return StoredPage.DICTIONARY;
    }
    return isOwn && isInt64() && page.valueCount() >= LEAST_DELTAS
        ? Encoding.DELTA_BINARY_PACKED
        : Encoding.PLAIN;
  }
}
