package dev.winnow.core.splice;

import dev.winnow.core.InvalidInputException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.IntFunction;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/**
 * Decodes the pages of one column chunk, of either version. Buffers are reused, so every read is
 * checked against the page's own end: what lies beyond it is an earlier page.
 */
final class PageDecoder {

  private final ChunkFormat format;
  private final ColumnDescriptor column;
  private final OtherEncodings others;

  PageDecoder(ChunkFormat format) {
    this.format = format;
    this.column = format.column();
    this.others = new OtherEncodings(format);
  }

  PlainValues dictionary(StoredPage page, IntFunction<byte[]> buffers) throws IOException {
    try {
      Damage.require(
          page.encoding() == Encoding.PLAIN || page.encoding() == StoredPage.DICTIONARY,
          "a dictionary is not plain");
      Damage.require(!isBoolean(), "booleans have a dictionary");
      byte[] bytes = buffers.apply(page.size() + RleBitPacking.SLACK);
      format.codec().decompress(page, 0, bytes);
      return PlainValues.read(format.type(), bytes, 0, page.size(), page.entries());
    } catch (IOException | RuntimeException e) {
      throw undecodable(e);
    }
  }

  /**
   * Decodes a data page.
   *
   * @param dictionary the chunk's, if the page is encoded by it
   * @param buffers gives an array of at least some length, which the result goes on using
   */
  Page data(StoredPage page, @Nullable PlainValues dictionary, IntFunction<byte[]> buffers)
      throws IOException {
    try {
      byte[] bytes = buffers.apply(page.size() + RleBitPacking.SLACK);
      decompress(page, bytes);
      ByteBuffer rest = ByteBuffer.wrap(bytes, 0, page.size()).order(ByteOrder.LITTLE_ENDIAN);
      Levels levels = page.isVersion2() ? openVersion2(page, rest) : openVersion1(page, rest);
      return values(page.encoding(), levels, rest, dictionary);
    } catch (IOException | RuntimeException e) {
      throw undecodable(e);
    }
  }

  private IOException undecodable(Exception cause) {
    if (cause instanceof InvalidInputException refusal) {
      throw refusal;
    }
    IOException error = Damage.inPage(column, "cannot be decoded");
    error.initCause(cause);
    return error;
  }

  /** A page of version 2 does not compress its levels, and need not compress its values. */
  private void decompress(StoredPage page, byte[] bytes) throws IOException {
    int uncompressed = 0;
    if (page.isVersion2()) {
      DataPageHeaderV2 header = page.header().getData_page_header_v2();
      int levelBytes =
          header.getRepetition_levels_byte_length() + header.getDefinition_levels_byte_length();
      uncompressed = header.isIs_compressed() ? levelBytes : page.size();
      Damage.require(
          uncompressed >= 0 && uncompressed <= Math.min(page.length(), page.size()),
          "levels are too long");
      System.arraycopy(page.bytes(), page.offset(), bytes, 0, uncompressed);
    }
    format.codec().decompress(page, uncompressed, bytes);
  }

  private Levels openVersion1(StoredPage page, ByteBuffer rest) throws IOException {

    DataPageHeader header = page.header().getData_page_header();
    int[] repetitions =
        levels(
            header.getRepetition_level_encoding(),
            rest,
            column.getMaxRepetitionLevel(),
            0,
            page.entries());
    int defined = column.getMaxDefinitionLevel();
    int[] definitions =
        levels(header.getDefinition_level_encoding(), rest, defined, defined, page.entries());
    return new Levels(repetitions, definitions, page.entries());
  }

  private static int[] levels(Encoding encoding, ByteBuffer rest, int max, int usual, int count)
      throws IOException {
    if (max == 0) {
      return Levels.LEFT_OUT;
    }
    if (encoding == Encoding.BIT_PACKED) {
      return OtherEncodings.bitPackedLevels(rest, max, count);
    }
    Damage.require(encoding == Encoding.RLE, "levels have an encoding for values");
    return levels(take(rest, rest.getInt()), max, usual, count);
  }

  /** The lengths of its levels are in its header. */
  private Levels openVersion2(StoredPage page, ByteBuffer rest) {
    DataPageHeaderV2 header = page.header().getData_page_header_v2();
    int repetitionBytes = header.getRepetition_levels_byte_length();
    int definitionBytes = header.getDefinition_levels_byte_length();

    int[] repetitions =
        levels(take(rest, repetitionBytes), column.getMaxRepetitionLevel(), 0, page.entries());
    int defined = column.getMaxDefinitionLevel();
    int[] definitions = levels(take(rest, definitionBytes), defined, defined, page.entries());
    return new Levels(repetitions, definitions, page.entries());
  }

  /** Decodes runs of levels, unless they are one run of the level that may be left out. */
  private static int[] levels(ByteBuffer runs, int max, int usual, int count) {
    int width = RleBitPacking.widthOf(max);
    return max == 0 || RleBitPacking.repeats(runs, usual, count, width)
        ? Levels.LEFT_OUT
        : RleBitPacking.decode(runs, width, max, count);
  }

  private static ByteBuffer take(ByteBuffer rest, int length) {
    Damage.require(length >= 0 && length <= rest.remaining(), "runs are too long");
    ByteBuffer runs = rest.duplicate().limit(rest.position() + length);
    rest.position(runs.limit());
    return runs;
  }

  private Page values(
      Encoding encoding, Levels levels, ByteBuffer rest, @Nullable PlainValues dictionary)
      throws IOException {
    int count = levels.valuesIn(0, levels.entries(), column.getMaxDefinitionLevel());
    if (dictionary != null) {
      int[] ids =
          count == 0
              ? new int[0]
              : RleBitPacking.decode(rest, rest.get(), dictionary.size() - 1, count);
      return new Page(column, levels, dictionary, ids, count, true);
    }
    if (isBoolean()) {
      return new Page(
          column, levels, PlainValues.booleans(), booleans(encoding, rest, count), count, false);
    }
    PlainValues values = plainValues(encoding, rest, count, levels.entries());
    return new Page(column, levels, values, values.inOrder(), count, false);
  }

  private PlainValues plainValues(Encoding encoding, ByteBuffer rest, int count, int entries)
      throws IOException {
    if (encoding == Encoding.PLAIN) {
      int start = rest.arrayOffset();
      return PlainValues.read(
          format.type(), rest.array(), start + rest.position(), start + rest.limit(), count);
    }
    return encoding == Encoding.DELTA_BINARY_PACKED && DeltaPacking.takes(format.type(), count)
        ? DeltaPacking.decode(format.type(), rest, count)
        : others.values(encoding, rest, count, entries);
  }

  private static int[] booleans(Encoding encoding, ByteBuffer rest, int count) {
    if (encoding == Encoding.RLE && count > 0) {
      return RleBitPacking.decode(take(rest, rest.getInt()), 1, 1, count);
    }
    Damage.require(
        count == 0 || (encoding == Encoding.PLAIN && count <= (long) Byte.SIZE * rest.remaining()),
        "booleans are missing");
    int[] bits = new int[count];
    RleBitPacking.unpack(rest.array(), rest.arrayOffset() + rest.position(), 1, bits, 0, count);
    return bits;
  }

  private boolean isBoolean() {
    return format.type().getPrimitiveTypeName() == PrimitiveTypeName.BOOLEAN;
  }
}
