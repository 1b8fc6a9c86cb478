package dev.winnow.jobs.druid.sql;

import static dev.winnow.jobs.druid.sql.SqlValues.STRINGS;
import static org.apache.spark.sql.types.DataTypes.BooleanType;
import static org.apache.spark.sql.types.DataTypes.DoubleType;
import static org.apache.spark.sql.types.DataTypes.LongType;
import static org.apache.spark.sql.types.DataTypes.StringType;
import static org.apache.spark.sql.types.DataTypes.TimestampType;
import static org.apache.spark.sql.types.DataTypes.VariantType;

import dev.winnow.core.InvalidInputException;
import dev.winnow.jobs.druid.expression.SparkValues;
import dev.winnow.jobs.expression.NativeExpression;
import dev.winnow.jobs.expression.ValueType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NullType;

/** Druid's SQL functions that are each one native expression. */
final class ScalarFunctions {
  /** Ends the name of a function's form for filtering rows, if it has another there. */
  static final String AS_FILTER = "_AS_FILTER";

  private static final Map<String, Definition> ALL = new HashMap<>();

  /**
   * One function.
   *
   * @param parameters each is a letter for its type: s for text, n for a number, t for a time, a
   *     for a list, or x for any. It may be followed by ? if it is optional, by * if it can be
   *     repeated, or by = and its default
   * @param template the native expression, with #0 for the first argument, #* for all of them and
   *     #z for the query's time zone
   */
  private record Definition(
      List<String> parameters, Function<List<Expression>, DataType> result, String template) {}

  static {
    numbers();
    strings();
    times();
    lists();
    json();
  }

  private ScalarFunctions() {}

  private static void numbers() {
    define("ABS FLOOR CEIL", "n", x -> widest(x), "#name(#*)");
    define("ROUND", "n n?", x -> widest(x.subList(0, 1)), "round(#*)");
    define(
        "TRUNCATE TRUNC",
        "n n=0",
        x -> widest(x.subList(0, 1)),
        "cast(cast(#0 * pow(10, #1), 'LONG'), 'DOUBLE') / pow(10, #1)");
    define("EXP LOG10 SQRT SIN COS TAN COT ASIN ACOS ATAN", "n", DoubleType, "#name(#*)");
    define("LN", "n", DoubleType, "log(#*)");
    define("POWER", "n n", DoubleType, "pow(#*)");
    define("ATAN2", "n n", DoubleType, "atan2(#*)");
    define("RADIANS", "n", DoubleType, "toRadians(#*)");
    define("DEGREES", "n", DoubleType, "toDegrees(#*)");
    define("PI", "", DoubleType, "pi()");
    define("DIV", "n n", LongType, "div(#*)");
    define("MOD", "n n", x -> widest(x), "#0 % #1");
    define("SAFE_DIVIDE", "n n", x -> widest(x), "safe_divide(#*)");
    define("GREATEST LEAST", "x*", x -> widest(x), "#name(#*)");
    define("BITWISE_AND", "n n", LongType, "bitwiseAnd(#*)");
    define("BITWISE_OR", "n n", LongType, "bitwiseOr(#*)");
    define("BITWISE_XOR", "n n", LongType, "bitwiseXor(#*)");
    define("BITWISE_COMPLEMENT", "n", LongType, "bitwiseComplement(#*)");
    define("BITWISE_SHIFT_LEFT", "n n", LongType, "bitwiseShiftLeft(#*)");
    define("BITWISE_SHIFT_RIGHT", "n n", LongType, "bitwiseShiftRight(#*)");
    define(
        "BITWISE_CONVERT_DOUBLE_TO_LONG_BITS", "n", LongType, "bitwiseConvertDoubleToLongBits(#*)");
    define(
        "BITWISE_CONVERT_LONG_BITS_TO_DOUBLE",
        "n",
        DoubleType,
        "bitwiseConvertLongBitsToDouble(#*)");
    define(
        "HUMAN_READABLE_BINARY_BYTE_FORMAT HUMAN_READABLE_DECIMAL_BYTE_FORMAT"
            + " HUMAN_READABLE_DECIMAL_FORMAT",
        "n n?",
        StringType,
        "#name(#*)");
  }

  private static void strings() {
    define("CONCAT", "s s*", StringType, "concat(#*)");
    define("TEXTCAT", "s s", StringType, "concat(#*)");
    define("LOWER UPPER REVERSE DECODE_BASE64_UTF8", "s", StringType, "#name(#*)");
    define("LENGTH CHAR_LENGTH CHARACTER_LENGTH STRLEN", "s", LongType, "strlen(#*)");
    define("LEFT RIGHT REPEAT", "s n", StringType, "#name(#*)");
    define("LPAD RPAD", "s n s='\\u0020'", StringType, "#name(#*)");
    define("LTRIM RTRIM", "s s?", StringType, "#name(#*)");
    define("BTRIM TRIM", "s s?", StringType, "trim(#*)");
    define("REPLACE REGEXP_REPLACE", "s s s", StringType, "#name(#*)");
    define("SUBSTRING SUBSTR", "s n n=-1", StringType, "substring(#0, #1 - 1, #2)");
    define("STRPOS", "s s", LongType, "strpos(#*) + 1");
    define("POSITION", "s s n=1", LongType, "strpos(#1, #0, #2 - 1) + 1");
    define("PARSE_LONG", "s n?", LongType, "parse_long(#*)");
    define("STRING_FORMAT", "s x*", StringType, "format(#*)");
    define("REGEXP_EXTRACT", "s s n?", StringType, "regexp_extract(#*)");
    define("REGEXP_LIKE CONTAINS_STRING ICONTAINS_STRING", "s s", BooleanType, "#name(#*)");
    define("IPV4_MATCH IPV6_MATCH", "x s", BooleanType, "#name(#*)");
    define("IPV4_PARSE", "x", LongType, "ipv4_parse(#*)");
    define("IPV4_STRINGIFY", "x", StringType, "ipv4_stringify(#*)");
  }

  private static void times() {
    define("TIME_FLOOR", "t s t=null s=#z", TimestampType, "timestamp_floor(#*)");
    define("TIME_CEIL", "t s t=null s=#z", TimestampType, "timestamp_ceil(#*)");
    define("TIME_SHIFT", "t s n s=#z", TimestampType, "timestamp_shift(#*)");
    define("TIME_EXTRACT", "t s s=#z", LongType, "timestamp_extract(#*)");
    define("TIME_PARSE", "s s=null s=#z", TimestampType, "timestamp_parse(#*)");
    define(
        "TIME_FORMAT",
        "t s=" + NativeExpression.quote("yyyy-MM-dd'T'HH:mm:ss.SSSZZ") + " s=#z",
        StringType,
        "timestamp_format(#*)");
    define("MILLIS_TO_TIMESTAMP", "n", TimestampType, "#0");
    define("TIMESTAMP_TO_MILLIS", "t", LongType, "#0");
  }

  private static void lists() {
    define("ARRAY_APPEND", "a x", x -> listOf(x.subList(0, 1)), "array_append(#*)");
    define("ARRAY_PREPEND", "x a", x -> listOf(x.subList(1, 2)), "array_prepend(#*)");
    define("ARRAY_CONCAT", "a a", x -> listOf(x.subList(0, 1)), "array_concat(#*)");
    define("ARRAY_SLICE", "a n n?", x -> listOf(x.subList(0, 1)), "array_slice(#*)");
    define("ARRAY_OFFSET ARRAY_ORDINAL", "a n", x -> elementOf(x.get(0).dataType()), "#name(#*)");
    define("ARRAY_OFFSET_OF ARRAY_ORDINAL_OF", "a x", LongType, "#name(#*)");
    define("ARRAY_CONTAINS ARRAY_OVERLAP", "a a", BooleanType, "#name(#*)");
    define("SCALAR_IN_ARRAY", "x a", BooleanType, "scalar_in_array(#*)");
    define("ARRAY_LENGTH MV_LENGTH", "a", LongType, "array_length(#*)");
    define("ARRAY_QUANTILE", "a n", DoubleType, "array_quantile(#*)");
    define("ARRAY_TO_STRING MV_TO_STRING", "a s", StringType, "array_to_string(#*)");
    define("STRING_TO_ARRAY STRING_TO_MV", "s s", STRINGS, "string_to_array(#*)");
    define("MV_TO_ARRAY", "a", STRINGS, "#0");
    define("ARRAY_TO_MV", "a", STRINGS, orNull("#0"));
    define("MV_APPEND", "a s", STRINGS, "array_append(#*)");
    define("MV_PREPEND", "s a", STRINGS, "array_prepend(#*)");
    define("MV_CONCAT", "a a", STRINGS, "array_concat(#*)");
    define("MV_SLICE", "a n n?", STRINGS, orNull("array_slice(#*)"));
    define("MV_OFFSET", "a n", StringType, "array_offset(#*)");
    define("MV_ORDINAL", "a n", StringType, "array_ordinal(#*)");
    define("MV_OFFSET_OF", "a x", LongType, "array_offset_of(#*)");
    define("MV_ORDINAL_OF", "a x", LongType, "array_ordinal_of(#*)");
    define("MV_CONTAINS", "a a", BooleanType, "array_contains(mv_harmonize_nulls(#0), #1)");
    define("MV_OVERLAP", "a a", BooleanType, "array_overlap(mv_harmonize_nulls(#0), #1)");
    define("MV_FILTER_ONLY", "a a", STRINGS, orNull("filter((x) -> array_contains(#1, x), #0)"));
    define("MV_FILTER_NONE", "a a", STRINGS, orNull("filter((x) -> !array_contains(#1, x), #0)"));
    // As filters, these two are unknown for a null unless they look for one.
    for (String name : List.of("CONTAINS", "OVERLAP")) {
      define(
          "MV_" + name + AS_FILTER,
          "a a",
          BooleanType,
          "if(isnull(#0) && !array_contains(#1, [null]), null, array_"
              + name.toLowerCase(Locale.ROOT)
              + "(mv_harmonize_nulls(#0), #1))");
    }
  }

  /** A multi-value string with no value is null. */
  private static String orNull(String list) {
    return "if(array_length(" + list + ") > 0, " + list + ", null)";
  }

  private static void json() {
    define("JSON_QUERY JSON_QUERY_ARRAY", "x s", VariantType, "#name(#*)");
    define("JSON_KEYS", "x s", STRINGS, "json_keys(#*)");
    define("JSON_PATHS", "x", STRINGS, "json_paths(#*)");
    define("JSON_OBJECT JSON_MERGE", "x x*", VariantType, "#name(#*)");
    define("PARSE_JSON TRY_PARSE_JSON", "s", VariantType, "#name(#*)");
    define("TO_JSON_STRING", "x", StringType, "to_json_string(#*)");
  }

  private static void define(String names, String parameters, DataType result, String template) {
    define(names, parameters, x -> result, template);
  }

  private static void define(
      String names,
      String parameters,
      Function<List<Expression>, DataType> result,
      String template) {
    List<String> each = parameters.isEmpty() ? List.of() : List.of(parameters.split(" "));
    for (String name : names.split(" ")) {
      ALL.put(
          name,
          new Definition(each, result, template.replace("#name", name.toLowerCase(Locale.ROOT))));
    }
  }

  /** Text if any value is, or else a double if any is, or else a long. */
  static DataType widest(List<Expression> values) {
    List<ValueType> types =
        values.stream()
            .filter(value -> !(value.dataType() instanceof NullType))
            .map(value -> SparkValues.typeOf(elementOf(value.dataType())))
            .toList();
    return types.contains(ValueType.JSON)
        ? VariantType
        : types.isEmpty() || types.contains(ValueType.STRING)
            ? StringType
            : types.contains(ValueType.DOUBLE) ? DoubleType : LongType;
  }

  static DataType listOf(List<Expression> values) {
    return DataTypes.createArrayType(widest(values));
  }

  private static DataType elementOf(DataType type) {
    DataType element = type instanceof ArrayType array ? array.elementType() : type;
    return SparkValues.isNested(element)
        ? VariantType
        : SparkValues.typeOf(SparkValues.typeOf(element));
  }

  static boolean has(String name) {
    return ALL.containsKey(name);
  }

  static Expression call(String name, List<Expression> given, SqlValues values) {
    Definition function = Objects.requireNonNull(ALL.get(name));
    List<String> parameters = function.parameters;
    long least = parameters.stream().filter(parameter -> parameter.length() == 1).count();
    boolean repeats = parameters.stream().anyMatch(parameter -> parameter.endsWith("*"));
    SqlFunctions.requireCount(
        name, given.size(), least, repeats ? Integer.MAX_VALUE : parameters.size());
    List<Expression> arguments = new ArrayList<>();
    Set<Integer> mapped = new HashSet<>();
    for (Expression argument : given) {
      char type = parameters.get(Math.min(arguments.size(), parameters.size() - 1)).charAt(0);
      if (type == 'n' && SqlValues.isTime(argument)) {
        throw new InvalidInputException(
            "Cannot call " + name,
            "it is given a time where it takes a number",
            "Use a function of times, or TIMESTAMP_TO_MILLIS");
      }
      if (type == 's' && SqlValues.isMultiValue(argument)) {
        mapped.add(arguments.size());
      }
      arguments.add(
          switch (type) {
            case 's' -> values.cast(argument, StringType);
            case 'n' -> values.number(argument);
            case 't' ->
                SqlValues.isText(argument) ? values.cast(argument, TimestampType) : argument;
            default -> argument;
          });
    }
    List<String> texts =
        new ArrayList<>(IntStream.range(0, given.size()).mapToObj(i -> "#" + i).toList());
    String template = function.template;
    for (String absent :
        parameters.stream()
            .skip(given.size())
            .filter(parameter -> parameter.contains("="))
            .toList()) {
      template = template.replace("#" + texts.size(), absent.substring(2));
      texts.add(absent.substring(2));
    }
    DataType result = function.result.apply(arguments);
    if (!mapped.isEmpty() && !result.equals(StringType) && !result.equals(BooleanType)) {
      throw new InvalidInputException(
          "Cannot call " + name,
          "it is given a multi-value string, and its result is a single value",
          "Pick one value with MV_OFFSET, or use UNNEST");
    }
    return values.call(
        name,
        template.replace("#*", String.join(", ", texts)),
        arguments,
        !mapped.isEmpty() && result.equals(StringType) ? STRINGS : result,
        mapped);
  }
}
