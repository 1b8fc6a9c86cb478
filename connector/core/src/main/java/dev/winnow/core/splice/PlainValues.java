package dev.winnow.core.splice;

import static dev.winnow.core.splice.RleBitPacking.intAt;

import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.parquet.column.values.bloomfilter.HashFunction;
import org.apache.parquet.column.values.bloomfilter.XxHash;
import org.apache.parquet.internal.column.columnindex.BinaryTruncator;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/**
 * Plain-encoded values, addressed by their position. A dictionary is one such table and a plain
 * page is another, so a page of either kind is just a list of positions.
 */
final class PlainValues {
  private static final HashFunction HASH = new XxHash();
  private static final int DISTINCT_FILLERS = 1 << 21;

  private final PrimitiveTypeName type;
  private final byte[] bytes;
  private final int[] starts;

  private final int size;

  PlainValues(PrimitiveTypeName type, byte[] bytes, int[] starts, int size) {
    this.size = size;
    this.type = type;
    this.bytes = bytes;
    this.starts = starts;
  }

  /** False at position 0 and true at 1. */
  static PlainValues booleans() {
    byte[] bytes = Arrays.copyOf(new byte[] {0, 1}, 2 + RleBitPacking.SLACK);
    return new PlainValues(PrimitiveTypeName.BOOLEAN, bytes, new int[] {0, 1, 2}, 2);
  }

  /** The bytes that each value of a type takes here, or 0 if they vary. */
  static int widthOf(PrimitiveType type) {
    return switch (type.getPrimitiveTypeName()) {
      case BOOLEAN -> 1;
      case INT32, FLOAT -> Integer.BYTES;
      case INT64, DOUBLE -> Long.BYTES;
      case INT96 -> Long.BYTES + Integer.BYTES;
      case FIXED_LEN_BYTE_ARRAY -> type.getTypeLength();
      case BINARY -> 0;
    };
  }

  /** Finds some values, which are not booleans, between two offsets. */
  static PlainValues read(PrimitiveType type, byte[] bytes, int offset, int end, int count) {
    int width = widthOf(type);
    Damage.require(
        (long) count * (width > 0 ? width : Integer.BYTES) <= end - offset, "values are missing");
    int[] starts = new int[count + 1];
    starts[0] = offset;
    for (int i = 0, at = offset; i < count; i++) {
      if (width == 0) {
        int length = intAt(bytes, at);
        at += Integer.BYTES;
        Damage.require(length >= 0 && length <= end - at, "a value is too long");
        at += length;
      }
      at += width;
      starts[i + 1] = at;
    }
    return new PlainValues(type.getPrimitiveTypeName(), bytes, starts, count);
  }

  int size() {
    return size;
  }

  int length(int position) {
    return starts[position + 1] - starts[position];
  }

  /** Every position, from the first to the last. */
  int[] inOrder() {
    int[] positions = new int[size];
    for (int i = 0; i < size; i++) {
      positions[i] = i;
    }
    return positions;
  }

  /** Whether the value at each position is also in {@code wanted}. */
  boolean[] among(ValueBuffer wanted) {
    boolean[] found = new boolean[size];
    for (int position = 0; position < size; position++) {
      found[position] = positionIn(wanted, position) >= 0;
    }
    return found;
  }

  /** Where a dictionary has the value at a position; negative if nowhere. */
  int positionIn(ValueBuffer dictionary, int position) {
    return dictionary.positionOf(bytes, starts[position], length(position));
  }

  /** For a table that starts at the start of its array. */
  StoredPage asDictionaryPage(PageCodec codec) {
    return StoredPage.ofDictionary(bytes, encodedBytes(), size, codec);
  }

  int encodedBytes() {
    return starts[size()] - starts[0];
  }

  /** Copies the values from one position up to another, and returns the offset after them. */
  int copy(int from, int to, byte[] out, int offset) {
    int length = starts[to] - starts[from];
    System.arraycopy(bytes, starts[from], out, offset, length);
    return offset + length;
  }

  /**
   * A dictionary page of this table with every unused value overwritten, and no position moved.
   * Numbers become zero. A string becomes a NUL and its position: Arrow's reader needs the strings
   * of a dictionary to differ, and a copy of a surviving value would outlive that value's own
   * removal.
   */
  StoredPage withFillers(boolean[] used, PageCodec codec) {
    // A filler is at most four bytes longer than the empty string.
    byte[] out = codec.input(Math.addExact(encodedBytes(), Integer.BYTES * size));
    int at = 0;
    int kept = 0;
    for (int i = 0; i < size; i++) {
      if (!used[i]) {
        at = copy(kept, i, out, at);
        kept = i + 1;
        byte[] filler = type == PrimitiveTypeName.BINARY ? filler(i) : new byte[length(i)];
        System.arraycopy(filler, 0, out, at, filler.length);
        at += filler.length;
      }
    }
    return StoredPage.ofDictionary(out, copy(kept, size, out, at), size, codec);
  }

  private static byte[] filler(int id) {
    return new byte[] {
      4, 0, 0, 0, 0, (byte) (id >> 14 & 0x7f), (byte) (id >> 7 & 0x7f), (byte) (id & 0x7f)
    };
  }

  /** Whether the filler of any string would differ from all the other strings. */
  boolean hasRoomForFillers() {
    for (int i = 0; i < size; i++) {
      boolean looksLikeOne = length(i) == Long.BYTES && bytes[start(i)] == 0;
      if (looksLikeOne
          && !Arrays.equals(bytes, starts[i], starts[i + 1], filler(i), 0, Long.BYTES)) {
        return false;
      }
    }
    return size <= DISTINCT_FILLERS;
  }

  /** A table of some of the values, in their order. */
  PlainValues only(boolean[] used) {
    int[] positions = IntStream.range(0, size).filter(i -> used[i]).toArray();
    return at(positions, positions.length);
  }

  /** A table of the values at some positions, which may repeat. */
  PlainValues at(int[] positions, int count) {
    int[] newStarts = new int[count + 1];
    for (int i = 0; i < count; i++) {
      newStarts[i + 1] = Math.addExact(newStarts[i], length(positions[i]));
    }
    byte[] copies = new byte[newStarts[count] + RleBitPacking.SLACK];
    for (int i = 0; i < count; i++) {
      copy(positions[i], positions[i] + 1, copies, newStarts[i]);
    }
    return new PlainValues(type, copies, newStarts, count);
  }

  /** Where a value's own bytes start, after a string's length. */
  private int start(int position) {
    return starts[position] + (type == PrimitiveTypeName.BINARY ? Integer.BYTES : 0);
  }

  int valueLength(int position) {
    return starts[position + 1] - start(position);
  }

  boolean isEqual(int position, byte[] value) {
    // Most values that differ do so in their last byte, which spares the JDK's slower start.
    return valueLength(position) == value.length
        && (value.length == 0 || bytes[starts[position + 1] - 1] == value[value.length - 1])
        && Arrays.equals(bytes, start(position), starts[position + 1], value, 0, value.length);
  }

  long longAt(int position) {
    return RleBitPacking.longAt(bytes, starts[position]);
  }

  Binary binary(int position) {
    return Binary.fromConstantByteArray(bytes, start(position), valueLength(position));
  }

  private int compare(ValueOrder order, int left, int right) {
    return order.compare(bytes, start(left), valueLength(left), start(right), valueLength(right));
  }

  private long key(ValueOrder order, int position) {
    return order.key(bytes, start(position), valueLength(position));
  }

  /** The bounds of the values at some positions, if they have any. */
  Bounds.@Nullable Range range(ChunkFormat format, int[] positions, int count) {
    ValueOrder order = format.order();
    if (order == ValueOrder.NONE) {
      return null;
    }
    int min = positions[0];
    int max = min;
    long minKey = key(order, min);
    long maxKey = minKey;
    // Most pages of a small dictionary have each value many times.
    boolean[] seen = new boolean[size < count ? size : 0];
    for (int i = 1; i < count; i++) {
      int position = positions[i];
      if (position < seen.length) {
        if (seen[position]) {
          continue;
        }
        seen[position] = true;
      }
      long key = key(order, position);
      if (key >= maxKey && compare(order, position, max) > 0) {
        max = position;
        maxKey = key;
      } else if (key <= minKey && compare(order, position, min) < 0) {
        min = position;
        minKey = key;
      }
    }
    if (type != PrimitiveTypeName.BINARY
        || Math.max(valueLength(min), valueLength(max)) <= SegmentEncoding.BOUND_BYTES) {
      return order.range(binary(min).getBytes(), binary(max).getBytes(), true);
    }
    // It keeps text valid UTF-8, rounds a maximum up, and leaves decimals whole.
    BinaryTruncator truncator = BinaryTruncator.getTruncator(format.type());
    return order.range(
        truncator.truncateMin(binary(min), SegmentEncoding.BOUND_BYTES).getBytes(),
        truncator.truncateMax(binary(max), SegmentEncoding.BOUND_BYTES).getBytes(),
        false);
  }

  /** The position of each of these booleans among {@link #booleans}. */
  int[] asBits() {
    int[] bits = new int[size];
    for (int i = 0; i < size; i++) {
      bits[i] = bytes[starts[i]];
    }
    return bits;
  }

  /** Puts each value into a dictionary, and returns their positions there. */
  int[] internInto(ValueBuffer dictionary) {
    int[] positions = new int[size];

    for (int i = 0; i < size; i++) {
      positions[i] = ValueBuffer.hash(bytes, starts[i], length(i));
    }
    for (int i = 0; i < size; i++) {
      if (i % ValueBuffer.BATCH == 0) {
        dictionary.warm(positions, i, Math.min(size, i + ValueBuffer.BATCH));
      }
      positions[i] = dictionary.intern(bytes, starts[i], length(i), positions[i]);
    }
    return positions;
  }

  /** A Bloom filter hashes the plain bytes of a value, whatever its type. */
  long bloomHash(int position) {
    return HASH.hashByteBuffer(binary(position).toByteBuffer());
  }
}
