package dev.winnow.jobs.druid.sql;

import dev.winnow.core.InvalidInputException;
import dev.winnow.jobs.druid.expression.NativeCall;
import dev.winnow.jobs.druid.expression.NativeCall.Conversion;
import dev.winnow.jobs.druid.expression.SparkValues;
import dev.winnow.jobs.expression.NativeExpression;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.TimeColumn;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.UnresolvedFunction$;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExtractValue;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.expressions.RuntimeReplaceable;
import org.apache.spark.sql.catalyst.expressions.Unevaluable;
import org.apache.spark.sql.catalyst.expressions.variant.ParseJson;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.unsafe.types.UTF8String;
import scala.Option;

/**
 * Builds native calls and casts on expressions whose types are known. A list of strings counts as a
 * multi-value string wherever a single one is expected.
 */
record SqlValues(ZoneId zone) {
  static final DataType STRINGS = DataTypes.createArrayType(DataTypes.StringType);

  /** In a template: an argument by its number, or the query's time zone. */
  private static final Pattern PLACEHOLDER = Pattern.compile("#(\\d+|z)");

  static boolean isText(Expression value) {
    return value.dataType() instanceof StringType;
  }

  static boolean isMultiValue(Expression value) {
    return value.dataType() instanceof ArrayType array && array.elementType() instanceof StringType;
  }

  static boolean isTime(Expression value) {
    return TimeColumn.accepts(value.dataType());
  }

  static boolean isNumber(Expression value) {
    return value.dataType() instanceof NumericType;
  }

  /** A value that no Druid table can hold, and that Druid's functions would round or mangle. */
  static boolean isSparksOwn(Expression value) {
    return value.dataType() instanceof DecimalType || value.dataType() instanceof BinaryType;
  }

  static Expression spark(String function, List<Expression> arguments) {
    return UnresolvedFunction$.MODULE$.apply(function, Catalyst.seq(arguments), false);
  }

  static Literal text(String value) {
    return new Literal(UTF8String.fromString(value), DataTypes.StringType);
  }

  /** Whether it has one value, and can be evaluated before the optimiser has run. */
  static boolean isConstant(Expression value) {
    return value.foldable()
        && Catalyst.nodes(value)
            .noneMatch(node -> node instanceof RuntimeReplaceable || node instanceof Unevaluable);
  }

  /** Beside a DECIMAL, a constant such as 1.1 is exact again. */
  static List<Expression> withDecimalLiterals(List<Expression> values) {
    boolean hasDecimal = values.stream().anyMatch(value -> value.dataType() instanceof DecimalType);
    return values.stream()
        .map(
            value ->
                hasDecimal && value.dataType() instanceof DoubleType && isConstant(value)
                    ? decimal(value)
                    : value)
        .toList();
  }

  private static Expression decimal(Expression constant) {
    if (constant instanceof Cast cast && cast.child().dataType() instanceof DecimalType) {
      return cast.child();
    }
    return constant.eval(InternalRow.empty()) instanceof Double number && Double.isFinite(number)
        ? Literal$.MODULE$.apply(BigDecimal.valueOf(number))
        : constant;
  }

  /** Spark's own cast. */
  Expression sparkCast(Expression value, DataType to) {
    return new Cast(value, to, Option.apply(zone.getId()), EvalMode.ANSI());
  }

  /**
   * A native expression on some arguments. Constants are written into it, since Druid compiles
   * patterns, periods and zones once. A JSON result is a VARIANT.
   *
   * @param mapped the arguments that are multi-value strings, to be taken one value at a time
   */
  Expression call(
      String label,
      String template,
      List<Expression> arguments,
      DataType result,
      Set<Integer> mapped) {
    List<NativeCall.Variable> variables = new ArrayList<>();
    List<Expression> inputs = new ArrayList<>();
    List<String> texts = new ArrayList<>();
    for (Expression argument : arguments) {
      String name = "arg" + (texts.size() + 1);
      Optional<String> literal = literal(argument);
      texts.add(literal.orElse(name));
      if (literal.isEmpty()) {
        boolean isJson = SparkValues.isNested(argument.dataType());
        variables.add(
            new NativeCall.Variable(
                name,
                SparkValues.typeOf(argument.dataType()),
                isJson ? DataTypes.StringType : argument.dataType(),
                isJson));
        inputs.add(isJson ? jsonText(argument) : argument);
      }
    }
    String zoneName =
        NativeExpression.quote(
            zone.normalized().equals(ZoneOffset.UTC) ? "UTC" : zone.normalized().getId());
    String text =
        PLACEHOLDER
            .matcher(template)
            .replaceAll(
                found ->
                    Matcher.quoteReplacement(
                        found.group(1).equals("z")
                            ? zoneName
                            : texts.get(Integer.parseInt(found.group(1)))));
    NativeExpression expression;
    try {
      expression =
          NativeExpression.parse(text)
              .mappedOver(mapped.stream().sorted().map(texts::get).toList());
    } catch (InvalidInputException e) {
      throw e.within("In " + label);
    }
    boolean givesJson = SparkValues.isNested(result);
    Expression call =
        new NativeCall(
                label,
                expression,
                variables,
                givesJson ? DataTypes.StringType : result,
                givesJson ? Conversion.JSON : Conversion.CAST,
                new SparkValues(zone))
            .on(inputs);
    return givesJson ? spark("parse_json", List.of(call)) : call;
  }

  Expression call(String label, String template, List<Expression> arguments, DataType result) {
    return call(label, template, arguments, result, Set.of());
  }

  /**
   * A VARIANT sorts its keys, so the JSON of one function goes to the next as the text that it was.
   */
  private static Expression jsonText(Expression nested) {
    return nested instanceof ParseJson parsed ? parsed.child() : spark("to_json", List.of(nested));
  }

  private Optional<String> literal(Expression argument) {
    if (!isConstant(argument)
        || argument.dataType() instanceof ArrayType
        || SparkValues.isNested(argument.dataType())) {
      return Optional.empty();
    }
    Object value =
        new SparkValues(zone).toDruid(argument.eval(InternalRow.empty()), argument.dataType());
    if (value instanceof Double number && !Double.isFinite(number)) {
      return Optional.empty();
    }
    return Optional.of(
        value instanceof String text ? NativeExpression.quote(text) : "(" + value + ")");
  }

  /** Druid's CAST. A value that does not convert is null, unless it is a constant for a time. */
  Expression cast(Expression value, DataType to) {
    DataType from = value.dataType();
    if (from instanceof NullType) {
      return new Literal(null, to);
    }
    if (from.sameType(to) || (isMultiValue(value) && to instanceof StringType)) {
      return value;
    }
    // Druid has neither a column of booleans nor a time without a zone.
    if (isSparksOwn(value)
        || (from instanceof BooleanType
            && Catalyst.nodes(value).anyMatch(SqlValues::isStoredBoolean))
        || (from instanceof TimestampNTZType && to instanceof TimestampType)) {
      return sparkCast(value, to);
    }
    if (isText(value) && TimeColumn.accepts(to)) {
      Expression time =
          requireTime(value, call("CAST", "timestamp_parse(#0, null, #z)", List.of(value), to));
      // Druid's parser would cut a literal to milliseconds, and so move the end of a range.
      boolean hasMicros =
          to instanceof TimestampType
              && isConstant(value)
              && String.valueOf(value.eval(InternalRow.empty())).matches(".*\\.\\d{4}.*");
      return hasMicros ? sparkCast(value, to) : time;
    }
    if (isTime(value) && to instanceof StringType) {
      String pattern = from instanceof DateType ? "yyyy-MM-dd" : "yyyy-MM-dd HH:mm:ss";
      return call("CAST", "timestamp_format(#0, '" + pattern + "', #z)", List.of(value), to);
    }
    String truth = isText(value) ? "cast(#0, 'LONG')" : "#0 != 0";
    return call("CAST", to instanceof BooleanType ? truth : "#0", List.of(value), to);
  }

  private static boolean isStoredBoolean(Expression node) {
    return (node instanceof Attribute || node instanceof ExtractValue)
        && node.dataType() instanceof BooleanType;
  }

  /** A mistyped time in a condition would select no row, and REPLACE would then empty its range. */
  private static Expression requireTime(Expression text, Expression time) {
    if (isConstant(text)
        && text.eval(InternalRow.empty()) != null
        && time.eval(InternalRow.empty()) == null) {
      throw new InvalidInputException(
          "Cannot use " + text.sql() + " as a time",
          "it is not one",
          "Write it like '2024-01-31 09:00:00'");
    }
    return time;
  }

  /** Text is read as a double, and a boolean or a time as a long. */
  Expression number(Expression value) {
    return isNumber(value)
        ? value
        : cast(value, isText(value) ? DataTypes.DoubleType : DataTypes.LongType);
  }

  /**
   * The branches of a CASE or a COALESCE in types that Spark can join: text wins over any other.
   */
  List<Expression> alike(List<Expression> values) {
    if (values.stream().anyMatch(SqlValues::isMultiValue)) {
      return values.stream()
          .map(value -> isMultiValue(value) ? value : cast(value, STRINGS))
          .toList();
    }
    boolean hasTime = values.stream().anyMatch(SqlValues::isTime);
    if (values.stream().anyMatch(SqlValues::isText)) {
      return values.stream()
          .map(
              value ->
                  hasTime && !isText(value)
                      ? value
                      : cast(value, hasTime ? DataTypes.TimestampType : DataTypes.StringType))
          .toList();
    }
    boolean hasNumber = values.stream().anyMatch(SqlValues::isNumber);
    return withDecimalLiterals(
        values.stream().map(value -> hasNumber ? number(value) : value).toList());
  }
}
