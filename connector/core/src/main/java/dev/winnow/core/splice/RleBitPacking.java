package dev.winnow.core.splice;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Parquet's RLE/bit-packing hybrid encoding, a page at a time, and little-endian byte access. */
final class RleBitPacking {
  /** Bytes that a buffer needs past its content, so that values can be moved a word at a time. */
  static final int SLACK = Long.BYTES;

  private static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final int GROUP = 8;
  private static final int MOST_PADDING = 1 << 16;

  private RleBitPacking() {}

  static int intAt(byte[] bytes, int offset) {
    return (int) INT.get(bytes, offset);
  }

  static long longAt(byte[] bytes, int offset) {
    return (long) LONG.get(bytes, offset);
  }

  /** Keeps the first {@code count} bytes of a little-endian word. The count is below eight. */
  static long firstBytes(long word, int count) {
    return word & ((1L << (Byte.SIZE * count)) - 1);
  }

  static void putInt(byte[] bytes, int offset, int value) {
    INT.set(bytes, offset, value);
  }

  static void putLong(byte[] bytes, int offset, long value) {
    LONG.set(bytes, offset, value);
  }

  /**
   * Compares unsigned bytes a word at a time, as the JDK does only on some processors. Both arrays
   * need {@link #SLACK}.
   */
  static int compare(
      byte[] left, int leftFrom, int leftLength, byte[] right, int rightFrom, int rightLength) {
    int shared = Math.min(leftLength, rightLength);
    for (int at = 0; at < shared; at += Long.BYTES) {
      long a = longAt(left, leftFrom + at);
      long b = longAt(right, rightFrom + at);
      if (a != b) {
        int shift = Long.numberOfTrailingZeros(a ^ b) & -Byte.SIZE;
        if (at + shift / Byte.SIZE < shared) {
          return (int) (a >>> shift & 0xff) - (int) (b >>> shift & 0xff);
        }
      }
    }
    return leftLength - rightLength;
  }

  static int widthOf(int max) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(max);
  }

  /** The most bytes that {@link #encode} writes for a number of values. */
  static int bound(int count, int width) {
    return (count / GROUP + 1) * (width + 2) + 2 * SLACK;
  }

  /** Decodes values of at most {@code max} from the rest of a buffer, whose array needs SLACK. */
  static int[] decode(ByteBuffer runs, int width, int max, int count) {
    Damage.require(width >= 0 && width <= Integer.SIZE, "values have a wrong width");
    byte[] in = runs.array();
    int[] values = new int[count];
    int at = runs.arrayOffset() + runs.position();
    int limit = runs.arrayOffset() + runs.limit();
    for (int done = 0; done < count; ) {
      int header = 0;
      int shift = 0;
      byte next;
      do {
        Damage.require(at < limit && shift < Integer.SIZE, "runs are missing");
        next = in[at++];
        header |= (next & 0x7f) << shift;
        shift += 7;
      } while (next < 0);
      int length = header >>> 1;
      Damage.require(length > 0, "a run is empty");
      int end;
      if ((header & 1) == 0) {
        end = done + Math.min(count - done, length);
        int bytes = (width + 7) / 8;
        long value = firstBytes(longAt(in, at), bytes);
        at += bytes;
        Damage.require(at <= limit && value <= max, "a run has a wrong value");
        Arrays.fill(values, done, end, (int) value);
      } else {
        // Writers pad the last run, and some leave out the bytes of that padding.
        Damage.require((long) length * GROUP - (count - done) < MOST_PADDING, "a run is too long");
        end = Math.min(count, done + length * GROUP);
        Damage.require(
            (long) (end - done) * width <= (long) Byte.SIZE * (limit - at), "a run is cut short");
        Damage.require(unpack(in, at, width, values, done, end) <= max, "a run has a wrong value");
        at += length * width;
      }
      done = end;
    }
    return values;
  }

  /** Returns the greatest value. */
  static long unpack(byte[] in, int offset, int width, int[] values, int from, int to) {
    long mask = (1L << width) - 1;
    long bit = 0;
    long greatest = 0;
    for (int i = from; i < to; i++, bit += width) {
      long value = (longAt(in, offset + (int) (bit >>> 3)) >>> (bit & 7)) & mask;
      values[i] = (int) value;
      greatest = Math.max(greatest, value);
    }
    return greatest;
  }

  /** Returns the offset after the last byte written. */
  static int encode(int[] values, int count, int width, byte[] out, int offset) {
    int at = offset;
    int unwritten = 0;
    for (int i = 0; i < count; ) {
      int end = i + 1;
      while (end < count && values[end] == values[i]) {
        end++;
      }
      if (end - i < GROUP) {
        i += GROUP;
      } else {
        at = packedRun(values, unwritten, i, width, out, at);
        at = repeat(values[i], end - i, width, out, at);
        unwritten = end;
        i = end;
      }
    }
    return packedRun(values, unwritten, count, width, out, at);
  }

  /** Writes a run of one value, and returns the offset after it. */
  static int repeat(int value, int count, int width, byte[] out, int offset) {
    if (count == 0) {
      return offset;
    }
    int at = varint((long) count << 1, out, offset);
    putInt(out, at, value);
    return at + (width + 7) / 8;
  }

  /** Whether the rest of a buffer is just what {@link #repeat} writes. */
  static boolean repeats(ByteBuffer runs, int value, int count, int width) {
    byte[] run = new byte[2 * SLACK];
    return runs.equals(ByteBuffer.wrap(run, 0, repeat(value, count, width, run, 0)));
  }

  private static int packedRun(int[] values, int from, int to, int width, byte[] out, int offset) {
    if (from == to) {
      return offset;
    }
    int groups = (to - from + GROUP - 1) / GROUP;
    int start = varint((long) groups << 1 | 1, out, offset);
    int end = start + groups * width;
    Arrays.fill(out, pack(values, from, to, width, out, start), end, (byte) 0);
    return end;
  }

  /** Returns the offset after the last byte written. */
  static int pack(int[] values, int from, int to, int width, byte[] out, int offset) {
    int at = offset;
    long pending = 0;
    int bits = 0;
    for (int i = from; i < to; i++) {
      pending |= (long) values[i] << bits;
      bits += width;
      if (bits >= Integer.SIZE) {
        putInt(out, at, (int) pending);
        at += Integer.BYTES;
        pending >>>= Integer.SIZE;
        bits -= Integer.SIZE;
      }
    }
    putInt(out, at, (int) pending);
    return at + (bits + 7) / 8;
  }

  /** Writes an unsigned number seven bits at a time, and returns the offset after it. */
  static int varint(long value, byte[] out, int offset) {
    int at = offset;
    long rest = value;
    for (; rest >>> 7 != 0; rest >>>= 7) {
      out[at++] = (byte) (rest | 0x80);
    }
    out[at] = (byte) rest;
    return at + 1;
  }
}
