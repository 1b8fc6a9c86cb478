package dev.winnow.jobs.druid.expression;

import static dev.winnow.jobs.druid.expression.Functions.castAll;
import static dev.winnow.jobs.druid.expression.Functions.define;
import static dev.winnow.jobs.druid.expression.Value.Kind.LONG;
import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.Names;
import dev.winnow.jobs.druid.expression.Value.Kind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/** Druid's functions that test for null, choose between values, or cast. */
final class ChoiceFunctions {
  private ChoiceFunctions() {}

  static void register() {
    define("isnull", 1, 1, x -> Value.from(x, x.get(0).column().isNull(), LONG));
    define("notnull", 1, 1, x -> Value.from(x, x.get(0).column().isNotNull(), LONG));
    define("nvl", 2, 2, x -> Functions.oneOf(x, functions::coalesce));
    define("coalesce", 1, Functions.MANY, x -> Functions.oneOf(x, functions::coalesce));
    define("if", 3, 3, ChoiceFunctions::searchedCase);
    define("case_searched", 2, Functions.MANY, ChoiceFunctions::searchedCase);
    define("case_simple", 3, Functions.MANY, ChoiceFunctions::simpleCase);
    define("cast", 2, 2, ChoiceFunctions::cast);
  }

  private static Value cast(List<Value> arguments) {
    String written = Functions.constant(arguments, 1).orElse("");
    String name = written.toUpperCase(Locale.ROOT).replace("FLOAT", "DOUBLE");
    List<String> types = List.of("LONG", "DOUBLE", "STRING");
    if (!types.contains(name)) {
      throw Names.unknown("type", name, "cast", types);
    }
    Kind kind = Kind.valueOf(name);
    return Value.from(arguments, arguments.get(0).as(kind), kind);
  }

  /** The second of each pair of a test and a result, and the default if there is one. */
  private static List<Value> results(List<Value> cases) {
    return IntStream.range(0, cases.size())
        .filter(i -> i % 2 == 1 || i == cases.size() - 1)
        .mapToObj(cases::get)
        .toList();
  }

  /** Looks the subject up in an array of the alternatives, so that it is used only once. */
  private static Value simpleCase(List<Value> arguments) {
    List<Value> rest = arguments.subList(1, arguments.size());
    List<Value> alternatives =
        IntStream.range(0, rest.size() / 2).mapToObj(i -> rest.get(2 * i)).toList();
    List<Value> results = new ArrayList<>(results(rest));
    if (rest.size() % 2 == 0) {
      results.add(Value.literal(null));
    }
    Kind common =
        alternatives.stream().map(Value::kind).reduce(arguments.get(0).kind(), Kind::common);
    Column position =
        functions.array_position(
            functions.array(castAll(alternatives, common)), arguments.get(0).as(common));
    // Position 0 means no match, and takes the last result.
    Collections.rotate(results, 1);
    Kind kind = Functions.widest(results);
    Column index = functions.coalesce(position, lit(0)).cast(DataTypes.IntegerType);
    Column chosen = functions.get(functions.array(castAll(results, kind)), index);
    return Value.from(arguments, chosen, kind);
  }

  /** Pairs of a test and a result, and perhaps a last result for when none holds. */
  private static Value searchedCase(List<Value> arguments) {
    Kind kind = Functions.widest(results(arguments));
    Column chain = functions.when(arguments.get(0).truth(), arguments.get(1).as(kind));
    for (int i = 2; i + 1 < arguments.size(); i += 2) {
      chain = chain.when(arguments.get(i).truth(), arguments.get(i + 1).as(kind));
    }
    if (arguments.size() % 2 == 1) {
      chain = chain.otherwise(arguments.get(arguments.size() - 1).as(kind));
    }
    return Value.from(arguments, chain, kind);
  }
}
