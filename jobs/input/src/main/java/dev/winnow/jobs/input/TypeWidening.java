package dev.winnow.jobs.input;

import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.TimeColumn;
import java.util.ArrayList;
import java.util.List;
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

  /** The columns that hold the rows of two schemas, which an error calls by some name. */
  public static StructType widen(String both, StructType left, StructType right) {
    try {
      return ((StructType) widen(left, right, List.of())).asNullable();
    } catch (BadRecordException e) {
      throw e.at(both);
    }
  }

  /** Refuses values of one type for a column of another, if it would lose something of them. */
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
        fields.add(
            DataTypes.createStructField(
                field.name(), widen(field.dataType(), other, below(path, field)), true));
      }
      Stream.of(second.fields())
          .filter(field -> Columns.find(first, field.name()).isEmpty())
          .forEach(
              field ->
                  fields.add(DataTypes.createStructField(field.name(), field.dataType(), true)));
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
    if (both.stream()
            .allMatch(type -> type instanceof NumericType && !(type instanceof DecimalType))
        && (path.size() == 1 || !both.contains(DataTypes.LongType))) {
      return DataTypes.DoubleType;
    }
    if (both.stream().allMatch(TimeColumn::accepts)) {
      return both.contains(DataTypes.TimestampType)
          ? DataTypes.TimestampType
          : DataTypes.TimestampNTZType;
    }
    if (both.stream()
        .allMatch(
            type ->
                type instanceof AtomicType
                    && !(type instanceof BinaryType)
                    && !(type instanceof VariantType))) {
      return DataTypes.StringType;
    }
    throw new BadRecordException(
        "'"
            + String.join(".", path)
            + "' is "
            + left.sql()
            + " in one place and "
            + right.sql()
            + " in another",
        "Load those files apart");
  }

  private static DecimalType decimal(DataType type) {
    return type instanceof DecimalType decimal
        ? decimal
        : DataTypes.createDecimalType(type instanceof LongType ? 19 : 10, 0);
  }

  /** Refuses a file's type if a table's column would lose something of it. */
  static void requireFit(DataType file, DataType table, List<String> path) {
    if (file instanceof StructType from && table instanceof StructType to) {
      for (StructField field : from.fields()) {
        List<String> inner = below(path, field);
        StructField target =
            Columns.find(to, field.name())
                .orElseThrow(
                    () ->
                        new BadRecordException(
                            "the table has no column '" + String.join(".", inner) + "'",
                            "Add it with ALTER TABLE ... ADD COLUMN"));
        requireFit(field.dataType(), target.dataType(), inner);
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
          "its "
              + file.sql()
              + " does not fit the column '"
              + String.join(".", path)
              + "', which is "
              + table.sql(),
          "Cast it in INSERT INTO ... SELECT, or load into a table whose column can hold it");
    }
  }

  private static List<String> below(List<String> path, StructField field) {
    return below(path, field.name());
  }

  private static List<String> below(List<String> path, String name) {
    return Stream.concat(path.stream(), Stream.of(name)).toList();
  }
}
