package dev.winnow.jobs.druid.expression;

import static dev.winnow.jobs.druid.expression.Functions.scalar;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.json.JsonSpec;
import dev.winnow.jobs.druid.expression.Value.Kind;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.text.StringEscapeUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/**
 * Reads an expression by Druid's grammar, in which && and || bind equally and a sign binds
 * tightest.
 */
public final class ExpressionParser {
  private static final Pattern TOKEN =
      Pattern.compile(
          "\\s*+(?<token>(?:\\d++\\.?\\d*+)(?:[eE][+-]?\\d++)?|[_$a-zA-Z][_$\\w]*+|'(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"|[<>=!]=|&&|\\|\\||\\S|$)",
          Pattern.DOTALL);

  /** The binary operators by precedence, lowest first. */
  private static final List<Set<String>> LEVELS =
      List.of(
          Set.of("&&", "||"),
          Set.of("<", "<=", ">", ">=", "==", "!="),
          Set.of("+", "-"),
          Set.of("*", "/", "%"));

  private final Matcher tokens;
  private final Fields fields;
  private String token = "";
  private int nesting;

  private ExpressionParser(String text, Fields fields) {
    this.tokens = TOKEN.matcher(text);
    this.fields = fields;
    advance();
  }

  public static Value parse(JsonSpec expression, Fields fields) {
    return expression.as(text -> parse(text, fields));
  }

  static Value parse(String text, Fields fields) {
    ExpressionParser parser = new ExpressionParser(text, fields);
    Value value = parser.level(0);
    parser.expect("");
    return value;
  }

  private String advance() {
    String taken = token;
    token = tokens.find() ? tokens.group("token") : "";
    return taken;
  }

  private void expect(String wanted) {
    if (!token.equals(wanted)) {
      throw unexpected();
    }
    advance();
  }

  private InvalidInputException unexpected() {
    return new InvalidInputException(
        "Cannot read the expression",
        token.isEmpty() ? "it ends too soon" : "'" + token + "' is unexpected or not supported",
        "Write it in Druid's expression language, without arrays or lambdas");
  }

  private Value level(int index) {
    if (index == LEVELS.size()) {
      return power();
    }
    Value left = level(index + 1);
    while (LEVELS.get(index).contains(token)) {
      left = operate(advance(), left, level(index + 1));
    }
    return left;
  }

  private Value power() {
    Value base = unary();
    return token.equals("^") ? operate(advance(), base, nested(this::power)) : base;
  }

  private Value nested(Supplier<Value> part) {
    if (++nesting > Value.MOST_DEPTH) {
      throw Value.tooDeep();
    }
    Value value = part.get();
    nesting--;
    return value;
  }

  private Value unary() {
    if (!token.equals("-") && !token.equals("!")) {
      return primary();
    }
    boolean negates = advance().equals("-");
    Value operand = nested(this::unary);
    if (negates && operand.constant() instanceof Long number) {
      return Value.literal(-number);
    }
    Kind kind = operand.kind() == Kind.LONG ? Kind.LONG : Kind.DOUBLE;
    return negates
        ? Value.from(List.of(operand), functions.negate(operand.as(kind)), kind)
        : Value.from(List.of(operand), functions.not(operand.truth()), Kind.LONG);
  }

  private Value primary() {
    if (token.equals("(")) {
      advance();
      Value inner = nested(() -> level(0));
      expect(")");
      return inner;
    }
    if (token.length() > 1 && (token.startsWith("'") || token.startsWith("\""))) {
      boolean isString = token.startsWith("'");
      String text = StringEscapeUtils.unescapeJava(token.substring(1, token.length() - 1));
      advance();
      return isString ? Value.literal(text) : Value.of(fields.require(text));
    }
    if (token.matches("\\d.*")) {
      String digits = advance();
      return digits.matches("\\d+") && new BigInteger(digits).bitLength() < Long.SIZE
          ? Value.literal(Long.valueOf(digits))
          : Value.literal(Double.valueOf(digits));
    }
    if (!token.matches("[_$a-zA-Z].*")) {
      throw unexpected();
    }
    String name = advance();
    if (token.equals("(")) {
      return call(name);
    }
    return name.equals("null") ? Value.literal(null) : Value.of(fields.require(name));
  }

  private Value call(String name) {
    Function<List<Value>, Value> function = Functions.named(name);
    List<Value> arguments = new ArrayList<>();
    advance();
    while (!token.equals(")")) {
      if (!arguments.isEmpty()) {
        expect(",");
      }
      arguments.add(nested(() -> level(0)));
    }
    advance();
    return function.apply(arguments);
  }

  private static Value operate(String operator, Value left, Value right) {
    List<Value> both = List.of(left, right);
    if (LEVELS.get(0).contains(operator)) {
      Column a = left.truth();
      Column b = right.truth();
      return Value.from(both, operator.equals("&&") ? a.and(b) : a.or(b), Kind.LONG);
    }
    Kind common = left.kind().common(right.kind());
    if (LEVELS.get(1).contains(operator)) {
      boolean isOrder = common == Kind.STRING && !operator.matches("[=!]=");
      Column a = isOrder ? inJavaOrder(left.as(common)) : left.as(common);
      Column b = isOrder ? inJavaOrder(right.as(common)) : right.as(common);
      return Value.from(both, compare(operator, a, b), Kind.LONG);
    }
    if (common == Kind.STRING && operator.equals("+")) {
      return Value.from(both, functions.concat(left.as(common), right.as(common)), Kind.STRING);
    }
    // Druid fails on arithmetic between two strings; read as numbers, two CSV columns can be
    // multiplied.
    Kind kind = common == Kind.LONG ? Kind.LONG : Kind.DOUBLE;
    Column a = left.as(kind);
    Column b = right.as(kind);
    if (kind == Kind.LONG && operator.equals("^")) {
      return scalar(both, List.of(kind), kind, ExpressionParser::longPower);
    }
    // Spark fails on a double divided by zero, where Druid gives an infinity or NaN.
    if (kind == Kind.DOUBLE && operator.equals("/")) {
      return scalar(both, List.of(kind), kind, x -> x.getDouble(0) / x.getDouble(1));
    }
    if (kind == Kind.DOUBLE && operator.equals("%")) {
      return scalar(both, List.of(kind), kind, x -> x.getDouble(0) % x.getDouble(1));
    }
    Column result =
        switch (operator) {
          case "+" -> a.plus(b);
          case "-" -> a.minus(b);
          case "*" -> a.multiply(b);
          case "^" -> functions.pow(a, b);
          case "/" -> functions.call_function("div", a, b);
          default -> a.mod(b);
        };
    return Value.from(both, result, kind);
  }

  private static long longPower(Row x) {
    int exponent = Math.toIntExact(Math.min(64, x.getLong(1)));
    return BigInteger.valueOf(x.getLong(0)).pow(exponent).longValueExact();
  }

  public static Column compare(String operator, Column left, Column right) {
    return switch (operator) {
      case "<" -> left.lt(right);
      case "<=" -> left.leq(right);
      case ">" -> left.gt(right);
      case ">=" -> left.geq(right);
      case "!=" -> left.notEqual(right);
      default -> left.equalTo(right);
    };
  }

  /** Druid orders strings by UTF-16 code unit, and Spark by UTF-8 byte. */
  public static Column inJavaOrder(Column text) {
    return functions.encode(text, "UTF-16BE");
  }
}
