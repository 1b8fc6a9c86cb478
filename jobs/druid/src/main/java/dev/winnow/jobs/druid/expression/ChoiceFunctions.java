package dev.winnow.jobs.druid.expression;

import static dev.winnow.jobs.druid.expression.Value.Kind.DOUBLE;
import static dev.winnow.jobs.druid.expression.Value.Kind.LONG;
import static dev.winnow.jobs.druid.expression.Value.Kind.STRING;
import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.Names;
import dev.winnow.jobs.druid.expression.Value.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/** Druid's functions that test for null, choose between values, or cast. */
final class ChoiceFunctions {
  private ChoiceFunctions() {}

  static void define() {
    Functions.define("isnull", 1, 1, x -> Value.from(x, x.get(0).column().isNull(), LONG));
    Functions.define("notnull", 1, 1, x -> Value.from(x, x.get(0).column().isNotNull(), LONG));
    Functions.define("nvl", 2, 2, ChoiceFunctions::firstNotNull);
    Functions.define("coalesce", 1, Functions.MANY, ChoiceFunctions::firstNotNull);
    Functions.define("if", 3, 3, x -> cases(x, Value::truth));
    Functions.define("case_searched", 2, Functions.MANY, x -> cases(x, Value::truth));
    Functions.define("case_simple", 3, Functions.MANY, ChoiceFunctions::simpleCase);
    Functions.define(
        "cast",
        2,
        2,
        x -> {
          String name =
              Functions.constant(x, 1)
                  .orElse("")
                  .toUpperCase(Locale.ROOT)
                  .replace("FLOAT", "DOUBLE");
          Kind kind =
              Stream.of(LONG, DOUBLE, STRING)
                  .filter(known -> known.name().equals(name))
                  .findFirst()
                  .orElseThrow(
                      () ->
                          Names.unknown("type", name, "cast", List.of("LONG", "DOUBLE", "STRING")));
          return Value.from(x, x.get(0).as(kind), kind);
        });
  }

  private static Value firstNotNull(List<Value> values) {
    return Value.from(
        values,
        functions.coalesce(Functions.all(values, Functions.widest(values))),
        Functions.widest(values));
  }

  /**
   * The subject is compared with every alternative at once, so that it is referred to only once.
   */
  private static Value simpleCase(List<Value> arguments) {
    List<Value> rest = arguments.subList(1, arguments.size());
    List<Value> alternatives =
        IntStream.range(0, rest.size() / 2).mapToObj(i -> rest.get(2 * i)).toList();
    List<Value> results =
        IntStream.range(0, rest.size())
            .filter(i -> i % 2 == 1 || i == rest.size() - 1)
            .mapToObj(rest::get)
            .collect(Collectors.toCollection(ArrayList::new));
    if (rest.size() % 2 == 0) {
      results.add(Value.literal(null));
    }
    Kind common =
        alternatives.stream().map(Value::kind).reduce(arguments.get(0).kind(), Kind::beside);
    Column position =
        functions.array_position(
            functions.array(Functions.all(alternatives, common)), arguments.get(0).as(common));
    // Position 0 means no match, and takes the last result.
    Collections.rotate(results, 1);
    Column chosen =
        functions.get(
            functions.array(Functions.all(results, Functions.widest(results))),
            functions.coalesce(position, lit(0)).cast(DataTypes.IntegerType));
    return Value.from(arguments, chosen, Functions.widest(results));
  }

  /** Pairs of a test and a result, and perhaps a last result for when none holds. */
  private static Value cases(List<Value> arguments, Function<Value, Column> test) {
    Kind kind =
        Functions.widest(
            IntStream.range(0, arguments.size())
                .filter(i -> i % 2 == 1 || i == arguments.size() - 1)
                .mapToObj(arguments::get)
                .toList());
    Column chain = functions.when(test.apply(arguments.get(0)), arguments.get(1).as(kind));
    for (int i = 2; i + 1 < arguments.size(); i += 2) {
      chain = chain.when(test.apply(arguments.get(i)), arguments.get(i + 1).as(kind));
    }
    return Value.from(
        arguments,
        arguments.size() % 2 == 0
            ? chain
            : chain.otherwise(arguments.get(arguments.size() - 1).as(kind)),
        kind);
  }
}
