package dev.winnow.core.splice;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.ValuesType;
import org.apache.parquet.column.values.RequiresPreviousReader;
import org.apache.parquet.column.values.ValuesReader;
import org.apache.parquet.column.values.bitpacking.ByteBitPackingValuesReader;
import org.apache.parquet.column.values.bitpacking.Packer;
import org.apache.parquet.column.values.delta.DeltaBinaryPackingValuesReader;
import org.apache.parquet.format.Encoding;
import org.jspecify.annotations.Nullable;

/**
 * Has parquet-java decode what the splicer never writes: the delta encodings of strings and of
 * 32-bit integers, BYTE_STREAM_SPLIT and BIT_PACKED levels. Its readers allocate whatever a page
 * asks for, so those sizes are checked first.
 */
final class OtherEncodings {
  /** Far above the 128 to 2,048 values that writers put in a block of deltas. */
  private static final int MOST_IN_BLOCK = 1 << 16;

  private final ChunkFormat format;
  private @Nullable ValuesReader previous;
  private int previousLength;

  OtherEncodings(ChunkFormat format) {
    this.format = format;
  }

  static int[] bitPackedLevels(ByteBuffer rest, int max, int count) throws IOException {
    int length = Math.toIntExact(((long) count * RleBitPacking.widthOf(max) + 7) / Byte.SIZE);
    ValuesReader reader = new ByteBitPackingValuesReader(max, Packer.BIG_ENDIAN);
    reader.initFromPage(count, ByteBufferInputStream.wrap(rest.slice(rest.position(), length)));
    rest.position(rest.position() + length);
    int[] levels = new int[count];
    for (int i = 0; i < count; i++) {
      levels[i] = reader.readInteger();
      Damage.require(levels[i] <= max, "a level is too high");
    }
    return levels;
  }

  /** Decodes a page's values. Where pages are chained, it must be shown each of them in turn. */
  PlainValues values(Encoding encoding, ByteBuffer page, int count, int entries)
      throws IOException {
    ValueBuffer values = new ValueBuffer(format.type());
    if (count == 0) {
      return values.values();
    }
    switch (encoding) {
      case DELTA_BINARY_PACKED, DELTA_LENGTH_BYTE_ARRAY ->
          requireSoundDeltas(page.slice(), entries);
      case DELTA_BYTE_ARRAY -> requireSoundPrefixes(page.slice(), count, entries);
      default ->
          Damage.require(
              encoding == Encoding.BYTE_STREAM_SPLIT, "values have an encoding for levels");
    }
    ValuesReader reader =
        org.apache.parquet.column.Encoding.valueOf(encoding.name())
            .getValuesReader(format.column(), ValuesType.VALUES);
    reader.initFromPage(entries, ByteBufferInputStream.wrap(page.slice()));
    if (format.chainsDeltas() && reader instanceof RequiresPreviousReader chained) {
      chained.setPreviousReader(previous);
      previous = reader;
    }
    for (int i = 0; i < count; i++) {
      switch (format.type().getPrimitiveTypeName()) {
        case INT32 -> values.add(reader.readInteger());
        case INT64 -> values.add(reader.readLong());
        case FLOAT -> values.add(Float.floatToRawIntBits(reader.readFloat()));
        case DOUBLE -> values.add(Double.doubleToRawLongBits(reader.readDouble()));
        default -> values.add(reader.readBytes().toByteBuffer());
      }
    }
    return values.values();
  }

  private static void requireSoundDeltas(ByteBuffer deltas, int entries) throws IOException {
    InputStream header = ByteBufferInputStream.wrap(deltas.slice());
    int block = BytesUtils.readUnsignedVarInt(header);
    int miniblocks = BytesUtils.readUnsignedVarInt(header);
    int count = BytesUtils.readUnsignedVarInt(header);
    Damage.require(
        miniblocks > 0
            && miniblocks <= block
            && block <= MOST_IN_BLOCK
            && count >= 0
            && count <= entries,
        "deltas have a wrong header");
  }

  /** Such a page has the lengths of its prefixes, then those of its suffixes, then the suffixes. */
  private void requireSoundPrefixes(ByteBuffer page, int count, int entries) throws IOException {
    ValuesReader prefixes = lengths(page, entries);
    ValuesReader suffixes = lengths(page, entries);
    int length = format.chainsDeltas() ? previousLength : 0;
    long total = 0;
    for (int i = 0; i < count; i++) {
      int prefix = prefixes.readInteger();
      int suffix = suffixes.readInteger();
      Damage.require(
          prefix >= 0 && prefix <= length && suffix >= 0 && suffix <= page.remaining(),
          "a value has a wrong length");
      length = prefix + suffix;
      total += length;
    }
    PageReader.requireRoomFor(total, format.column());
    previousLength = length;
  }

  private static ValuesReader lengths(ByteBuffer page, int entries) throws IOException {
    requireSoundDeltas(page, entries);
    ByteBufferInputStream in = ByteBufferInputStream.wrap(page.slice());
    ValuesReader lengths = new DeltaBinaryPackingValuesReader();
    lengths.initFromPage(entries, in);
    page.position(page.limit() - in.available());
    return lengths;
  }
}
