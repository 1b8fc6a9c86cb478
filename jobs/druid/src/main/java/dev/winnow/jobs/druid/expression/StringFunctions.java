package dev.winnow.jobs.druid.expression;

import static dev.winnow.jobs.druid.expression.Functions.MANY;
import static dev.winnow.jobs.druid.expression.Functions.castAll;
import static dev.winnow.jobs.druid.expression.Functions.constant;
import static dev.winnow.jobs.druid.expression.Functions.define;
import static dev.winnow.jobs.druid.expression.Functions.scalar;
import static dev.winnow.jobs.druid.expression.Value.Kind.LONG;
import static dev.winnow.jobs.druid.expression.Value.Kind.STRING;

import dev.winnow.jobs.druid.expression.Value.Kind;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/** Druid's functions of text, in plain Java because their edge cases differ from Spark's. */
final class StringFunctions {
  private StringFunctions() {}

  static void register() {
    define("concat", 1, MANY, x -> Value.from(x, functions.concat(castAll(x, STRING)), STRING));
    defineText("lower", 1, List.of(STRING), x -> x.getString(0).toLowerCase(Locale.ENGLISH));
    defineText("upper", 1, List.of(STRING), x -> x.getString(0).toUpperCase(Locale.ENGLISH));
    defineText("reverse", 1, List.of(STRING), x -> StringUtils.reverse(x.getString(0)));

    List<Kind> twoStrings = List.of(STRING, STRING);
    defineText("trim", 1, twoStrings, x -> StringUtils.strip(x.getString(0), trimmed(x)));
    defineText("ltrim", 1, twoStrings, x -> StringUtils.stripStart(x.getString(0), trimmed(x)));
    defineText("rtrim", 1, twoStrings, x -> StringUtils.stripEnd(x.getString(0), trimmed(x)));

    List<Kind> stringAndLong = List.of(STRING, LONG);
    defineText("left", 2, stringAndLong, x -> StringUtils.left(x.getString(0), intAt(x, 1)));
    defineText("right", 2, stringAndLong, x -> StringUtils.right(x.getString(0), intAt(x, 1)));
    defineText("repeat", 2, stringAndLong, StringFunctions::repeat);
    defineText("lpad", 3, List.of(STRING, LONG, STRING), x -> pad(x, true));
    defineText("rpad", 3, List.of(STRING, LONG, STRING), x -> pad(x, false));
    defineText("replace", 3, List.of(STRING, STRING, STRING), StringFunctions::replace);
    defineText("substring", 3, List.of(STRING, LONG, LONG), StringFunctions::substring);

    define("strlen", 1, List.of(STRING), LONG, x -> (long) x.getString(0).length());
    define("strpos", 2, List.of(STRING, STRING, LONG), LONG, StringFunctions::position);
    define("contains_string", 2, twoStrings, LONG, x -> contains(x.getString(0), x.getString(1)));
    define("icontains_string", 2, twoStrings, LONG, x -> contains(lowerAt(x, 0), lowerAt(x, 1)));
    define("parse_long", 1, stringAndLong, LONG, StringFunctions::parseLong);

    define("like", 2, 3, x -> matching(x, likePattern(x)));
    define("regexp_like", 2, 2, x -> matching(x, regex(x)));
    define("regexp_extract", 2, 3, StringFunctions::regexpExtract);
    define("regexp_replace", 3, 3, StringFunctions::regexpReplace);
  }

  private static void defineText(String name, int least, List<Kind> kinds, Functions.Body body) {
    define(name, least, kinds, STRING, body);
  }

  private static int intAt(Row x, int index) {
    return Math.toIntExact(x.getLong(index));
  }

  private static String lowerAt(Row x, int index) {
    return x.getString(index).toLowerCase(Locale.ROOT);
  }

  private static String trimmed(Row x) {
    return x.size() > 1 ? x.getString(1) : " ";
  }

  private static @Nullable String repeat(Row x) {
    return intAt(x, 1) < 1 ? null : x.getString(0).repeat(intAt(x, 1));
  }

  private static @Nullable String pad(Row x, boolean onLeft) {
    int length = intAt(x, 1);
    String cut = StringUtils.left(x.getString(0), length);
    String padding = x.getString(2);
    if (length == 0 || padding.isEmpty()) {
      return length == 0 ? null : cut;
    }
    return onLeft
        ? StringUtils.leftPad(cut, length, padding)
        : StringUtils.rightPad(cut, length, padding);
  }

  private static String replace(Row x) {
    String text = x.getString(0);
    return x.getString(1).isEmpty() ? text : text.replace(x.getString(1), x.getString(2));
  }

  private static @Nullable String substring(Row x) {
    if (intAt(x, 1) >= x.getString(0).length()) {
      return null;
    }
    String rest = x.getString(0).substring(intAt(x, 1));
    return intAt(x, 2) < 0 ? rest : StringUtils.left(rest, intAt(x, 2));
  }

  private static long position(Row x) {
    return x.getString(0).indexOf(x.getString(1), x.size() > 2 ? intAt(x, 2) : 0);
  }

  private static long contains(String text, String part) {
    return text.contains(part) ? 1 : 0;
  }

  private static @Nullable Long parseLong(Row x) {
    String text = x.getString(0);
    int radix = x.size() > 1 ? intAt(x, 1) : 10;
    try {
      return Long.parseLong(radix == 16 ? text.replaceFirst("^0[xX]", "") : text, radix);
    } catch (NumberFormatException notALong) {
      return null;
    }
  }

  private static Pattern likePattern(List<Value> arguments) {
    return Patterns.like(constant(arguments, 1).orElse(""), constant(arguments, 2).orElse(""));
  }

  private static Pattern regex(List<Value> arguments) {
    return Patterns.regex(constant(arguments, 1).orElse(""));
  }

  private static Value regexpExtract(List<Value> arguments) {
    Pattern pattern = regex(arguments);
    Functions.Body extract =
        x -> {
          Matcher match = pattern.matcher(x.getString(0));
          return match.find() ? match.group(x.size() > 2 ? intAt(x, 2) : 0) : null;
        };
    return scalar(arguments, List.of(STRING, STRING, LONG), STRING, extract);
  }

  private static Value regexpReplace(List<Value> arguments) {
    Pattern pattern = regex(arguments);
    Functions.Body replace = x -> pattern.matcher(x.getString(0)).replaceAll(x.getString(2));
    return scalar(arguments, List.of(STRING), STRING, replace);
  }

  private static Value matching(List<Value> arguments, Pattern pattern) {
    return Value.from(arguments, arguments.get(0).as(STRING).rlike(pattern.pattern()), LONG);
  }
}
