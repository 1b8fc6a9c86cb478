package dev.winnow.druid.format;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.InvalidInputException;
import dev.winnow.druid.segment.ColumnFormat;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.druid.segment.column.TypeSignature;
import org.apache.druid.segment.column.ValueType;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VariantType;
import org.jspecify.annotations.Nullable;

/** Druid's types as Spark's, and back. */
public final class ColumnTypes {
  private ColumnTypes() {}

  /**
   * The narrowest type that holds a column of several segments. Those in which it is empty count
   * only if it is empty in all.
   */
  public static DataType of(List<ColumnFormat> shapes) {
    return shapes.stream()
        .filter(shape -> !shape.is(ColumnFormat.Trait.EMPTY))
        .map(ColumnTypes::of)
        .reduce(ColumnTypes::widen)
        .orElseGet(() -> of(shapes.get(0)));
  }

  private static DataType of(ColumnFormat shape) {
    if (shape.is(ColumnFormat.Trait.MIXED)) {
      return DataTypes.VariantType;
    }
    return shape.is(ColumnFormat.Trait.MULTI_VALUE)
        ? DataTypes.createArrayType(DataTypes.StringType)
        : of(shape.columnType());
  }

  private static DataType of(TypeSignature<ValueType> type) {
    return switch (type.getType()) {
      case STRING -> DataTypes.StringType;
      case LONG -> DataTypes.LongType;
      case FLOAT -> DataTypes.FloatType;
      case DOUBLE -> DataTypes.DoubleType;
      case ARRAY -> DataTypes.createArrayType(of(requireNonNull(type.getElementType())));
      case COMPLEX ->
          type.asTypeString().equals(ColumnFormat.JSON)
              ? DataTypes.VariantType
              : DataTypes.BinaryType;
    };
  }

  private static DataType widen(DataType left, DataType right) {
    if (left.equals(right)) {
      return left;
    }
    if (Stream.of(left, right)
        .anyMatch(type -> type instanceof VariantType || type instanceof BinaryType)) {
      return DataTypes.VariantType;
    }
    if (left instanceof ArrayType || right instanceof ArrayType) {
      return DataTypes.createArrayType(widen(element(left), element(right)));
    }
    return left instanceof NumericType && right instanceof NumericType
        ? DataTypes.DoubleType
        : DataTypes.StringType;
  }

  private static DataType element(DataType type) {
    return type instanceof ArrayType array ? array.elementType() : type;
  }

  /**
   * How new rows store a column: as the newest segment does whose type is the column's, or else as
   * Druid would.
   */
  static ColumnFormat shapeFor(StructField field, List<ColumnFormat> known) {
    return known.stream()
        .filter(shape -> !shape.is(ColumnFormat.Trait.EMPTY) && of(shape).equals(field.dataType()))
        .findFirst()
        .orElseGet(
            () -> {
              DataType type = field.dataType();
              String scalar = scalar(element(type));
              if (field.name().matches("(?s).*[,\\r\\n].*|__time|index\\.drd|metadata\\.drd")
                  || !isStorable(type)) {
                throw new InvalidInputException(
                    "Cannot store the column '" + field.name() + "' in Druid",
                    isStorable(type)
                        ? "its name is reserved, or holds a comma or a line break"
                        : "Druid has no type for " + type.sql(),
                    "Rename it, or cast it to a string, a number or an array of them");
              }
              if (scalar == null) {
                return new ColumnFormat(
                    field.name(), ColumnFormat.Kind.AUTO, ColumnFormat.JSON, Set.of());
              }
              return type instanceof ArrayType
                  ? new ColumnFormat(
                      field.name(),
                      ColumnFormat.Kind.AUTO,
                      "ARRAY<" + scalar.replace("FLOAT", "DOUBLE") + ">",
                      Set.of(ColumnFormat.Trait.CAST))
                  : new ColumnFormat(
                      field.name(),
                      ColumnFormat.Kind.PLAIN,
                      scalar,
                      known.stream().anyMatch(shape -> shape.is(ColumnFormat.Trait.METRIC))
                              && !scalar.equals("STRING")
                          ? Set.of(ColumnFormat.Trait.METRIC)
                          : Set.of());
            });
  }

  private static @Nullable String scalar(DataType type) {
    if (type instanceof IntegralType || type instanceof BooleanType) {
      return "LONG";
    }
    return type instanceof StringType
        ? "STRING"
        : type instanceof FloatType ? "FLOAT" : type instanceof DoubleType ? "DOUBLE" : null;
  }

  private static boolean isStorable(DataType type) {
    if (type instanceof StructType struct) {
      return Stream.of(struct.fields()).allMatch(field -> isStorable(field.dataType()));
    }
    if (type instanceof MapType map) {
      return map.keyType() instanceof StringType && isStorable(map.valueType());
    }
    return type instanceof ArrayType array
        ? isStorable(array.elementType())
        : type instanceof VariantType || scalar(type) != null;
  }
}
