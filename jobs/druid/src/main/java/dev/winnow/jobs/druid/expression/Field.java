package dev.winnow.jobs.druid.expression;

import static org.apache.spark.sql.functions.lit;

import dev.winnow.spark.schema.TimeColumn;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructType;

/**
 * An input column of a filter or an expression. An array is a multi-value field.
 *
 * @param text the same values as they were written
 * @param isNumeric whether they are all numbers, even if their type is text
 */
public record Field(Column column, DataType type, Column text, boolean isNumeric) {

  /** Druid has times as milliseconds, and booleans as text. */
  public static Field of(Column column, DataType type) {
    if (TimeColumn.accepts(type)) {
      return of(functions.unix_millis(column.cast(DataTypes.TimestampType)), DataTypes.LongType);
    }
    DataType element = type instanceof ArrayType array ? array.elementType() : type;
    if (element instanceof StructType
        || element instanceof MapType
        || element instanceof ArrayType) {
      return of(functions.to_json(column), DataTypes.StringType);
    }
    DataType string = DataTypes.StringType;
    Column text =
        column.cast(type instanceof ArrayType ? DataTypes.createArrayType(string) : string);
    return new Field(column, type, text, element instanceof NumericType);
  }

  /** A column that the input lacks. */
  public static Field nulls() {
    return of(lit(null), DataTypes.StringType);
  }

  /** A value as a list of one. A null stays null. */
  public static Column listOf(Column value) {
    return functions.when(value.isNotNull(), functions.array(value));
  }

  public boolean isMultiValue() {
    return type instanceof ArrayType;
  }

  /** One value of a multi-value field. */
  public Field element(Column value) {
    Field element = of(value, ((ArrayType) type).elementType());
    return new Field(element.column, element.type, element.text, isNumeric);
  }
}
