package dev.winnow.spark.people;

import java.util.Arrays;
import java.util.function.Predicate;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VariantType;
import org.jspecify.annotations.Nullable;

/** Reads Spark's internal rows and arrays, which may be views of a batch of columns. */
public final class InternalValues {
  private InternalValues() {}

  public static @Nullable Object get(SpecializedGetters values, int index, DataType type) {
    if (values.isNullAt(index)) {
      return null;
    }
    if (type instanceof StringType) {
      return values.getUTF8String(index);
    }
    return type instanceof VariantType ? values.getVariant(index) : values.get(index, type);
  }

  /** A shallow copy of a row, with another value in one field. */
  static InternalRow with(InternalRow row, StructType schema, int index, @Nullable Object value) {
    StructField[] fields = schema.fields();
    Object[] values = new Object[fields.length];
    Arrays.setAll(values, i -> i == index ? value : get(row, i, fields[i].dataType()));
    return new GenericInternalRow(values);
  }

  /** A hash of some of a row's fields, to which neither a null nor their order adds anything. */
  public static long hash(InternalRow row, StructType schema, Predicate<String> isCounted) {
    long sum = 0;
    for (int i = 0; i < schema.size(); i++) {
      StructField field = schema.apply(i);
      if (isCounted.test(field.name())) {
        sum +=
            hash(get(row, i, field.dataType()), field.dataType())
                * (2L * field.name().hashCode() + 1);
      }
    }
    return sum;
  }

  private static long hash(@Nullable Object value, DataType type) {
    long sum;
    if (value == null) {
      return 0;
    } else if (type instanceof StructType struct) {
      sum = hash((InternalRow) value, struct, name -> true);
    } else if (type instanceof ArrayType array) {
      sum = hashAll((ArrayData) value, array.elementType());
    } else if (type instanceof MapType map) {
      sum =
          31 * hashAll(((MapData) value).keyArray(), map.keyType())
              + hashAll(((MapData) value).valueArray(), map.valueType());
    } else {
      sum = 1L + (value instanceof byte[] bytes ? Arrays.hashCode(bytes) : value.hashCode());
    }
    return sum == 0 ? 0 : XXH64.hashLong(sum, 0);
  }

  private static long hashAll(ArrayData elements, DataType type) {
    long hash = 1;
    for (int i = 0; i < elements.numElements(); i++) {
      hash = 31 * hash + hash(get(elements, i, type), type);
    }
    return hash;
  }
}
