package dev.winnow.core.splice;

import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.schema.PrimitiveType;

/**
 * How a column chunk is written. An edited chunk has its original's format.
 *
 * @param order of its bounds
 * @param isIndexed whether it has page indexes
 * @param chainsDeltas whether a DELTA_BYTE_ARRAY page may go on from the last value of the page
 *     before it, as parquet-java's did until 1.8
 */
record ChunkFormat(
    ColumnDescriptor column,
    PageCodec codec,
    ValueOrder order,
    boolean isIndexed,
    boolean chainsDeltas) {
  static ChunkFormat ofSegment(ColumnDescriptor column, PageCodec codec) {
    return new ChunkFormat(column, codec, ValueOrder.of(column.getPrimitiveType()), true, false);
  }

  static ChunkFormat of(
      ColumnDescriptor column, ColumnChunk chunk, Footer footer, PageCodecs codecs) {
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
        footer.chainsDeltas(meta));
  }

  PrimitiveType type() {
    return column.getPrimitiveType();
  }
}
