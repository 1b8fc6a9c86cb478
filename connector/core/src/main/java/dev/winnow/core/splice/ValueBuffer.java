package dev.winnow.core.splice;

import static dev.winnow.core.splice.RleBitPacking.firstBytes;
import static dev.winnow.core.splice.RleBitPacking.longAt;

import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.Arrays;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/** A growing table of plain-encoded values. As a dictionary it holds each of them once. */
final class ValueBuffer {
  static final int BATCH = 64;
  private static final long MIX = 0x9e3779b97f4a7c15L;

  /** Random, so that no input can be made to collide. The file does not depend on it. */
  private static final long SEED = new SecureRandom().nextLong();

  private final PrimitiveTypeName type;
  private final int width;
  private byte[] bytes = new byte[64];
  private int[] starts = new int[16];
  private final int[] ahead = new int[BATCH];
  private int size;

  /** Open addressing; each slot has a hash above a position plus one. */
  private long[] slots = new long[16];

  ValueBuffer(PrimitiveType type) {
    this.type = type.getPrimitiveTypeName();
    this.width = PlainValues.widthOf(type);
  }

  int size() {
    return size;
  }

  int bytes() {
    return starts[size];
  }

  /** Valid until the buffer next changes. */
  PlainValues values() {
    return new PlainValues(type, bytes, starts, size);
  }

  void add(long bits) {
    RleBitPacking.putLong(room(Long.BYTES), bytes(), bits);
    take(width);
  }

  /** Adds the rest of a buffer, and leaves its position as it is. */
  void add(ByteBuffer value) {
    int length = value.remaining();
    if (width > 0 && length != width) {
      throw new IllegalArgumentException("A value of " + length + " bytes is not a " + type);
    }
    int prefix = type == PrimitiveTypeName.BINARY ? Integer.BYTES : 0;
    RleBitPacking.putInt(room(Integer.BYTES + length), bytes(), length);
    value.get(value.position(), bytes, bytes() + prefix, length);
    take(prefix + length);
  }

  private byte[] room(int length) {
    long needed = (long) bytes() + length + RleBitPacking.SLACK;
    if (needed > bytes.length) {
      long doubled = Math.min(2L * bytes.length, Integer.MAX_VALUE - 8);
      bytes = Arrays.copyOf(bytes, Math.toIntExact(Math.max(needed, doubled)));
    }
    return bytes;
  }

  private void take(int length) {
    if (size + 2 > starts.length) {
      starts = Arrays.copyOf(starts, 2 * starts.length);
    }
    starts[size + 1] = starts[size] + length;
    size++;
  }

  /** Returns the position of a plain-encoded value, and adds it only if it is new. */
  int intern(byte[] source, int offset, int length, int hash) {
    int slot = slotOf(source, offset, length, hash);
    if (slots[slot] != 0) {
      return (int) slots[slot] - 1;
    }
    slots[slot] = (long) hash << 32 | (size + 1);
    if (2 * size >= slots.length) {
      rehash();
    }
    System.arraycopy(source, offset, room(length), bytes(), length);
    take(length);
    return size - 1;
  }

  /**
   * Of an interned, plain-encoded value, or negative. Its array needs {@link RleBitPacking#SLACK}.
   */
  int positionOf(byte[] source, int offset, int length) {
    return (int) slots[slotOf(source, offset, length, hash(source, offset, length))] - 1;
  }

  private int slotOf(byte[] source, int offset, int length, int hash) {
    int mask = slots.length - 1;
    for (int slot = hash & mask; ; slot = (slot + 1) & mask) {
      long entry = slots[slot];
      int position = (int) entry - 1;
      if (entry == 0 || ((int) (entry >>> 32) == hash && isAt(position, source, offset, length))) {
        return slot;
      }
    }
  }

  /** Without a branch on the bytes, which are nearly always equal. */
  private boolean isAt(int position, byte[] source, int offset, int length) {
    int start = starts[position];
    if (starts[position + 1] - start != length) {
      return false;
    }
    long difference = 0;
    int at = 0;
    for (; at + Long.BYTES <= length; at += Long.BYTES) {
      difference |= longAt(bytes, start + at) ^ longAt(source, offset + at);
    }
    long tail = longAt(bytes, start + at) ^ longAt(source, offset + at);
    return (difference | firstBytes(tail, length - at)) == 0;
  }

  /** Prefetches the slots and values for some hashes, in short loops so that misses overlap. */
  void warm(int[] hashes, int from, int to) {
    int mask = slots.length - 1;
    for (int i = from; i < to; i++) {
      ahead[i - from] = Math.max(0, (int) slots[hashes[i] & mask] - 1);
    }
    for (int i = 0; i < to - from; i++) {
      ahead[i] = starts[ahead[i]];
    }
    for (int i = 0; i < to - from; i++) {
      ahead[i] = bytes[ahead[i]];
    }
  }

  private void rehash() {
    long[] old = slots;
    slots = new long[2 * old.length];
    int mask = slots.length - 1;
    for (long entry : old) {
      if (entry != 0) {
        int slot = (int) (entry >>> 32) & mask;
        while (slots[slot] != 0) {
          slot = (slot + 1) & mask;
        }
        slots[slot] = entry;
      }
    }
  }

  static int hash(byte[] source, int offset, int length) {
    long hash = SEED + length;
    int at = offset;
    for (; at + Long.BYTES <= offset + length; at += Long.BYTES) {
      hash = (hash ^ (hash >>> 29) ^ longAt(source, at)) * MIX;
    }
    long rest = firstBytes(longAt(source, at), offset + length - at);
    hash = (hash ^ (hash >>> 29) ^ rest) * MIX;
    return (int) (((hash ^ (hash >>> 32)) * MIX) >>> 32);
  }

  /** Empties a buffer in which nothing was interned. */
  void clear() {
    size = 0;
  }
}
