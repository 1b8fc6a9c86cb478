package dev.winnow.jobs.druid.expression;

import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.InvalidInputException;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.NumericType;
import org.jspecify.annotations.Nullable;

/**
 * A compiled expression. No operand is used twice, so the tree grows linearly with the text.
 *
 * @param constant its value, if it is a literal
 * @param depth the depth of its tree
 */
public record Value(Column column, Kind kind, @Nullable Object constant, int depth) {
  static final int MOST_DEPTH = 200;

  /** Druid's types, and that of a bare null. */
  public enum Kind {
    LONG,
    DOUBLE,
    STRING,
    NULL;

    public DataType type() {
      return this == LONG
          ? DataTypes.LongType
          : this == DOUBLE ? DataTypes.DoubleType : DataTypes.StringType;
    }

    /** The type in which an operator works: a string beside a number is read as a double. */
    Kind common(Kind other) {
      return this == other || other == NULL ? this : this == NULL ? other : DOUBLE;
    }
  }

  public Value {
    if (depth > MOST_DEPTH) {
      throw tooDeep();
    }
  }

  static InvalidInputException tooDeep() {
    return new InvalidInputException(
        "Cannot use the expression",
        "it is nested more than " + MOST_DEPTH + " deep",
        "Use an in filter for a long list of values");
  }

  static Value literal(@Nullable Object value) {
    Kind kind =
        value instanceof Long
            ? Kind.LONG
            : value instanceof Double ? Kind.DOUBLE : value == null ? Kind.NULL : Kind.STRING;
    return new Value(lit(value).cast(kind.type()), kind, value, 1);
  }

  public static Value of(Field field) {
    if (field.isMultiValue()) {
      throw new InvalidInputException(
          "Cannot use a multi-value column here",
          "Winnow's expressions and metrics take single values",
          "Use a filter on the column");
    }
    DataType type = field.type();
    Kind kind =
        type instanceof IntegralType || type instanceof BooleanType
            ? Kind.LONG
            : type instanceof NumericType ? Kind.DOUBLE : Kind.STRING;
    Column column = kind == Kind.STRING ? field.text() : field.column().cast(kind.type());
    return new Value(column, kind, null, 1);
  }

  static Value from(List<Value> operands, Column column, Kind kind) {
    int deepest = operands.stream().mapToInt(Value::depth).max().orElse(0);
    return new Value(column.cast(kind.type()), kind, null, deepest + 1);
  }

  /** Text that is not a number becomes null. */
  public Column as(Kind wanted) {
    if (kind != Kind.STRING || wanted == Kind.STRING || wanted == Kind.NULL) {
      return column.cast(wanted.type());
    }
    return wanted == Kind.LONG
        ? Functions.LONG_OF_TEXT.apply(column)
        : column.try_cast(DataTypes.DoubleType);
  }

  /** True for a number above zero, and for the string "true". */
  public Column truth() {
    return kind == Kind.STRING
        ? functions.lower(column).equalTo("true")
        : as(kind == Kind.NULL ? Kind.LONG : kind).gt(0);
  }

  public Field field() {
    return Field.of(column, kind.type());
  }
}
