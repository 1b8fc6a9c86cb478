package dev.winnow.jobs.druid.expression;

import static dev.winnow.jobs.druid.expression.Value.Kind.STRING;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.Names;
import dev.winnow.jobs.druid.expression.Value.Kind;
import java.io.Serializable;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.expressions.UserDefinedFunction;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/** The registry of Druid's expression functions, with helpers for defining them. */
final class Functions {
  /** Parses text as a long, cutting any fraction towards zero. Null if it is no number. */
  public static final UserDefinedFunction LONG_OF_TEXT =
      functions.udf((UDF1<String, Long>) Functions::longOf, DataTypes.LongType);

  static final int MANY = Integer.MAX_VALUE;
  private static final Map<String, Function<List<Value>, Value>> ALL =
      new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  /** A function in Java. The row holds its arguments, of which none is null. */
  public interface Body extends Serializable {
    @Nullable Object apply(Row arguments);
  }

  static {
    StringFunctions.register();
    MathFunctions.register();
    ChoiceFunctions.register();
    TimeFunctions.register();
  }

  private Functions() {}

  static Function<List<Value>, Value> named(String name) {
    Function<List<Value>, Value> function = ALL.get(name);
    if (function == null) {
      Optional<String> hint =
          Names.nearest(name, ALL.keySet()).map(near -> "The nearest is '" + near + "'");
      throw new InvalidInputException(
          "Cannot use the function '" + name + "'",
          "Winnow does not support it",
          hint.orElse("Use SQL instead"));
    }
    return function;
  }

  static void define(String name, int least, int most, Function<List<Value>, Value> function) {
    String range = most == least ? "" : most == MANY ? " or more" : " to " + most;
    ALL.put(
        name,
        arguments -> {
          if (arguments.size() < least || arguments.size() > most) {
            throw new InvalidInputException(
                "Cannot call " + name + " with " + arguments.size() + " arguments",
                "it takes " + least + range,
                "Mend the call");
          }
          return function.apply(arguments);
        });
  }

  static void define(String name, int least, List<Kind> kinds, Kind result, Body body) {
    define(name, least, kinds.size(), arguments -> scalar(arguments, kinds, result, body));
  }

  /** A UDF that gives null if any argument is. The last kind stands for all further arguments. */
  static Value scalar(List<Value> arguments, List<Kind> kinds, Kind result, Body body) {
    Column[] converted =
        IntStream.range(0, arguments.size())
            .mapToObj(i -> arguments.get(i).as(kinds.get(Math.min(i, kinds.size() - 1))))
            .toArray(Column[]::new);
    UDF1<Row, Object> call =
        row -> {
          try {
            return row.anyNull() ? null : body.apply(row);
          } catch (IllegalArgumentException | IndexOutOfBoundsException | ArithmeticException e) {
            throw new InvalidInputException(
                "Cannot evaluate an expression",
                "a row gave a function an argument that it cannot take (" + e.getMessage() + ")",
                "Guard the call with if");
          }
        };
    return Value.from(
        arguments, functions.udf(call, result.type()).apply(functions.struct(converted)), result);
  }

  /** An argument that must be a literal. Empty if it is absent or null. */
  static Optional<String> constant(List<Value> arguments, int index) {
    if (index >= arguments.size() || arguments.get(index).kind() == Kind.NULL) {
      return Optional.empty();
    }
    Object constant = arguments.get(index).constant();
    if (constant == null) {
      throw new InvalidInputException(
          "Cannot use argument " + (index + 1) + " of a function",
          "it must be a literal",
          "Write its value out");
    }
    return Optional.of(constant.toString());
  }

  private static @Nullable Long longOf(@Nullable String text) {
    try {
      BigDecimal number = text == null ? null : new BigDecimal(text.strip().replace(",", ""));
      return number == null || number.precision() - number.scale() > 19 || number.scale() > 400
          ? null
          : number.toBigInteger().longValueExact();
    } catch (NumberFormatException | ArithmeticException notALong) {
      return null;
    }
  }

  /** The type that can hold any of the values. */
  static Kind widest(List<Value> values) {
    return values.stream().anyMatch(value -> value.kind() == STRING)
        ? STRING
        : values.stream().map(Value::kind).reduce(Kind.NULL, Kind::common);
  }

  /** Calls a Spark function that picks one of its arguments, which are cast to the widest type. */
  static Value oneOf(List<Value> values, Function<Column[], Column> pick) {
    Kind kind = widest(values);
    return Value.from(values, pick.apply(castAll(values, kind)), kind);
  }

  static Column[] castAll(List<Value> values, Kind kind) {
    return values.stream().map(value -> value.as(kind)).toArray(Column[]::new);
  }
}
