package dev.winnow.jobs.druid.filter;

import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.json.JsonSpec;
import dev.winnow.core.time.Interval;
import dev.winnow.jobs.druid.expression.ExpressionParser;
import dev.winnow.jobs.druid.expression.Field;
import dev.winnow.jobs.druid.expression.Fields;
import dev.winnow.jobs.druid.expression.Patterns;
import dev.winnow.spark.schema.Catalyst;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;

/** The filters that test a column. Each is true, false or unknown for a row, as in Druid. */
record ColumnFilters(JsonSpec filter, Fields fields) {
  static final List<String> TYPES =
      List.of(
          "selector",
          "in",
          "inType",
          "bound",
          "range",
          "equals",
          "null",
          "like",
          "regex",
          "search",
          "interval",
          "columnComparison",
          "expression",
          "arrayContainsElement");

  private static final List<String> VALUE_TYPES = List.of("STRING", "LONG", "DOUBLE", "FLOAT");

  Column compile(String type) {
    return switch (type) {
      case "selector" -> among(dimension("value"), List.of(filter.get("value")));
      case "in" -> among(dimension("values"), filter.get("values").required().list());
      case "inType" -> typedAmong(column("matchValueType", "values", "sortedValues"));
      case "equals" -> equal(column("matchValueType", "matchValue"));
      case "null" -> any(column(), value -> value.column().isNull());
      case "bound" ->
          bound(
              dimension(
                  "lower", "upper", "lowerStrict", "upperStrict", "ordering", "alphaNumeric"));
      case "range" -> range(column("matchValueType", "lower", "upper", "lowerOpen", "upperOpen"));
      case "like" ->
          matching(
              dimension("pattern", "escape"),
              filter.get("pattern").as(text -> Patterns.like(text, filter.get("escape").text(""))));
      case "regex" -> matching(dimension("pattern"), filter.get("pattern").as(Patterns::regex));
      case "search" -> search(dimension("query"), filter.get("query").required());
      case "interval" -> inIntervals(dimension("intervals"));
      case "columnComparison" ->
          comparison(filter.allowing("type", "dimensions").get("dimensions"));
      case "expression" ->
          ExpressionParser.parse(
                  filter.allowing("type", "expression", "filterTuning").get("expression"), fields)
              .truth();
      default -> containsElement(column("elementMatchValueType", "elementMatchValue"));
    };
  }

  private Field dimension(String... others) {
    return named("dimension", others);
  }

  private Field column(String... others) {
    return named("column", others);
  }

  private Field named(String key, String[] others) {
    filter.allowing(
        Stream.concat(Stream.of("type", key, "filterTuning"), Stream.of(others))
            .toArray(String[]::new));
    return filter.get(key).as(fields::require);
  }

  /** A multi-value field matches if any of its values does. An empty list is a null. */
  private static Column any(Field field, Function<Field, Column> test) {
    if (!field.isMultiValue()) {
      return test.apply(field);
    }
    Column none = lit(null).cast(((ArrayType) field.type()).elementType());
    return functions
        .when(
            functions.array_size(field.column()).gt(0),
            functions.exists(field.column(), value -> test.apply(field.element(value))))
        .otherwise(test.apply(field.element(none)));
  }

  /** Strings, which a numeric column reads as numbers. Null among them means IS NULL. */
  private static Column among(Field field, List<JsonSpec> values) {
    List<String> texts = values.stream().filter(JsonSpec::isPresent).map(JsonSpec::text).toList();
    return orNull(
        field, value -> Comparisons.isAmong(value, texts, false), texts.size() < values.size());
  }

  private Column typedAmong(Field field) {
    boolean asNumbers = isNumeric(filter.get("matchValueType"));
    List<JsonSpec> values =
        filter.get("sortedValues").optional().orElse(filter.get("values")).required().list();
    List<String> texts = values.stream().filter(JsonSpec::isPresent).map(JsonSpec::text).toList();
    return orNull(
        field, value -> Comparisons.isAmong(value, texts, asNumbers), texts.size() < values.size());
  }

  private static Column orNull(Field field, Function<Field, Column> test, boolean matchesNull) {
    return any(
        field,
        value -> matchesNull ? value.column().isNull().or(test.apply(value)) : test.apply(value));
  }

  private static boolean isNumeric(JsonSpec type) {
    return !type.oneOf("value type", VALUE_TYPES).equals("STRING");
  }

  private Column equal(Field field) {
    JsonSpec type = filter.get("matchValueType");
    JsonSpec wanted = filter.get("matchValue").required();
    Matcher array = Pattern.compile("ARRAY<(STRING|LONG|DOUBLE|FLOAT)>").matcher(type.text());
    if (!array.matches()) {
      boolean asNumbers = isNumeric(type);
      return any(field, value -> Comparisons.isAmong(value, List.of(wanted.text()), asNumbers));
    }
    Field list = asList(field);
    List<Column> tests =
        new ArrayList<>(List.of(functions.array_size(list.column()).equalTo(wanted.list().size())));
    for (JsonSpec element : wanted.list()) {
      tests.add(
          isElement(
              list.element(functions.get(list.column(), lit(tests.size() - 1))),
              element,
              !array.group(1).equals("STRING")));
    }
    return functions.when(list.column().isNotNull(), Catalyst.allOf(tests));
  }

  private Column containsElement(Field field) {
    Field list = asList(field);
    boolean asNumbers = isNumeric(filter.get("elementMatchValueType"));
    return functions.exists(
        list.column(),
        element -> isElement(list.element(element), filter.get("elementMatchValue"), asNumbers));
  }

  private static Column isElement(Field element, JsonSpec wanted, boolean asNumbers) {
    return wanted.isPresent()
        ? Comparisons.isAmong(element, List.of(wanted.text()), asNumbers).eqNullSafe(true)
        : element.column().isNull();
  }

  /** A single value counts as a list of one. */
  private static Field asList(Field field) {
    return field.isMultiValue()
        ? field
        : Field.of(
            functions.when(field.column().isNotNull(), functions.array(field.column())),
            DataTypes.createArrayType(field.type()));
  }

  /**
   * Never unknown: a null is below every bound. Without an ordering, Druid would compare numbers as
   * text.
   */
  private Column bound(Field field) {
    JsonSpec given = filter.get("ordering");
    JsonSpec name = given.node().isObject() ? given.get("type") : given;
    String ordering =
        name.isPresent()
            ? name.as(text -> Comparisons.ordering(text))
            : filter.get("alphaNumeric").flag(false)
                ? "alphanumeric"
                : field.isNumeric() ? "numeric" : "lexicographic";
    return any(
        field,
        value ->
            functions.coalesce(
                between(value, "Strict", ordering), lit(!filter.get("lower").isPresent())));
  }

  private Column range(Field field) {
    boolean asNumbers = isNumeric(filter.get("matchValueType"));
    return any(
        field,
        value -> {
          boolean numbers = asNumbers || value.type() instanceof NumericType;
          Column inside = between(value, "Open", numbers ? "numeric" : "lexicographic");
          return numbers ? inside.and(Comparisons.isNumber(value)) : inside;
        });
  }

  private Column between(Field value, String strictSuffix, String ordering) {
    List<Column> tests = new ArrayList<>();
    for (String end : List.of("lower", "upper")) {
      String operator =
          (end.equals("lower") ? ">" : "<")
              + (filter.get(end + strictSuffix).flag(false) ? "" : "=");
      filter
          .get(end)
          .optional()
          .ifPresent(
              limit -> tests.add(Comparisons.compare(value, operator, limit.text(), ordering)));
    }
    if (tests.isEmpty()) {
      throw filter.refuse("it has neither lower nor upper", "Give one or both");
    }
    return Catalyst.allOf(tests);
  }

  private static Column matching(Field field, Pattern pattern) {
    return any(field, value -> value.text().rlike(pattern.pattern()));
  }

  private static Column search(Field field, JsonSpec query) {
    String type =
        query
            .get("type")
            .oneOf(
                "search type",
                List.of("contains", "insensitive_contains", "fragment", "regex", "all"));
    query.allowing("type", "value", "values", "pattern", "caseSensitive");
    if (type.equals("regex")) {
      return matching(field, query.get("pattern").as(Patterns::regex));
    }
    List<String> parts =
        type.equals("all")
            ? List.of("")
            : type.equals("fragment")
                ? query.get("values").required().texts()
                : List.of(query.get("value").text());
    boolean exact = query.get("caseSensitive").flag(false) && !type.equals("insensitive_contains");
    return matching(
        field,
        Pattern.compile(
            (exact ? "(?s)" : "(?siu)")
                + parts.stream()
                    .map(part -> "(?=.*" + Pattern.quote(part) + ")")
                    .collect(Collectors.joining("", "\\A", ""))));
  }

  private Column inIntervals(Field field) {
    List<Interval> intervals =
        filter.get("intervals").required().list().stream()
            .map(interval -> interval.as(Interval::parse))
            .toList();
    return any(
        field,
        value ->
            Catalyst.anyOf(
                    intervals.stream()
                        .map(
                            interval ->
                                Comparisons.compare(value, ">=", "" + interval.start(), "numeric")
                                    .and(
                                        Comparisons.compare(
                                            value, "<", "" + interval.end(), "numeric")))
                        .toList())
                .eqNullSafe(true));
  }

  /** Two-valued, and a null equals a null. Multi-value columns need one value in common. */
  private Column comparison(JsonSpec dimensions) {
    List<Column> lists = new ArrayList<>();
    for (JsonSpec dimension : dimensions.list()) {
      JsonSpec name =
          dimension.node().isObject()
              ? dimension.allowing("type", "dimension", "outputName", "outputType").get("dimension")
              : dimension;
      Field field = name.as(fields::require);
      Column nothing = functions.array(lit(null).cast(DataTypes.StringType));
      lists.add(
          field.isMultiValue()
              ? functions
                  .when(functions.array_size(field.text()).gt(0), field.text())
                  .otherwise(nothing)
              : functions.array(field.text()));
    }
    if (lists.size() < 2) {
      throw dimensions.refuse("it names fewer than two columns", "Name two or more");
    }
    List<Column> tests = new ArrayList<>();
    for (int first = 0; first < lists.size(); first++) {
      for (Column second : lists.subList(first + 1, lists.size())) {
        tests.add(functions.array_size(functions.array_intersect(lists.get(first), second)).gt(0));
      }
    }
    return Catalyst.allOf(tests);
  }
}
