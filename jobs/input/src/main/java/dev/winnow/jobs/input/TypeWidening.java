package dev.winnow.jobs.input;

import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.TimeColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VariantType;

/** Finds a type that holds the values of two others, for sources whose schemas differ. */
public final class TypeWidening {
  private static final List<DataType> WHOLE =
      List.of(DataTypes.ByteType, DataTypes.ShortType, DataTypes.IntegerType, DataTypes.LongType);

  private TypeWidening() {}

  /** A schema for the rows of two others. {@code both} names them in an error. */
  public static StructType widen(String both, StructType left, StructType right) {
    try {
      return ((StructType) widen(left, right, List.of())).asNullable();
    } catch (BadRecordException e) {
      throw e.at(both);
    }
  }

  /** Refuses a type of values that a table's column cannot hold without loss. */
  public static void requireFit(String column, DataType values, DataType table) {
    try {
      requireFit(values, table, List.of(column));
    } catch (BadRecordException e) {
      throw e.at("the new rows");
    }
  }

  /**
   * A long beside a double gives a double only at the top level, where its values can be checked.
   */
  static DataType widen(DataType left, DataType right, List<String> path) {
    if (left instanceof NullType || right instanceof NullType) {
      return left instanceof NullType ? right : left;
    }
    if (left instanceof StructType first && right instanceof StructType second) {
      List<StructField> fields = new ArrayList<>();
      for (StructField field : first.fields()) {
        DataType other =
            Columns.find(second, field.name())
                .map(StructField::dataType)
                .orElse(DataTypes.NullType);
        DataType wide = widen(field.dataType(), other, below(path, field.name()));
        fields.add(DataTypes.createStructField(field.name(), wide, true));
      }
      for (StructField field : second.fields()) {
        if (Columns.find(first, field.name()).isEmpty()) {
          fields.add(DataTypes.createStructField(field.name(), field.dataType(), true));
        }
      }
      return DataTypes.createStructType(fields);
    }
    if (left instanceof ArrayType first && right instanceof ArrayType second) {
      return DataTypes.createArrayType(
          widen(first.elementType(), second.elementType(), below(path, "element")));
    }
    if (left instanceof MapType first && right instanceof MapType second) {
      return DataTypes.createMapType(
          widen(first.keyType(), second.keyType(), below(path, "key")),
          widen(first.valueType(), second.valueType(), below(path, "value")));
    }
    return left.equals(right) ? left : widenScalars(left, right, path);
  }

  private static DataType widenScalars(DataType left, DataType right, List<String> path) {
    List<DataType> both = List.of(left, right);
    if (WHOLE.containsAll(both)) {
      return WHOLE.get(Math.max(WHOLE.indexOf(left), WHOLE.indexOf(right)));
    }
    if (both.stream().allMatch(type -> type instanceof DecimalType || WHOLE.contains(type))) {
      DecimalType first = decimal(left);
      DecimalType second = decimal(right);
      int scale = Math.max(first.scale(), second.scale());
      int precision =
          Math.max(first.precision() - first.scale(), second.precision() - second.scale()) + scale;
      return precision <= DecimalType.MAX_PRECISION()
          ? DataTypes.createDecimalType(precision, scale)
          : DataTypes.StringType;
    }
    if (both.stream().allMatch(type -> type instanceof NumericType)
        && both.stream().noneMatch(DecimalType.class::isInstance)
        && (path.size() == 1 || !both.contains(DataTypes.LongType))) {
      return DataTypes.DoubleType;
    }
    if (both.stream().allMatch(TimeColumn::accepts)) {
      return both.contains(DataTypes.TimestampType)
          ? DataTypes.TimestampType
          : DataTypes.TimestampNTZType;
    }
    if (hasText(left) && hasText(right)) {
      return DataTypes.StringType;
    }
    throw new BadRecordException(
        "'%s' is %s in one place and %s in another"
            .formatted(String.join(".", path), left.sql(), right.sql()),
        "Load those files apart");
  }

  private static boolean hasText(DataType type) {
    return type instanceof AtomicType
        && !(type instanceof BinaryType || type instanceof VariantType);
  }

  private static DecimalType decimal(DataType type) {
    return type instanceof DecimalType decimal
        ? decimal
        : DataTypes.createDecimalType(type instanceof LongType ? 19 : 10, 0);
  }

  static void requireFit(DataType file, DataType table, List<String> path) {
    if (file instanceof StructType from && table instanceof StructType to) {
      for (StructField field : from.fields()) {
        List<String> inner = below(path, field.name());
        Optional<StructField> target = Columns.find(to, field.name());
        if (target.isEmpty()) {
          throw new BadRecordException(
              "the table has no column '" + String.join(".", inner) + "'",
              "Add it with ALTER TABLE ... ADD COLUMN");
        }
        requireFit(field.dataType(), target.get().dataType(), inner);
      }
    } else if (file instanceof ArrayType from && table instanceof ArrayType to) {
      requireFit(from.elementType(), to.elementType(), below(path, "element"));
    } else if (file instanceof MapType from && table instanceof MapType to) {
      requireFit(from.keyType(), to.keyType(), below(path, "key"));
      requireFit(from.valueType(), to.valueType(), below(path, "value"));
    } else if (!WHOLE.containsAll(List.of(file, table))
        && !widen(table, file, path).equals(table)) {
      // A narrower whole number passes, because the cast fails on a value that overflows it.
      throw new BadRecordException(
          "its %s does not fit the column '%s', which is %s"
              .formatted(file.sql(), String.join(".", path), table.sql()),
          "Cast it in INSERT INTO ... SELECT, or load into a table whose column can hold it");
    }
  }

  /** The schema with another type for some of its columns. */
  static StructType retype(StructType schema, Predicate<StructField> which, DataType type) {
    UnaryOperator<StructField> retyped =
        field -> which.test(field) ? DataTypes.createStructField(field.name(), type, true) : field;
    return DataTypes.createStructType(Stream.of(schema.fields()).map(retyped).toList());
  }

  private static List<String> below(List<String> path, String name) {
    return Stream.concat(path.stream(), Stream.of(name)).toList();
  }
}
