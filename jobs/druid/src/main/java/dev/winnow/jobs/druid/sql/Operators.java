package dev.winnow.jobs.druid.sql;

import static dev.winnow.jobs.druid.sql.SqlValues.isMultiValue;
import static dev.winnow.jobs.druid.sql.SqlValues.isNumber;
import static dev.winnow.jobs.druid.sql.SqlValues.isText;
import static dev.winnow.jobs.druid.sql.SqlValues.isTime;
import static dev.winnow.jobs.druid.sql.SqlValues.spark;

import dev.winnow.spark.schema.Catalyst;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.analysis.UnresolvedFunction;
import org.apache.spark.sql.catalyst.expressions.Add;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.BinaryOperator;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Concat;
import org.apache.spark.sql.catalyst.expressions.CreateArray;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThan;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.LessThan;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Like;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Multiply;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.Subtract;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.NullType;
import scala.Option;
import scala.Tuple2;

/**
 * Druid's operators. Types are not known when a query is parsed, so each operator becomes a call
 * that is resolved once they are. Where Spark's operator means the same it stays, so that scans can
 * use it.
 */
record Operators(SqlValues values) {
  /**
   * Stands for {@code ESCAPE '\'}, since Spark's parser gives a backslash where there is no ESCAPE.
   */
  static final char BACKSLASH_ESCAPE = '\uE000';

  /** Replaces one node of a parsed query. */
  static Expression deferred(Expression node) {
    List<Expression> operands = Catalyst.list(node.children());
    if (node instanceof Add
        || node instanceof Subtract
        || node instanceof Multiply
        || node instanceof Divide
        || node instanceof BinaryComparison) {
      return SqlFunctions.call(((BinaryOperator) node).symbol(), operands);
    }
    if (node instanceof UnresolvedFunction call
        && Catalyst.list(call.nameParts()).equals(List.of("between"))) {
      return new And(
          SqlFunctions.call(">=", List.of(operands.get(0), operands.get(1))),
          SqlFunctions.call("<=", List.of(operands.get(0), operands.get(2))));
    }
    if (node instanceof Like like) {
      char escape = like.escapeChar() == BACKSLASH_ESCAPE ? '\\' : like.escapeChar();
      return SqlFunctions.call(
          "LIKE",
          like.escapeChar() == '\\'
              ? operands
              : List.of(like.left(), like.right(), SqlValues.text("" + escape)));
    }
    if (node instanceof Literal literal && literal.value() instanceof Decimal) {
      return new Cast(literal, DataTypes.DoubleType, Option.empty(), EvalMode.ANSI());
    }
    String name =
        node instanceof Concat
            ? "CONCAT"
            : node instanceof In ? "IN" : node instanceof CaseWhen ? "CASE" : null;
    return name == null ? node : SqlFunctions.call(name, operands);
  }

  /** Marks the condition of an aggregate's FILTER as a filter. */
  static Expression withFilterClause(Expression node) {
    return node instanceof UnresolvedFunction call && call.filter().isDefined()
        ? node.mapChildren(child -> child.equals(call.filter().get()) ? asFilter(child) : child)
        : node;
  }

  /** Gives the tests that make up a condition the form that they have where they filter rows. */
  static Expression asFilter(Expression condition) {
    // Spark parses IS TRUE and IS FALSE as this.
    boolean testsTruth =
        condition instanceof EqualNullSafe test
            && test.right() instanceof Literal truth
            && truth.value() instanceof Boolean;
    if (condition instanceof And
        || condition instanceof Or
        || condition instanceof Not
        || testsTruth) {
      return condition.mapChildren(Operators::asFilter);
    }
    List<Expression> operands = Catalyst.list(condition.children());
    boolean isCall =
        condition instanceof UnresolvedFunction call
            && Catalyst.list(call.nameParts()).equals(List.of(SqlFunctions.FUNCTION))
            && !operands.isEmpty();
    String name = isCall ? operands.get(0) + ScalarFunctions.AS_FILTER : "";
    return ScalarFunctions.has(name)
        ? SqlFunctions.call(name, operands.subList(1, operands.size()))
        : condition;
  }

  Expression arithmetic(String operator, Expression left, Expression right) {
    if (operator.equals("+") && isTime(right) && !isTime(left)) {
      return arithmetic(operator, right, left);
    }
    if (isTime(left) && right.dataType() instanceof DayTimeIntervalType) {
      return new TimeFunctions(values).addInterval(operator, left, right);
    }
    List<Expression> both = List.of(left, right);
    if (!both.stream().allMatch(Operators::isDruidScalar)) {
      return spark(operator, SqlValues.withDecimalLiterals(both));
    }
    List<Expression> numbers = List.of(numberBeside(left, right), numberBeside(right, left));
    return values.call(
        operator, "#0 " + operator + " #1", numbers, ScalarFunctions.widest(numbers));
  }

  private static boolean isDruidScalar(Expression value) {
    return !SqlValues.isSparksOwn(value)
        && (isNumber(value)
            || isText(value)
            || value.dataType() instanceof BooleanType
            || value.dataType() instanceof NullType);
  }

  /** Text takes the type of the number beside it. */
  private Expression numberBeside(Expression value, Expression other) {
    return isText(value) && other.dataType() instanceof IntegralType
        ? values.cast(value, DataTypes.LongType)
        : values.number(value);
  }

  Expression comparison(String operator, Expression left, Expression right) {
    boolean isEquality = operator.equals("=") || operator.equals("<=>");
    boolean isMapped =
        isMultiValue(left) ? isDruidScalar(right) : isMultiValue(right) && isDruidScalar(left);
    // Druid orders strings by UTF-16 code unit, and Spark by UTF-8 byte.
    if (isMapped || (isText(left) && isText(right) && !isEquality)) {
      String template =
          operator.equals("<=>")
              ? "notdistinctfrom(#0, #1)"
              : "#0 " + (isEquality ? "==" : operator) + " #1";
      return values.call(
          operator,
          template,
          List.of(left, right),
          DataTypes.BooleanType,
          isMapped ? Set.of(isMultiValue(left) ? 0 : 1) : Set.of());
    }
    List<Expression> both =
        SqlValues.withDecimalLiterals(List.of(comparable(left, right), comparable(right, left)));
    Expression a = both.get(0);
    Expression b = both.get(1);
    return switch (operator) {
      case "=" -> new EqualTo(a, b);
      case "<=>" -> new EqualNullSafe(a, b);
      case "<" -> new LessThan(a, b);
      case "<=" -> new LessThanOrEqual(a, b);
      case ">" -> new GreaterThan(a, b);
      default -> new GreaterThanOrEqual(a, b);
    };
  }

  /** A value in the type in which Druid compares it with another. */
  private Expression comparable(Expression value, Expression other) {
    if (isText(value) && isTime(other)) {
      return values.cast(value, DataTypes.TimestampType);
    }
    if (value.dataType() instanceof DoubleType
        && value.foldable()
        && other.dataType() instanceof FloatType) {
      return values.cast(value, DataTypes.FloatType);
    }
    boolean becomesNumber =
        isText(value) || isTime(value) || value.dataType() instanceof BooleanType;
    return becomesNumber && isNumber(other) && !SqlValues.isSparksOwn(other)
        ? numberBeside(value, other)
        : value;
  }

  Expression in(Expression value, List<Expression> list) {
    if (isMultiValue(value) && list.stream().allMatch(Operators::isDruidScalar)) {
      List<Expression> texts =
          list.stream().map(one -> values.cast(one, DataTypes.StringType)).toList();
      return values.call(
          "IN",
          "map((x) -> scalar_in_array(x, #1), #0)",
          List.of(value, array(texts)),
          DataTypes.BooleanType);
    }
    Expression typed =
        list.stream()
            .filter(one -> !isText(one) && !(one.dataType() instanceof NullType))
            .max(Comparator.comparing(one -> one.dataType() instanceof DoubleType))
            .orElse(value);
    Expression compared = comparable(value, typed);
    List<Expression> all =
        SqlValues.withDecimalLiterals(
            Stream.concat(Stream.of(compared), list.stream().map(one -> comparable(one, compared)))
                .toList());
    return new In(all.get(0), Catalyst.seq(all.subList(1, all.size())));
  }

  /** A list of values that have one type. */
  static Expression array(List<Expression> elements) {
    return new CreateArray(Catalyst.seq(elements), true);
  }

  /** Takes each condition with its result, and then perhaps a result for when none holds. */
  Expression caseWhen(List<Expression> parts) {
    List<Expression> results =
        values.alike(
            IntStream.range(0, parts.size())
                .filter(i -> i % 2 == 1 || i == parts.size() - 1)
                .mapToObj(parts::get)
                .toList());
    List<Tuple2<Expression, Expression>> branches =
        IntStream.range(0, parts.size() / 2)
            .mapToObj(i -> new Tuple2<>(parts.get(2 * i), results.get(i)))
            .toList();
    return new CaseWhen(
        Catalyst.seq(branches),
        Option.apply(parts.size() % 2 == 1 ? results.get(branches.size()) : null));
  }

  /** Where it can, it names its value once, so that nested calls do not double at each level. */
  Expression nullIf(Expression value, Expression sentinel) {
    if (isDruidScalar(value)
        && isDruidScalar(sentinel)
        && (isText(value)
            ? isText(sentinel)
            : value.dataType() instanceof IntegralType || value.dataType() instanceof DoubleType)
        && isNumber(value) == isNumber(sentinel)) {
      return values.call(
          "NULLIF",
          "if(#0 == #1, null, #0)",
          List.of(value, sentinel),
          ScalarFunctions.widest(List.of(value)));
    }
    return caseWhen(
        List.of(comparison("=", value, sentinel), new Literal(null, value.dataType()), value));
  }

  Expression like(List<Expression> operands) {
    List<Expression> texts =
        operands.stream().map(one -> values.cast(one, DataTypes.StringType)).toList();
    return values.call(
        "LIKE",
        texts.size() == 2 ? "like(#0, #1)" : "like(#0, #1, #2)",
        texts,
        DataTypes.BooleanType,
        isMultiValue(texts.get(0)) ? Set.of(0) : Set.of());
  }
}
