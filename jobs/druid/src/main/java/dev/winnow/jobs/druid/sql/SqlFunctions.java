package dev.winnow.jobs.druid.sql;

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

/** Druid's own SQL functions, for one statement's session. */
final class SqlFunctions {
  private final SparkSession session;
  private final String zone;

  private SqlFunctions(SparkSession session, String zone) {
    this.session = session;
    this.zone = zone;
  }

  static void register(SparkSession session, String zone) {
    SqlFunctions all = new SqlFunctions(session, zone);
    all.define(
        "TIME_FLOOR",
        2,
        x -> functions.timestamp_millis(all.call("timestamp_floor", time(x), x, 4)));
    all.define(
        "TIME_CEIL", 2, x -> functions.timestamp_millis(all.call("timestamp_ceil", time(x), x, 4)));
    all.define(
        "TIME_SHIFT",
        3,
        x -> functions.timestamp_millis(all.call("timestamp_shift", time(x), x, 4)));
    all.define(
        "TIME_PARSE",
        1,
        x ->
            functions.timestamp_millis(
                all.call(
                    "timestamp_parse",
                    Field.of(
                        Catalyst.column(x.get(0)).cast(DataTypes.StringType), DataTypes.StringType),
                    x,
                    3)));
    all.define("TIME_FORMAT", 1, x -> all.call("timestamp_format", time(x), x, 3));
    all.define("TIME_EXTRACT", 2, x -> all.call("timestamp_extract", time(x), x, 3));
    all.define(
        "MILLIS_TO_TIMESTAMP", 1, x -> functions.timestamp_millis(Catalyst.column(x.get(0))));
    all.define("ARRAY_TO_MV", 1, x -> Catalyst.column(x.get(0)));
    all.define(
        IntegerDivision.FUNCTION, 2, x -> Catalyst.column(IntegerDivision.of(x.get(0), x.get(1))));
    all.define(
        "REGEXP_EXTRACT",
        2,
        x ->
            functions.when(
                functions.regexp_like(Catalyst.column(x.get(0)), Catalyst.column(x.get(1))),
                Catalyst.column(
                    new RegExpExtract(
                        x.get(0),
                        x.get(1),
                        x.size() > 2 ? x.get(2) : new Literal(0, DataTypes.IntegerType)))));
    all.define("TIMESTAMP_TO_MILLIS", 1, x -> time(x).column());
    all.define(
        "TIME_IN_INTERVAL",
        2,
        x -> {
          Interval interval = Interval.parse(all.literal(x.get(1)).orElse("").toString());
          return time(x).column().between(interval.start(), interval.end() - 1);
        });
  }

  private void define(String name, int least, Function<List<Expression>, Column> function) {
    session
        .sessionState()
        .functionRegistry()
        .createOrReplaceTempFunction(
            name,
            arguments -> {
              if (arguments.size() < least) {
                throw new InvalidInputException(
                    "Cannot call " + name, "it needs " + least + " arguments", "Mend the call");
              }
              return ((org.apache.spark.sql.classic.SparkSession) session)
                  .expression(function.apply(Catalyst.list(arguments)));
            },
            "java_udf");
  }

  private static Field time(List<Expression> arguments) {
    return Field.of(Catalyst.column(arguments.get(0)), DataTypes.TimestampType);
  }

  /** The last of the native function's arguments is its zone, which is the session's by default. */
  private Column call(String name, Field first, List<Expression> arguments, int arity) {
    List<Optional<Object>> literals =
        new ArrayList<>(arguments.stream().skip(1).map(this::literal).toList());
    while (literals.size() < arity - 1) {
      literals.add(literals.size() == arity - 2 ? Optional.of(zone) : Optional.empty());
    }
    return TimeFunctions.call(name, first, literals);
  }

  private Optional<Object> literal(Expression argument) {
    if (!(argument instanceof Literal || argument instanceof UnaryMinus) || !argument.foldable()) {
      throw new InvalidInputException(
          "Cannot use " + argument.sql() + " in a function of time",
          "only the first argument may vary",
          "Write a literal");
    }
    return Optional.ofNullable(argument.eval(InternalRow.empty()))
        .map(
            value ->
                value instanceof Number number
                    ? (Object)
                        (TimeColumn.accepts(argument.dataType())
                            ? number.longValue() / 1000
                            : number.longValue())
                    : value.toString());
  }
}
