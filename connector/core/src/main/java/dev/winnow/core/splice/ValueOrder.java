package dev.winnow.core.splice;

import static dev.winnow.core.splice.RleBitPacking.firstBytes;
import static dev.winnow.core.splice.RleBitPacking.intAt;
import static dev.winnow.core.splice.RleBitPacking.longAt;

import java.util.Arrays;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.BsonLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.DecimalLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.EnumLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.Float16LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.JsonLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.StringLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.UUIDLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.jspecify.annotations.Nullable;

/** The order that Parquet defines for a type's bounds, on values in their plain encoding. */
enum ValueOrder {
  BOOLEAN,
  INT32,
  INT64,
  UINT32,
  UINT64,
  FLOAT16,
  FLOAT,
  DOUBLE,
  /** Unsigned bytes, from the left. */
  BYTES,
  /** Two's complement, big-endian, of any length. */
  DECIMAL,
  /** As for INT96, intervals and geometries, which get no bounds. */
  NONE;

  /** parquet-java leaves out longer statistics too. */
  private static final int MOST_BOUND_BYTES = 2048;

  private static final int FLOAT16_INFINITY = 0x7c00;

  static ValueOrder of(PrimitiveType type) {
    LogicalTypeAnnotation logical = type.getLogicalTypeAnnotation();
    boolean isUnsigned = logical instanceof IntLogicalTypeAnnotation integer && !integer.isSigned();
    return switch (type.getPrimitiveTypeName()) {
      case BOOLEAN -> BOOLEAN;
      case INT32 -> isUnsigned ? UINT32 : INT32;
      case INT64 -> isUnsigned ? UINT64 : INT64;
      case FLOAT -> FLOAT;
      case DOUBLE -> DOUBLE;
      case INT96 -> NONE;
      case BINARY, FIXED_LEN_BYTE_ARRAY -> ofBytes(logical);
    };
  }

  private static ValueOrder ofBytes(@Nullable LogicalTypeAnnotation logical) {
    if (logical instanceof DecimalLogicalTypeAnnotation) {
      return DECIMAL;
    }
    if (logical instanceof Float16LogicalTypeAnnotation) {
      return FLOAT16;
    }
    boolean isLexical =
        logical == null
            || logical instanceof StringLogicalTypeAnnotation
            || logical instanceof EnumLogicalTypeAnnotation
            || logical instanceof JsonLogicalTypeAnnotation
            || logical instanceof BsonLogicalTypeAnnotation
            || logical instanceof UUIDLogicalTypeAnnotation;
    return isLexical ? BYTES : NONE;
  }

  /** Whether it is the order of the statistics that Parquet had before it had column orders. */
  boolean isSigned() {
    return this == BOOLEAN || this == INT32 || this == INT64 || this == FLOAT || this == DOUBLE;
  }

  int compare(byte[] left, byte[] right) {
    byte[] both = Arrays.copyOf(left, left.length + right.length + RleBitPacking.SLACK);
    System.arraycopy(right, 0, both, left.length, right.length);
    return compare(both, 0, left.length, left.length, right.length);
  }

  /** NaN is the greatest. The array needs {@link RleBitPacking#SLACK}. */
  int compare(byte[] bytes, int left, int leftLength, int right, int rightLength) {
    // The common two come first, in a method that is small enough to be inlined.
    if (this == BYTES) {
      return RleBitPacking.compare(bytes, left, leftLength, bytes, right, rightLength);
    }
    if (this == INT64) {
      return Long.compare(longAt(bytes, left), longAt(bytes, right));
    }
    return this == DECIMAL
        ? compareDecimals(bytes, left, leftLength, right, rightLength)
        : Long.compare(rank(bytes, left), rank(bytes, right));
  }

  /** A number that never falls as values rise, so only values with the same one need comparing. */
  long key(byte[] bytes, int at, int length) {
    if (this == BYTES) {
      long start = longAt(bytes, at);
      long own = length < Long.BYTES ? firstBytes(start, length) : start;
      return Long.reverseBytes(own) ^ Long.MIN_VALUE;
    }
    if (this == INT64) {
      return longAt(bytes, at);
    }
    return this == DECIMAL ? 0 : rank(bytes, at);
  }

  /** A signed number that sorts as a value of a fixed width does. */
  private long rank(byte[] bytes, int at) {
    return switch (this) {
      case BOOLEAN -> bytes[at];
      case INT32 -> intAt(bytes, at);
      case UINT32 -> Integer.toUnsignedLong(intAt(bytes, at));
      case UINT64 -> longAt(bytes, at) ^ Long.MIN_VALUE;
      case FLOAT16 -> rankOfFloat((short) intAt(bytes, at), Short.MAX_VALUE, FLOAT16_INFINITY);
      case FLOAT ->
          rankOfFloat(
              intAt(bytes, at), Integer.MAX_VALUE, Float.floatToIntBits(Float.POSITIVE_INFINITY));
      case DOUBLE ->
          rankOfFloat(
              longAt(bytes, at), Long.MAX_VALUE, Double.doubleToLongBits(Double.POSITIVE_INFINITY));
      case INT64, BYTES, DECIMAL, NONE -> throw new IllegalStateException(this + " has no rank");
    };
  }

  /** Negative zero is -1, just below zero. */
  private static long rankOfFloat(long bits, long magnitudeMask, long infinity) {
    long magnitude = bits & magnitudeMask;
    if (magnitude > infinity) {
      return Long.MAX_VALUE;
    }
    return bits < 0 ? ~magnitude : magnitude;
  }

  private static int compareDecimals(
      byte[] bytes, int left, int leftLength, int right, int rightLength) {
    int leftSign = leftLength == 0 ? 0 : bytes[left] >> 7;
    int rightSign = rightLength == 0 ? 0 : bytes[right] >> 7;
    int difference = leftSign - rightSign;
    for (int back = Math.max(leftLength, rightLength); back > 0 && difference == 0; back--) {
      int a = back > leftLength ? leftSign : bytes[left + leftLength - back];
      int b = back > rightLength ? rightSign : bytes[right + rightLength - back];
      difference = (a & 0xff) - (b & 0xff);
    }
    return difference;
  }

  /**
   * The bounds to store for a least and a greatest value. There are none beside a NaN, which
   * engines sort differently, and a zero is widened to take in both of its signs.
   */
  Bounds.@Nullable Range range(byte[] min, byte[] max, boolean isExact) {
    if (this == NONE || Math.max(min.length, max.length) > MOST_BOUND_BYTES) {
      return null;
    }
    if (this != FLOAT16 && this != FLOAT && this != DOUBLE) {
      return new Bounds.Range(min, max, isExact);
    }
    long low = rank(Arrays.copyOf(min, Long.BYTES), 0);
    long high = rank(Arrays.copyOf(max, Long.BYTES), 0);
    if (low == Long.MAX_VALUE || high == Long.MAX_VALUE) {
      return null;
    }
    return new Bounds.Range(
        low == 0 ? negated(min) : min, high == -1 ? negated(max) : max, isExact);
  }

  static byte[] negated(byte[] number) {
    byte[] negated = number.clone();
    negated[number.length - 1] ^= Byte.MIN_VALUE;
    return negated;
  }
}
