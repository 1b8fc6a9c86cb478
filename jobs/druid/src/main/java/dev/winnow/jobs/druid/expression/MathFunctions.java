package dev.winnow.jobs.druid.expression;

import static dev.winnow.jobs.druid.expression.Functions.define;
import static dev.winnow.jobs.druid.expression.Functions.scalar;
import static dev.winnow.jobs.druid.expression.Value.Kind.DOUBLE;
import static dev.winnow.jobs.druid.expression.Value.Kind.LONG;
import static org.apache.spark.sql.functions.lit;

import dev.winnow.jobs.druid.expression.Value.Kind;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/** Druid's functions of numbers. */
final class MathFunctions {
  private MathFunctions() {}

  static void register() {
    defineDouble("ceil", x -> Math.ceil(x.getDouble(0)));
    defineDouble("floor", x -> Math.floor(x.getDouble(0)));
    defineDouble("sqrt", x -> Math.sqrt(x.getDouble(0)));
    defineDouble("cbrt", x -> Math.cbrt(x.getDouble(0)));
    defineDouble("exp", x -> Math.exp(x.getDouble(0)));
    defineDouble("log", x -> Math.log(x.getDouble(0)));
    defineDouble("log10", x -> Math.log10(x.getDouble(0)));
    defineDouble("signum", x -> Math.signum(x.getDouble(0)));
    defineDouble("sin", x -> Math.sin(x.getDouble(0)));
    defineDouble("cos", x -> Math.cos(x.getDouble(0)));
    defineDouble("tan", x -> Math.tan(x.getDouble(0)));
    define("pi", 0, 0, x -> Value.literal(Math.PI));
    define(
        "pow", 2, List.of(DOUBLE, DOUBLE), DOUBLE, x -> Math.pow(x.getDouble(0), x.getDouble(1)));
    define("abs", 1, 1, x -> Value.from(x, functions.abs(x.get(0).as(number(x))), number(x)));
    define("round", 1, 2, MathFunctions::round);
    define("div", 2, 2, x -> scalar(x, List.of(number(x)), LONG, MathFunctions::divide));
    defineBinary("safe_divide", MathFunctions::safeDivide);
    defineBinary("max", x -> x.get(isAscending(x) ? 1 : 0));
    defineBinary("min", x -> x.get(isAscending(x) ? 0 : 1));
    define("greatest", 2, Functions.MANY, x -> Functions.oneOf(x, functions::greatest));
    define("least", 2, Functions.MANY, x -> Functions.oneOf(x, functions::least));
  }

  private static void defineDouble(String name, Functions.Body body) {
    define(name, 1, List.of(DOUBLE), DOUBLE, body);
  }

  /** A function of two longs that gives a long, or else of two doubles that gives a double. */
  private static void defineBinary(String name, Functions.Body body) {
    define(name, 2, 2, x -> scalar(x, List.of(number(x)), number(x), body));
  }

  private static Value round(List<Value> arguments) {
    Kind kind = number(arguments.subList(0, 1));
    Column scale = lit(Functions.constant(arguments, 1).orElse("0")).cast(DataTypes.IntegerType);
    return Value.from(arguments, functions.round(arguments.get(0).as(kind), scale), kind);
  }

  private static long divide(Row x) {
    return x.get(0) instanceof Long dividend
        ? dividend / x.getLong(1)
        : (long) (x.getDouble(0) / x.getDouble(1));
  }

  private static @Nullable Object safeDivide(Row x) {
    if (x.get(0) instanceof Long dividend) {
      return x.getLong(1) == 0 ? null : dividend / x.getLong(1);
    }
    if (x.getDouble(1) != 0) {
      return x.getDouble(0) / x.getDouble(1);
    }
    return x.getDouble(0) == 0 ? x.get(0) : null;
  }

  private static boolean isAscending(Row x) {
    return x.get(0) instanceof Long first ? first < x.getLong(1) : x.getDouble(0) < x.getDouble(1);
  }

  private static Kind number(List<Value> values) {
    return values.stream().allMatch(value -> value.kind() == LONG) ? LONG : DOUBLE;
  }
}
