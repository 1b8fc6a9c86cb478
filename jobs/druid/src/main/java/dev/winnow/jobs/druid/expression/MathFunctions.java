package dev.winnow.jobs.druid.expression;

import static dev.winnow.jobs.druid.expression.Value.Kind.DOUBLE;
import static dev.winnow.jobs.druid.expression.Value.Kind.LONG;
import static org.apache.spark.sql.functions.lit;

import dev.winnow.jobs.druid.expression.Value.Kind;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/** Druid's functions of numbers. */
final class MathFunctions {
  private MathFunctions() {}

  private interface OnDouble extends Serializable {
    double apply(double x);
  }

  static void define() {
    Map.<String, OnDouble>ofEntries(
            Map.entry("ceil", Math::ceil),
            Map.entry("floor", Math::floor),
            Map.entry("sqrt", Math::sqrt),
            Map.entry("cbrt", Math::cbrt),
            Map.entry("exp", Math::exp),
            Map.entry("log", Math::log),
            Map.entry("log10", Math::log10),
            Map.entry("signum", Math::signum),
            Map.entry("sin", Math::sin),
            Map.entry("cos", Math::cos),
            Map.entry("tan", Math::tan))
        .forEach(
            (name, function) ->
                Functions.define(
                    name, 1, List.of(DOUBLE), DOUBLE, x -> function.apply((Double) x[0])));
    Functions.define("pi", 0, 0, x -> Value.literal(Math.PI));
    Functions.define(
        "pow", 2, List.of(DOUBLE, DOUBLE), DOUBLE, x -> Math.pow((Double) x[0], (Double) x[1]));
    Functions.define(
        "abs", 1, 1, x -> Value.from(x, functions.abs(x.get(0).as(number(x))), number(x)));
    Functions.define(
        "round",
        1,
        2,
        x ->
            Value.from(
                x,
                functions.round(
                    x.get(0).as(number(x.subList(0, 1))),
                    lit(Functions.constant(x, 1).orElse("0")).cast(DataTypes.IntegerType)),
                number(x.subList(0, 1))));
    Functions.define(
        "div",
        2,
        2,
        x ->
            Functions.scalar(
                x,
                List.of(number(x)),
                LONG,
                y ->
                    y[0] instanceof Long dividend
                        ? dividend / (Long) y[1]
                        : (long) ((Double) y[0] / (Double) y[1])));
    Functions.define(
        "safe_divide",
        2,
        2,
        x -> Functions.scalar(x, List.of(number(x)), number(x), MathFunctions::safeDivide));
    Functions.define(
        "max",
        2,
        2,
        x ->
            Functions.scalar(
                x, List.of(number(x)), number(x), y -> isLess(y[0], y[1]) ? y[1] : y[0]));
    Functions.define(
        "min",
        2,
        2,
        x ->
            Functions.scalar(
                x, List.of(number(x)), number(x), y -> isLess(y[0], y[1]) ? y[0] : y[1]));
    Functions.define(
        "greatest",
        2,
        Functions.MANY,
        x ->
            Value.from(
                x, functions.greatest(Functions.all(x, Functions.widest(x))), Functions.widest(x)));
    Functions.define(
        "least",
        2,
        Functions.MANY,
        x ->
            Value.from(
                x, functions.least(Functions.all(x, Functions.widest(x))), Functions.widest(x)));
  }

  private static @Nullable Object safeDivide(Object[] x) {
    if (x[0] instanceof Long dividend) {
      return (Long) x[1] == 0 ? null : dividend / (Long) x[1];
    }
    return (Double) x[1] != 0
        ? (Double) ((Double) x[0] / (Double) x[1])
        : (Double) x[0] == 0 ? x[0] : null;
  }

  private static boolean isLess(Object left, Object right) {
    return left instanceof Long whole ? whole < (Long) right : (Double) left < (Double) right;
  }

  private static Kind number(List<Value> values) {
    return values.stream().allMatch(value -> value.kind() == LONG) ? LONG : DOUBLE;
  }
}
