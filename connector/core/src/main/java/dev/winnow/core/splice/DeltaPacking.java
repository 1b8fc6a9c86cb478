package dev.winnow.core.splice;

import static dev.winnow.core.splice.RleBitPacking.longAt;
import static dev.winnow.core.splice.RleBitPacking.putLong;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/**
 * Parquet's DELTA_BINARY_PACKED encoding of 64-bit integers, a page at a time. After a header with
 * the first value come blocks. Each has its least difference between neighbours, a bit width for
 * each of its miniblocks, and then by how much each difference exceeds the least. All of this
 * arithmetic may wrap around.
 */
final class DeltaPacking {
  /** parquet-java's sizes, which every reader has met. */
  private static final int BLOCK = 128;

  private static final int MINIBLOCKS = 4;
  private static final int MINIBLOCK = BLOCK / MINIBLOCKS;
  private static final int MOST_VARINT_BYTES = 10;

  private DeltaPacking() {}

  /** It encodes and decodes only pages of INT64 that have a value. */
  static boolean takes(PrimitiveType type, int count) {
    return type.getPrimitiveTypeName() == PrimitiveTypeName.INT64 && count > 0;
  }

  /** The most bytes that {@link #encode} needs for a number of values. */
  static long bound(int count) {
    return (count / BLOCK + 2L) * (MOST_VARINT_BYTES + MINIBLOCKS + BLOCK * Long.BYTES);
  }

  /** Writes the values at one or more positions, and returns the offset after them. */
  static int encode(PlainValues values, int[] positions, int count, byte[] out, int offset) {
    long last = values.longAt(positions[0]);
    int at = offset;
    for (long field : new long[] {BLOCK, MINIBLOCKS, count, zigzag(last)}) {
      at = RleBitPacking.varint(field, out, at);
    }
    long[] deltas = new long[BLOCK];
    for (int from = 1; from < count; from += BLOCK) {
      int size = Math.min(BLOCK, count - from);
      long least = Long.MAX_VALUE;
      for (int i = 0; i < size; i++) {
        long value = values.longAt(positions[from + i]);
        deltas[i] = value - last;
        least = Math.min(least, deltas[i]);
        last = value;
      }
      Arrays.fill(deltas, size, BLOCK, least);
      int widths = RleBitPacking.varint(zigzag(least), out, at);
      at = widths + MINIBLOCKS;
      for (int miniblock = 0; miniblock < MINIBLOCKS; miniblock++) {
        int end = pack(deltas, miniblock * MINIBLOCK, least, out, at);
        out[widths + miniblock] = (byte) ((end - at) * Byte.SIZE / MINIBLOCK);
        at = end;
      }
    }
    return at;
  }

  /** Writes one miniblock in as few bits as it needs. */
  private static int pack(long[] deltas, int from, long least, byte[] out, int offset) {
    long all = 0;
    for (int i = from; i < from + MINIBLOCK; i++) {
      all |= deltas[i] - least;
    }
    int width = Long.SIZE - Long.numberOfLeadingZeros(all);
    int at = offset;
    long pending = 0;
    int bits = 0;
    for (int i = from; i < from + MINIBLOCK; i++) {
      long excess = deltas[i] - least;
      pending |= excess << bits;
      bits += width;
      if (bits >= Long.SIZE) {
        putLong(out, at, pending);
        at += Long.BYTES;
        bits -= Long.SIZE;
        pending = bits == 0 ? 0 : excess >>> (width - bits);
      }
    }
    putLong(out, at, pending);
    return at + bits / Byte.SIZE;
  }

  /** Decodes one or more values of any writer. The array needs {@link RleBitPacking#SLACK}. */
  static PlainValues decode(PrimitiveType type, ByteBuffer page, int count) {
    long block = varint(page);
    long miniblocks = varint(page);
    Damage.require(
        miniblocks > 0
            && miniblocks <= block
            && block <= Integer.MAX_VALUE
            && block % (miniblocks * Byte.SIZE) == 0
            && varint(page) >= count,
        "deltas have a wrong header");
    int miniblock = (int) (block / miniblocks);
    byte[] plain = new byte[Math.multiplyExact(count, Long.BYTES) + RleBitPacking.SLACK];
    putLong(plain, 0, unzigzag(varint(page)));
    for (int done = 1; done < count; ) {
      long least = unzigzag(varint(page));
      int widths = page.position();
      page.position(Math.toIntExact(widths + miniblocks));
      // The last block has widths for miniblocks that it leaves out, and they may be anything.
      for (int i = 0; i < miniblocks && done < count; i++) {
        int width = page.get(widths + i);
        int size = Math.min(miniblock, count - done);
        Damage.require(
            width >= 0
                && width <= Long.SIZE
                && (long) size * width <= (long) Byte.SIZE * page.remaining(),
            "deltas are cut short");
        unpack(page, width, least, plain, done, done + size);
        page.position(page.position() + (int) ((long) size * width / Byte.SIZE));
        done += size;
      }
    }
    return PlainValues.read(type, plain, 0, count * Long.BYTES, count);
  }

  private static void unpack(
      ByteBuffer page, int width, long least, byte[] plain, int from, int to) {
    byte[] in = page.array();
    long mask = width == 0 ? 0 : -1L >>> (Long.SIZE - width);
    long value = longAt(plain, (from - 1) * Long.BYTES);
    long bit = (long) Byte.SIZE * (page.arrayOffset() + page.position());
    for (int i = from; i < to; i++, bit += width) {
      int at = (int) (bit >>> 3);
      int shift = (int) bit & 7;
      long word = longAt(in, at) >>> shift;
      if (shift + width > Long.SIZE) {
        word |= (long) in[at + Long.BYTES] << (Long.SIZE - shift);
      }
      value += least + (word & mask);
      putLong(plain, i * Long.BYTES, value);
    }
  }

  private static long varint(ByteBuffer in) {
    long value = 0;
    for (int shift = 0; ; shift += 7) {
      Damage.require(shift < Long.SIZE, "a number is too long");
      byte next = in.get();
      value |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return value;
      }
    }
  }

  private static long zigzag(long value) {
    return (value << 1) ^ (value >> (Long.SIZE - 1));
  }

  private static long unzigzag(long value) {
    return (value >>> 1) ^ -(value & 1);
  }
}
