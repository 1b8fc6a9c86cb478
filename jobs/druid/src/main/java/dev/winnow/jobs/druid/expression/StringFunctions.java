package dev.winnow.jobs.druid.expression;

import static dev.winnow.jobs.druid.expression.Value.Kind.LONG;
import static dev.winnow.jobs.druid.expression.Value.Kind.STRING;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/** Druid's functions of text, in plain Java because their edge cases differ from Spark's. */
final class StringFunctions {
  private StringFunctions() {}

  static void define() {
    strings();
    patterns();
  }

  private static int whole(Object value) {
    return Math.toIntExact((Long) value);
  }

  private static void strings() {
    Functions.define(
        "concat",
        1,
        Functions.MANY,
        x ->
            Value.from(
                x,
                functions.concat(x.stream().map(part -> part.as(STRING)).toArray(Column[]::new)),
                STRING));
    Functions.define("strlen", 1, List.of(STRING), LONG, x -> (long) ((String) x[0]).length());
    Functions.define(
        "lower", 1, List.of(STRING), STRING, x -> ((String) x[0]).toLowerCase(Locale.ENGLISH));
    Functions.define(
        "upper", 1, List.of(STRING), STRING, x -> ((String) x[0]).toUpperCase(Locale.ENGLISH));
    Functions.define(
        "reverse", 1, List.of(STRING), STRING, x -> StringUtils.reverse((String) x[0]));
    Functions.define(
        "trim",
        1,
        List.of(STRING, STRING),
        STRING,
        x -> StringUtils.strip((String) x[0], x.length > 1 ? (String) x[1] : " "));
    Functions.define(
        "ltrim",
        1,
        List.of(STRING, STRING),
        STRING,
        x -> StringUtils.stripStart((String) x[0], x.length > 1 ? (String) x[1] : " "));
    Functions.define(
        "rtrim",
        1,
        List.of(STRING, STRING),
        STRING,
        x -> StringUtils.stripEnd((String) x[0], x.length > 1 ? (String) x[1] : " "));
    Functions.define(
        "replace",
        3,
        List.of(STRING, STRING, STRING),
        STRING,
        x -> x[1].equals("") ? x[0] : ((String) x[0]).replace((String) x[1], (String) x[2]));
    Functions.define(
        "repeat",
        2,
        List.of(STRING, LONG),
        STRING,
        x -> whole(x[1]) < 1 ? null : ((String) x[0]).repeat(whole(x[1])));
    Functions.define(
        "left",
        2,
        List.of(STRING, LONG),
        STRING,
        x -> StringUtils.left((String) x[0], whole(x[1])));
    Functions.define(
        "right",
        2,
        List.of(STRING, LONG),
        STRING,
        x -> StringUtils.right((String) x[0], whole(x[1])));
    Functions.define(
        "lpad",
        3,
        List.of(STRING, LONG, STRING),
        STRING,
        x -> pad((String) x[0], whole(x[1]), (String) x[2], true));
    Functions.define(
        "rpad",
        3,
        List.of(STRING, LONG, STRING),
        STRING,
        x -> pad((String) x[0], whole(x[1]), (String) x[2], false));
    Functions.define(
        "strpos",
        2,
        List.of(STRING, STRING, LONG),
        LONG,
        x -> (long) ((String) x[0]).indexOf((String) x[1], x.length > 2 ? whole(x[2]) : 0));
    Functions.define(
        "contains_string",
        2,
        List.of(STRING, STRING),
        LONG,
        x -> truth(((String) x[0]).contains((String) x[1])));
    Functions.define(
        "icontains_string",
        2,
        List.of(STRING, STRING),
        LONG,
        x ->
            truth(
                ((String) x[0])
                    .toLowerCase(Locale.ROOT)
                    .contains(((String) x[1]).toLowerCase(Locale.ROOT))));
    Functions.define(
        "substring",
        3,
        List.of(STRING, LONG, LONG),
        STRING,
        x ->
            whole(x[1]) >= ((String) x[0]).length()
                ? null
                : StringUtils.left(
                    ((String) x[0]).substring(whole(x[1])),
                    whole(x[2]) < 0 ? Functions.MANY : whole(x[2])));
    Functions.define(
        "parse_long",
        1,
        List.of(STRING, LONG),
        LONG,
        x -> parseLong((String) x[0], x.length > 1 ? whole(x[1]) : 10));
  }

  private static @Nullable String pad(String text, int length, String padding, boolean onLeft) {
    String cut = StringUtils.left(text, length);
    return length == 0
        ? null
        : padding.isEmpty()
            ? cut
            : onLeft
                ? StringUtils.leftPad(cut, length, padding)
                : StringUtils.rightPad(cut, length, padding);
  }

  private static @Nullable Long parseLong(String text, int radix) {
    try {
      return Long.parseLong(radix == 16 ? text.replaceFirst("^0[xX]", "") : text, radix);
    } catch (NumberFormatException notALong) {
      return null;
    }
  }

  private static long truth(boolean value) {
    return value ? 1 : 0;
  }

  private static void patterns() {
    Functions.define(
        "like",
        2,
        3,
        x ->
            matching(
                x,
                Patterns.like(
                    Functions.constant(x, 1).orElse(""), Functions.constant(x, 2).orElse(""))));
    Functions.define(
        "regexp_like", 2, 2, x -> matching(x, Patterns.regex(Functions.constant(x, 1).orElse(""))));
    Functions.define(
        "regexp_extract",
        2,
        3,
        arguments -> {
          Pattern pattern = Patterns.regex(Functions.constant(arguments, 1).orElse(""));
          return Functions.scalar(
              arguments,
              List.of(STRING, STRING, LONG),
              STRING,
              x ->
                  pattern
                      .matcher((String) x[0])
                      .results()
                      .findFirst()
                      .map(match -> match.group(x.length > 2 ? whole(x[2]) : 0))
                      .orElse(null));
        });
    Functions.define(
        "regexp_replace",
        3,
        3,
        arguments -> {
          Pattern pattern = Patterns.regex(Functions.constant(arguments, 1).orElse(""));
          return Functions.scalar(
              arguments,
              List.of(STRING),
              STRING,
              x -> pattern.matcher((String) x[0]).replaceAll((String) x[2]));
        });
  }

  private static Value matching(List<Value> arguments, Pattern pattern) {
    return Value.from(arguments, arguments.get(0).as(STRING).rlike(pattern.pattern()), LONG);
  }
}
