package dev.winnow.jobs.druid.sql;

import static org.apache.spark.sql.catalyst.util.QuotingUtils.quoteIdentifier;

import dev.winnow.core.InvalidInputException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.lang3.ArrayUtils;

/**
 * Writes Druid's SQL as Spark's. Names and strings are unquoted and quoted again by Spark's rules,
 * so none can change the statement's structure.
 *
 * @param extern makes a view of the arguments of EXTERN and its list of columns, and gives its name
 */
record SqlSyntax(QueryContext context, BiFunction<List<Token>, List<Token>, String> extern) {
  /** Druid's functions of lookups, sketches and extensions, and its other table functions. */
  private static final Pattern REFUSED =
      Pattern.compile(
          "LOOKUP|DS_\\w+|TDIGEST_\\w+|DDSKETCH\\w*|SPECTATOR_\\w+|APPROX_QUANTILE\\w*|APPROX_COUNT_DISTINCT_DS_\\w+|BLOOM_FILTER(_TEST)?|BIG_(SUM|MIN|MAX)"
              + "|(HLL|THETA)_SKETCH_(ESTIMATE\\w*|UNION|INTERSECT|NOT|TO_STRING)|COMPLEX_DECODE_BASE64|DECODE_BASE64_COMPLEX|MV_FILTER_(REGEX|PREFIX)"
              + "|SINGLE_VALUE|ROW|LOCALFILES|INLINE|HTTP|S3|APPEND");

  /** Translates one construct, and gives the index after it. */
  private record Step(String sql, int next) {}

  String translate(List<Token> tokens) {
    StringJoiner sql = new StringJoiner(" ");
    for (int at = 0; at < tokens.size(); ) {
      Step step = step(tokens, at);
      sql.add(step.sql);
      at = step.next;
    }
    return sql.toString();
  }

  private Step step(List<Token> tokens, int at) {
    Token token = tokens.get(at);
    if (token.isString()) {
      boolean isBackslash = Token.is(tokens, at - 1, "ESCAPE") && token.value().equals("\\");
      return new Step(
          string(isBackslash ? "" + Operators.BACKSLASH_ESCAPE : token.value()), at + 1);
    }
    Step same =
        new Step(token.isQuotedName() ? quoteIdentifier(token.value()) : token.text(), at + 1);
    if (Token.is(tokens, at - 1, ".") || Token.is(tokens, at - 1, "AS")) {
      return same;
    }
    if (isCall(tokens, at)) {
      return call(tokens, at, token.value().toUpperCase(Locale.ROOT)).orElse(same);
    }
    String word = token.text().toUpperCase(Locale.ROOT);
    return switch (word) {
      case "CURRENT_TIMESTAMP", "LOCALTIMESTAMP", "CURRENT_DATE" -> new Step(now(word), at + 1);
      case "PI" -> new Step(SqlFunctions.call(word), at + 1);
      case "ASYMMETRIC" -> new Step("", at + 1);
      case "SYMMETRIC", "SIMILAR", "CURRENT_TIME", "LOCALTIME" -> throw refusal(word);
      default -> same;
    };
  }

  /** A relation's name stands before brackets too, if it lists the columns. */
  private static boolean isCall(List<Token> tokens, int at) {
    if (!tokens.get(at).isName() || !Token.is(tokens, at + 1, "(")) {
      return tokens.get(at).is("ARRAY") && Token.is(tokens, at + 1, "[");
    }
    int end = Token.closing(tokens, at + 1);
    boolean isAlias = at > 0 && (tokens.get(at - 1).is(")") || tokens.get(at - 1).isQuotedName());
    boolean namesQuery = Token.is(tokens, end + 1, "AS") && Token.is(tokens, end + 2, "(");
    return !isAlias && !namesQuery;
  }

  private static boolean startsWithName(List<Token> tokens, String name) {
    return !tokens.isEmpty() && tokens.get(0).isName(name);
  }

  private String now(String word) {
    String time = "timestamp_millis(" + context.now() + ")";
    return word.equals("CURRENT_DATE") ? "date_trunc('DAY', " + time + ")" : time;
  }

  /** Empty if Druid has no such function. */
  private Optional<Step> call(List<Token> tokens, int at, String name) {
    if (REFUSED.matcher(name).matches()
        && (!name.equals("INLINE") || Token.is(tokens, at - 2, "TABLE"))) {
      throw refusal(name);
    }
    int end = Token.closing(tokens, at + 1);
    List<Token> inside = tokens.subList(at + 2, end);
    if (name.equals("TABLE") && startsWithName(inside, "EXTERN")) {
      int open = Token.is(tokens, end + 1, "EXTEND") ? end + 2 : end + 1;
      int close = Token.is(tokens, open, "(") ? Token.closing(tokens, open) : end;
      return Optional.of(
          new Step(
              quoteIdentifier(
                  extern.apply(inside, tokens.subList(Math.min(open + 1, close), close))),
              close + 1));
    }
    if (AggregateCall.has(name) && !Token.is(tokens, end + 1, "WITHIN")) {
      return Optional.of(aggregate(tokens, name, inside, end + 1));
    }
    if (name.equals("ARRAY") && Token.is(tokens, at + 1, "(")) {
      return Optional.empty();
    }
    boolean isUnit =
        at > 0
            && (tokens.get(at - 1).isString() || tokens.get(at - 1).is("TO"))
            && name.matches("YEAR|MONTH|DAY|HOUR|MINUTE|SECOND");
    if (isUnit && inside.size() == 1 && inside.get(0).text().matches("\\d")) {
      // The precision of an interval.
      return Optional.of(new Step(name, end + 1));
    }
    return function(name, inside).map(sql -> new Step(sql, end + 1));
  }

  private Optional<String> function(String name, List<Token> inside) {
    return Optional.ofNullable(
        switch (name) {
          case "CURRENT_TIMESTAMP", "LOCALTIMESTAMP", "CURRENT_DATE", "NOW" -> now(name);
          case "CURRENT_TIME", "LOCALTIME" -> throw refusal(name);
          // A multi-value string that is null still gives a row, and an array does not.
          case "UNNEST" ->
              "LATERAL explode"
                  + (startsWithName(inside, "MV_TO_ARRAY") ? "_outer(" : "(")
                  + plain(name, inside)
                  + ")";
          case "CAST" -> cast(inside);
          case "ARRAY" -> plain(name, inside);
          case "POSITION" -> plain(name, inside, "IN", "FROM");
          case "SUBSTRING", "SUBSTR" -> plain(name, inside, "FROM", "FOR");
          case "JSON_OBJECT" -> jsonObject(inside);
          case "JSON_VALUE" -> jsonValue(inside);
          case "TRIM" -> trim(inside);
          case "FLOOR", "CEIL", "CEILING" -> rounding(name.equals("FLOOR") ? name : "CEIL", inside);
          case "EXTRACT", "TIMESTAMPADD", "TIMESTAMPDIFF" -> withUnit(name, inside);
          default -> SqlFunctions.has(name) ? plain(name, inside) : null;
        });
  }

  /** A call whose arguments stand between commas, or between some words. */
  private String plain(String name, List<Token> inside, String... words) {
    return SqlFunctions.call(name, arguments(inside, words).toArray(String[]::new));
  }

  private List<String> arguments(List<Token> inside, String... words) {
    return Token.split(inside, ArrayUtils.add(words, ",")).stream().map(this::translate).toList();
  }

  /** A type that Druid lacks is left to Spark. */
  private String cast(List<Token> inside) {
    List<List<Token>> parts = Token.split(inside, "AS");
    if (parts.size() != 2) {
      throw DruidStatement.malformed("a CAST is not a value, AS and a type");
    }
    String value = translate(parts.get(0));
    String written = translate(parts.get(1));
    if (written.matches("(?i)(DECIMAL|DEC|NUMERIC) \\( \\d+( , \\d+)? \\)")) {
      return SqlFunctions.call("CAST", value, string(written));
    }
    return type(parts.get(1))
        .map(type -> SqlFunctions.call("CAST", value, string(type)))
        .orElseGet(() -> "CAST(" + value + " AS " + written + ")");
  }

  /**
   * Spark's name for the type that Druid has for one of SQL's. Lengths and precisions mean nothing.
   */
  private static Optional<String> type(List<Token> tokens) {
    String words =
        tokens.stream()
            .map(Token::text)
            .collect(Collectors.joining(" "))
            .toUpperCase(Locale.ROOT)
            .replaceAll(" \\([\\d, ]*\\)", "");
    String element = words.replaceFirst(" ARRAY$", "");
    Optional<String> type =
        Optional.ofNullable(
            switch (element) {
              case "VARCHAR", "CHAR", "CHARACTER", "CHAR VARYING", "CHARACTER VARYING" -> "STRING";
              case "BIGINT", "INTEGER", "INT", "SMALLINT", "TINYINT" -> "BIGINT";
              case "DOUBLE", "DOUBLE PRECISION", "DECIMAL", "DEC", "NUMERIC", "REAL" -> "DOUBLE";
              case "FLOAT", "BOOLEAN", "DATE" -> element;
              case "TIMESTAMP" -> "TIMESTAMP_LTZ";
              default -> null;
            });
    return type.map(known -> element.equals(words) ? known : "ARRAY<" + known + ">");
  }

  /** Pairs of {@code [KEY] name VALUE value} or {@code name : value}. Druid reserves only VALUE. */
  private String jsonObject(List<Token> inside) {
    List<String> arguments = new ArrayList<>();
    for (List<Token> part : Token.split(inside, ",", "VALUE", ":")) {
      if (part.isEmpty() || Token.is(part, part.size() - 1, ".")) {
        throw new InvalidInputException(
            "Cannot call JSON_OBJECT",
            "a key or a value is missing",
            "If a column is named value, put it in double quotes");
      }
      boolean hasKeyword = arguments.size() % 2 == 0 && part.size() > 1 && part.get(0).is("KEY");
      arguments.add(translate(part.subList(hasKeyword ? 1 : 0, part.size())));
    }
    return SqlFunctions.call("JSON_OBJECT", arguments.toArray(String[]::new));
  }

  private String jsonValue(List<Token> inside) {
    List<List<Token>> parts = Token.split(inside, "RETURNING");
    List<String> arguments = new ArrayList<>(parts.isEmpty() ? List.of() : arguments(parts.get(0)));
    SqlFunctions.requireCount("JSON_VALUE", arguments.size(), 2, 2);
    String type =
        parts.size() == 1
            ? "STRING"
            : type(parts.get(1))
                .orElseThrow(() -> refusal("JSON_VALUE ... RETURNING " + translate(parts.get(1))));
    arguments.add(string(type));
    return SqlFunctions.call("JSON_VALUE", arguments.toArray(String[]::new));
  }

  /** {@code [BOTH | LEADING | TRAILING] [characters] FROM text}, or the text alone. */
  private String trim(List<Token> inside) {
    List<List<Token>> parts = Token.split(inside, "FROM");
    if (parts.size() != 2) {
      SqlFunctions.requireCount("TRIM", Token.split(inside, ",").size(), 1, 1);
      return plain("TRIM", inside);
    }
    List<Token> first = parts.get(0);
    String name =
        Token.is(first, 0, "LEADING") ? "LTRIM" : Token.is(first, 0, "TRAILING") ? "RTRIM" : "TRIM";
    List<Token> characters =
        first.subList(!name.equals("TRIM") || Token.is(first, 0, "BOTH") ? 1 : 0, first.size());
    return SqlFunctions.call(
        name, translate(parts.get(1)), characters.isEmpty() ? "' '" : translate(characters));
  }

  private String rounding(String name, List<Token> inside) {
    int to = inside.size() - 2;
    return Token.is(inside, to, "TO")
        ? SqlFunctions.call(
            "TIME_" + name,
            translate(inside.subList(0, to)),
            string(TimeFunctions.period(name, inside.get(to + 1).text())))
        : plain(name, inside);
  }

  /** A call whose first argument is a unit of time. */
  private String withUnit(String name, List<Token> inside) {
    if (inside.size() < 3 || !inside.get(1).is(name.equals("EXTRACT") ? "FROM" : ",")) {
      throw DruidStatement.malformed(name + " does not start with a unit of time");
    }
    String unit = string(inside.get(0).value().toUpperCase(Locale.ROOT));
    String rest = translate(inside.subList(2, inside.size()));
    return name.equals("EXTRACT")
        ? SqlFunctions.call("TIME_EXTRACT", rest, unit)
        : SqlFunctions.call(name, unit, rest);
  }

  private Step aggregate(List<Token> tokens, String name, List<Token> inside, int after) {
    int end = after;
    for (String clause : List.of("FILTER", "OVER")) {
      if (Token.is(tokens, end, clause) && end + 1 < tokens.size()) {
        end = Token.is(tokens, end + 1, "(") ? Token.closing(tokens, end + 1) + 1 : end + 2;
      }
    }
    if (Token.split(inside, "ORDER").size() > 1) {
      throw new InvalidInputException(
          "Cannot call " + name + " with ORDER BY",
          "Druid's aggregates take none",
          "Use DISTINCT, which sorts, or Spark's sort_array");
    }
    boolean isDistinct = Token.is(inside, 0, "DISTINCT");
    List<String> arguments =
        arguments(inside.subList(isDistinct || Token.is(inside, 0, "ALL") ? 1 : 0, inside.size()));
    return new Step(
        new AggregateCall(name, isDistinct, arguments, translate(tokens.subList(after, end)))
            .translate(context),
        end);
  }

  /** A backslash is an ordinary character in Druid's strings. */
  private static String string(String value) {
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'";
  }

  private static InvalidInputException refusal(String name) {
    String remedy =
        name.equals("LOOKUP")
            ? "Join a table instead"
            : name.contains("COUNT_DISTINCT")
                ? "Use COUNT(DISTINCT ...), whose results cannot be added up later"
                : name.contains("QUANTILE")
                    ? "Use Spark's percentile_approx"
                    : name.matches("LOCALFILES|INLINE|HTTP|S3")
                        ? "Read files with EXTERN"
                        : "Do without it";
    return new InvalidInputException(
        "Cannot use " + name, "Druid has it, and Winnow does not", remedy);
  }
}
