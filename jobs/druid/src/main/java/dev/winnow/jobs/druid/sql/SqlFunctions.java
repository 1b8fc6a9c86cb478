package dev.winnow.jobs.druid.sql;

import static dev.winnow.spark.schema.Catalyst.column;
import static org.apache.spark.sql.functions.timestamp_millis;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.time.Interval;
import dev.winnow.jobs.druid.expression.Field;
import dev.winnow.jobs.druid.expression.TimeFunctions;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.TimeColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.RegExpExtract;
import org.apache.spark.sql.catalyst.expressions.UnaryMinus;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import scala.Function1;
import scala.collection.immutable.Seq;

/** Druid's own SQL functions, for one statement's session. */
final class SqlFunctions {
  private final SparkSession session;
  private final String zone;

  private SqlFunctions(SparkSession session, String zone) {
    this.session = session;
    this.zone = zone;
  }

  static void register(SparkSession session, String zone) {
    new SqlFunctions(session, zone).defineAll();
  }

  private void defineAll() {
    define("TIME_FLOOR", 2, x -> timestamp_millis(call("timestamp_floor", time(x), x, 4)));
    define("TIME_CEIL", 2, x -> timestamp_millis(call("timestamp_ceil", time(x), x, 4)));
    define("TIME_SHIFT", 3, x -> timestamp_millis(call("timestamp_shift", time(x), x, 4)));
    define("TIME_PARSE", 1, x -> timestamp_millis(call("timestamp_parse", text(x), x, 3)));
    define("TIME_FORMAT", 1, x -> call("timestamp_format", time(x), x, 3));
    define("TIME_EXTRACT", 2, x -> call("timestamp_extract", time(x), x, 3));
    define("TIME_IN_INTERVAL", 2, SqlFunctions::timeInInterval);
    define("TIMESTAMP_TO_MILLIS", 1, x -> time(x).column());
    define("MILLIS_TO_TIMESTAMP", 1, x -> timestamp_millis(column(x.get(0))));
    define("ARRAY_TO_MV", 1, x -> column(x.get(0)));
    define("REGEXP_EXTRACT", 2, SqlFunctions::regexpExtract);
    define(IntegerDivision.FUNCTION, 2, x -> column(IntegerDivision.of(x.get(0), x.get(1))));
  }

  private static Column timeInInterval(List<Expression> arguments) {
    Interval interval = Interval.parse(literal(arguments.get(1)).orElse("").toString());
    return time(arguments).column().between(interval.start(), interval.end() - 1);
  }

  /** Null if nothing matches, where Spark's function gives an empty string. */
  private static Column regexpExtract(List<Expression> x) {
    Expression group = x.size() > 2 ? x.get(2) : new Literal(0, DataTypes.IntegerType);
    Column matches = functions.regexp_like(column(x.get(0)), column(x.get(1)));
    return functions.when(matches, column(new RegExpExtract(x.get(0), x.get(1), group)));
  }

  private void define(String name, int least, Function<List<Expression>, Column> function) {
    Function1<Seq<Expression>, Expression> builder =
        arguments -> {
          if (arguments.size() < least) {
            throw new InvalidInputException(
                "Cannot call " + name, "it needs " + least + " arguments", "Mend the call");
          }
          return ((org.apache.spark.sql.classic.SparkSession) session)
              .expression(function.apply(Catalyst.list(arguments)));
        };
    session
        .sessionState()
        .functionRegistry()
        .createOrReplaceTempFunction(name, builder, "java_udf");
  }

  private static Field text(List<Expression> arguments) {
    return Field.of(column(arguments.get(0)).cast(DataTypes.StringType), DataTypes.StringType);
  }

  private static Field time(List<Expression> arguments) {
    return Field.of(column(arguments.get(0)), DataTypes.TimestampType);
  }

  /** The last of the native function's arguments is its zone, which is the session's by default. */
  private Column call(String name, Field first, List<Expression> arguments, int arity) {
    List<Optional<Object>> literals =
        new ArrayList<>(arguments.stream().skip(1).map(SqlFunctions::literal).toList());
    while (literals.size() < arity - 1) {
      literals.add(literals.size() == arity - 2 ? Optional.of(zone) : Optional.empty());
    }
    return TimeFunctions.call(name, first, literals);
  }

  private static Optional<Object> literal(Expression argument) {
    if (!(argument instanceof Literal || argument instanceof UnaryMinus) || !argument.foldable()) {
      throw new InvalidInputException(
          "Cannot use " + argument.sql() + " in a function of time",
          "only the first argument may vary",
          "Write a literal");
    }
    Object value = argument.eval(InternalRow.empty());
    if (value instanceof Number number) {
      boolean isMicros = TimeColumn.accepts(argument.dataType());
      return Optional.of(isMicros ? number.longValue() / 1000 : number.longValue());
    }
    return Optional.ofNullable(value).map(Object::toString);
  }
}
