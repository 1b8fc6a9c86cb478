package dev.winnow.druid.segment;

import dev.winnow.druid.segment.ColumnFormat.Kind;
import dev.winnow.druid.segment.ColumnFormat.Trait;
import java.nio.ByteBuffer;
import org.apache.druid.segment.IndexMerger;
import org.apache.druid.segment.IndexSpec;
import org.apache.druid.segment.column.StringEncodingStrategy;
import org.apache.druid.segment.data.CompressedColumnarLongsSupplier;
import org.apache.druid.segment.data.CompressionFactory;
import org.apache.druid.segment.data.CompressionFactory.LongEncodingStrategy;
import org.apache.druid.segment.data.CompressionStrategy;
import org.apache.druid.segment.data.EncodedStringDictionaryWriter;
import org.apache.druid.segment.serde.CompressedComplexColumnSerializer;

/** Infers the {@code indexSpec} that a segment was written with, which it does not record. */
final class Encodings {
  /** A column of longs starts with a version, its length and its rows in a block. */
  private static final int LONGS_PREAMBLE = 1 + 2 * Integer.BYTES;

  /** A compressed column of strings starts with this version or a later one, and then has flags. */
  private static final int FIRST_WITH_FLAGS = 2;

  private Encodings() {}

  /** Takes compression from the time column, and dictionary encoding from the first strings. */
  static IndexSpec of(OpenSegment segment) {
    IndexSpec.Builder spec = IndexSpec.builder().withBitmapSerdeFactory(segment.bitmaps());
    ByteBuffer time = segment.entry(ColumnFormat.TIME.name());
    boolean hasNullsOffset = IndexMerger.SERIALIZER_UTILS.readString(time).contains("longV2");
    int start = time.position() + (hasNullsOffset ? Integer.BYTES : 0);
    if (time.get(start) == CompressedColumnarLongsSupplier.VERSION) {
      byte id = time.get(start + LONGS_PREAMBLE);
      CompressionStrategy compression =
          CompressionStrategy.forId(CompressionFactory.clearEncodingFlag(id));
      spec.withMetricCompression(compression)
          .withDimensionCompression(
              compression == CompressionStrategy.NONE
                  ? CompressionStrategy.DEFAULT_COMPRESSION_STRATEGY
                  : compression)
          .withLongEncoding(
              CompressionFactory.hasEncodingFlag(id)
                  ? LongEncodingStrategy.AUTO
                  : LongEncodingStrategy.LONGS);
      if (segment.entries().stream()
          .anyMatch(name -> name.endsWith("." + CompressedComplexColumnSerializer.FILE_NAME))) {
        spec.withComplexMetricCompression(compression);
      }
    }
    for (ColumnFormat column : segment.header().columns()) {
      if (column.kind() == Kind.PLAIN
          && column.type().equals("STRING")
          && !column.is(Trait.EMPTY)) {
        spec.withStringDictionaryEncoding(dictionaries(segment.entry(column.name())));
        break;
      }
    }
    return spec.build().getEffectiveSpec();
  }

  private static StringEncodingStrategy dictionaries(ByteBuffer column) {
    IndexMerger.SERIALIZER_UTILS.readString(column);
    if (column.get() >= FIRST_WITH_FLAGS) {
      column.position(column.position() + Integer.BYTES);
    }
    if (column.get() != EncodedStringDictionaryWriter.VERSION
        || column.get() != StringEncodingStrategy.FRONT_CODED_ID) {
      return StringEncodingStrategy.DEFAULT;
    }
    byte version = column.get();
    return new StringEncodingStrategy.FrontCoded(Byte.toUnsignedInt(column.get()), version);
  }
}
