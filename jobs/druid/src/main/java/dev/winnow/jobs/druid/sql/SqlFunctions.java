package dev.winnow.jobs.druid.sql;

import dev.winnow.core.InvalidInputException;
import dev.winnow.jobs.druid.expression.SparkValues;
import dev.winnow.jobs.druid.expression.Truncation;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.MetadataChanges;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.VariantType;
import scala.Function1;
import scala.collection.immutable.Seq;

/**
 * Resolves Druid's functions and operators, once the types of their arguments are known. To Spark
 * they are all one function, whose first argument says which is meant, so none of Spark's own can
 * take their place.
 */
record SqlFunctions(SqlValues values) {
  static final String FUNCTION = "winnow_druid";

  /**
   * A key in the metadata of a first or last value's column: the name of its event time's column.
   */
  static final String EVENT_TIME = "winnow.event-time";

  /** The functions, besides the {@link ScalarFunctions}, that are written as plain calls. */
  private static final Set<String> OTHERS =
      Set.of("COALESCE", "NVL", "IFNULL", "NULLIF", "DATE_TRUNC", "TIME_IN_INTERVAL");

  /** Those that Spark has too, and that it can work out exactly on a DECIMAL. */
  private static final Set<String> OF_DECIMALS =
      Set.of("ABS", "ROUND", "FLOOR", "CEIL", "MOD", "DIV", "GREATEST", "LEAST");

  static boolean has(String name) {
    return ScalarFunctions.has(name) || OTHERS.contains(name);
  }

  static Expression call(String name, List<Expression> arguments) {
    return SqlValues.spark(
        FUNCTION, Stream.concat(Stream.of(SqlValues.text(name)), arguments.stream()).toList());
  }

  /** The same as Spark SQL. */
  static String call(String name, String... arguments) {
    return Stream.concat(Stream.of("'" + name + "'"), Stream.of(arguments))
        .collect(Collectors.joining(", ", FUNCTION + "(", ")"));
  }

  void register(SparkSession session) {
    Function1<Seq<Expression>, Expression> builder =
        given -> {
          List<Expression> all = Catalyst.list(given);
          return resolve(constant(FUNCTION, all.get(0)), all.subList(1, all.size()));
        };
    session
        .sessionState()
        .functionRegistry()
        .createOrReplaceTempFunction(FUNCTION, builder, "java_udf");
  }

  private Expression resolve(String name, List<Expression> x) {
    if (staysSparks(name, x)) {
      return SqlValues.spark(name, SqlValues.withDecimalLiterals(x));
    }
    Operators operators = new Operators(values);
    TimeFunctions times = new TimeFunctions(values);
    int count =
        switch (name) {
          case "UNNEST" -> 1;
          case "NVL", "IFNULL", "NULLIF", "DATE_TRUNC", "TIME_IN_INTERVAL" -> 2;
          case "TIMESTAMPADD", "TIMESTAMPDIFF", "JSON_VALUE" -> 3;
          default -> x.size();
        };
    requireCount(name, x.size(), count, count);
    return switch (name) {
      case "+", "-", "*", "/" -> operators.arithmetic(name, x.get(0), x.get(1));
      case "=", "<=>", "<", "<=", ">", ">=" -> operators.comparison(name, x.get(0), x.get(1));
      case "IN" -> operators.in(x.get(0), x.subList(1, x.size()));
      case "LIKE" -> operators.like(x);
      case "CASE" -> operators.caseWhen(x);
      case "COALESCE", "NVL", "IFNULL" -> new Coalesce(Catalyst.seq(values.alike(x)));
      case "NULLIF" -> operators.nullIf(x.get(0), x.get(1));
      case "CAST" -> cast(x.get(0), type(x.get(1)));
      case "UNNEST" ->
          x.get(0).dataType() instanceof ArrayType
              ? x.get(0)
              : values.sparkCast(x.get(0), DataTypes.createArrayType(DataTypes.VariantType));
      case "ARRAY" -> array(x);
      case "JSON_VALUE" -> jsonValue(x.get(0), x.get(1), type(x.get(2)));
      case "DATE_TRUNC" -> times.truncate(constant(name, x.get(0)), x.get(1));
      case "TIMESTAMPADD" -> times.add(constant(name, x.get(0)), x.get(1), x.get(2));
      case "TIME_SHIFT" -> times.shift(x);
      case "TIMESTAMPDIFF" -> times.difference(constant(name, x.get(0)), x.get(1), x.get(2));
      case "TIME_IN_INTERVAL" -> times.inInterval(x.get(0), constant(name, x.get(1)));
      // These three are parts of aggregates.
      case "NUMBER" -> values.number(x.get(0));
      case "EVENT_TIME" -> eventTime(x.get(0));
      case "FIRST_BYTES" ->
          SqlValues.isText(x.get(0))
              ? new Truncation(Integer.parseInt(constant(name, x.get(1)))).of(x.get(0))
              : x.get(0);
      default -> ScalarFunctions.call(name, x, values);
    };
  }

  /** Druid's function would round a DECIMAL, cut a time to milliseconds, or take bytes for text. */
  private static boolean staysSparks(String name, List<Expression> x) {
    boolean hasDecimal = x.stream().anyMatch(value -> value.dataType() instanceof DecimalType);
    if (hasDecimal && name.startsWith("TRUNC")) {
      throw new InvalidInputException(
          "Cannot call " + name + " on a DECIMAL",
          "Druid's would work in doubles, and can lose a digit",
          "Use ROUND, or cast the value to DOUBLE");
    }
    return (hasDecimal && OF_DECIMALS.contains(name))
        || (name.matches("GREATEST|LEAST")
            && x.size() > 1
            && x.stream().allMatch(SqlValues::isTime))
        || (ScalarFunctions.has(name)
            && x.stream().anyMatch(value -> value.dataType() instanceof BinaryType));
  }

  /** Druid's DECIMAL is a double, but a value that is a DECIMAL already stays exact. */
  private Expression cast(Expression value, DataType to) {
    return values.cast(
        value,
        to instanceof DecimalType && !(value.dataType() instanceof DecimalType)
            ? DataTypes.DoubleType
            : to);
  }

  private Expression array(List<Expression> elements) {
    DataType type = ScalarFunctions.widest(elements);
    boolean isPlain =
        !(type instanceof VariantType)
            && elements.stream().noneMatch(one -> one.dataType() instanceof ArrayType);
    return Operators.array(
        isPlain ? elements.stream().map(one -> values.cast(one, type)).toList() : elements);
  }

  private Expression jsonValue(Expression json, Expression path, DataType type) {
    DataType element = type instanceof ArrayType array ? array.elementType() : type;
    String name = SparkValues.typeOf(element).name();
    String inDruid = type instanceof ArrayType ? "ARRAY<" + name + ">" : name;
    return values.call(
        "JSON_VALUE", "json_value(#0, #1, '" + inDruid + "')", List.of(json, path), type);
  }

  /** That of a first or last value, if the value is made from one, and otherwise its row's. */
  private static Expression eventTime(Expression value) {
    List<Attribute> columns =
        Catalyst.nodes(value)
            .filter(Attribute.class::isInstance)
            .map(Attribute.class::cast)
            .toList();
    Optional<Attribute> metric =
        columns.stream().filter(column -> column.metadata().contains(EVENT_TIME)).findFirst();
    List<String> table = metric.map(column -> Catalyst.list(column.qualifier())).orElse(List.of());
    Function<String, Expression> beside =
        name ->
            Catalyst.attribute(
                Stream.concat(table.stream(), Stream.of(name)).toArray(String[]::new));
    Expression rowTime = beside.apply(MetadataChanges.DEFAULT_TIME_COLUMN);
    return metric
        .map(
            column ->
                SqlValues.spark(
                    "coalesce",
                    List.of(beside.apply(column.metadata().getString(EVENT_TIME)), rowTime)))
        .orElse(rowTime);
  }

  private static DataType type(Expression name) {
    return DataType.fromDDL(constant("CAST", name));
  }

  private static String constant(String function, Expression argument) {
    Object value = SqlValues.isConstant(argument) ? argument.eval(InternalRow.empty()) : null;
    if (value == null) {
      throw new InvalidInputException(
          "Cannot use " + argument.sql() + " in " + function,
          "that argument must be a literal",
          "Write its value out");
    }
    return value.toString();
  }

  static void requireCount(String name, int given, long least, long most) {
    if (given < least || given > most) {
      String range = most == least ? "" : most == Integer.MAX_VALUE ? " or more" : " to " + most;
      throw new InvalidInputException(
          "Cannot call " + name + " with " + given + " arguments",
          "in Druid it takes " + least + range,
          "Mend the call");
    }
  }
}
