package dev.winnow.jobs.druid;

import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.json.JsonSpec;
import dev.winnow.jobs.druid.expression.Field;
import dev.winnow.jobs.druid.expression.Fields;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.MetadataChanges;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;

/**
 * A {@code dimensionsSpec}: which fields become columns, and of what type.
 *
 * @param discovery what becomes of the fields that are not listed
 */
record DimensionsSpec(List<Dimension> listed, Set<String> excluded, Discovery discovery) {
  enum Discovery {
    NONE,
    AS_STRINGS,
    TYPED
  }

  record Dimension(String name, String type, String multiValueHandling) {
    boolean isTime() {
      return name.equals(MetadataChanges.DEFAULT_TIME_COLUMN);
    }
  }

  /**
   * A column of the output.
   *
   * @param problem why a row's value does not fit it, or null
   */
  record Output(String name, Column value, Column problem) {}

  /** Without a spec, every field is kept with its type. So is every column of a table. */
  static DimensionsSpec parse(JsonSpec spec, boolean readsTables) {
    spec.allowing(
        "dimensions",
        "dimensionExclusions",
        "includeAllDimensions",
        "useSchemaDiscovery",
        "forceSegmentSortByTime",
        "spatialDimensions");
    spec.get("spatialDimensions").requireEmpty();
    List<Dimension> all =
        spec.get("dimensions").list().stream().map(DimensionsSpec::dimension).toList();
    JsonSpec timeFirst = spec.get("forceSegmentSortByTime");
    if (!timeFirst.flag(true) && all.stream().skip(1).anyMatch(Dimension::isTime)) {
      throw timeFirst.refuse(
          "Winnow does not sort rows by the order of the dimensions",
          "Take it out, and set the table's property cluster-by");
    }
    List<Dimension> listed = all.stream().filter(one -> !one.isTime()).toList();
    Set<String> excluded = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    excluded.addAll(spec.get("dimensionExclusions").texts());
    boolean typed = spec.get("useSchemaDiscovery").flag(false);
    boolean discovers = typed || listed.isEmpty() || spec.get("includeAllDimensions").flag(false);
    Discovery discovery =
        (typed || readsTables || !spec.isPresent()) ? Discovery.TYPED : Discovery.AS_STRINGS;
    return new DimensionsSpec(listed, excluded, discovers ? discovery : Discovery.NONE);
  }

  private static Dimension dimension(JsonSpec spec) {
    if (!spec.node().isObject()) {
      return new Dimension(spec.text(), "string", "SORTED_ARRAY");
    }
    spec.allowing(
        "name",
        "type",
        "multiValueHandling",
        "createBitmapIndex",
        "formatVersion",
        "castToType",
        "columnFormatSpec");
    JsonSpec cast = spec.get("castToType");
    if (cast.isPresent() && !cast.text().equals("COMPLEX<json>")) {
      List<String> casts =
          Stream.of("STRING", "LONG", "FLOAT", "DOUBLE")
              .flatMap(type -> Stream.of(type, "ARRAY<" + type + ">"))
              .toList();
      return new Dimension(
          spec.get("name").text(), cast.oneOf("type", casts).toLowerCase(Locale.ROOT), "ARRAY");
    }
    List<String> types = List.of("string", "long", "float", "double", "json", "auto");
    return new Dimension(
        spec.get("name").text(),
        spec.get("type").isPresent() ? spec.get("type").oneOf("dimension type", types) : "string",
        spec.get("multiValueHandling").text("SORTED_ARRAY").toUpperCase(Locale.ROOT));
  }

  /** Whether these columns would come out just as they are. */
  boolean keepsAll(Columns columns) {
    Map<String, String> types =
        Map.of("string", "string", "long", "bigint", "float", "float", "double", "double");
    for (Dimension dimension : listed) {
      String type = typeOf(columns, dimension).orElse(null);
      if (type == null
          || dimension.type.startsWith("array")
          || !types.getOrDefault(dimension.type, type).equals(type)) {
        return false;
      }
    }
    return discovery != Discovery.AS_STRINGS && omitted(columns).findAny().isEmpty();
  }

  private static Optional<String> typeOf(Columns columns, Dimension dimension) {
    return columns.find(dimension.name).map(field -> field.dataType().simpleString());
  }

  /** The columns of a table that would not come out. */
  Stream<StructField> omitted(Columns columns) {
    return Stream.of(columns.schema().fields())
        .filter(field -> !field.name().equals(columns.time().name()) && !isListed(field.name()))
        .filter(field -> discovery == Discovery.NONE || excluded.contains(field.name()));
  }

  /** For a table's rows. A column of a type that Druid lacks, such as a date, stays as it is. */
  DimensionsSpec ofTable(Columns columns) {
    List<Dimension> dimensions = new ArrayList<>();
    for (Dimension one : listed) {
      String type = typeOf(columns, one).orElse("string");
      boolean isInDruid = type.matches("(array<)?(string|boolean|\\w*int|float|double)>?");
      boolean keepsType = one.type.equals("string") && !isInDruid;
      dimensions.add(keepsType ? new Dimension(one.name, "auto", one.multiValueHandling) : one);
    }
    return new DimensionsSpec(dimensions, excluded, discovery);
  }

  /** Whether a field that the rows have is taken without being listed. */
  boolean discovers(String name) {
    return discovery != Discovery.NONE && !isListed(name) && !excluded.contains(name);
  }

  /** The same, with some more columns listed as they are. */
  DimensionsSpec listing(List<String> names) {
    Stream<Dimension> more = names.stream().map(name -> new Dimension(name, "auto", "ARRAY"));
    return new DimensionsSpec(Stream.concat(listed.stream(), more).toList(), excluded, discovery);
  }

  boolean isListed(String name) {
    return listed.stream().anyMatch(one -> one.name.equalsIgnoreCase(name));
  }

  /**
   * The output's dimensions.
   *
   * @param typed each field with its own type
   * @param canDiscover whether a field may become a dimension without being listed
   */
  List<Output> outputs(Fields fields, Map<String, Column> typed, Predicate<String> canDiscover) {
    Map<String, Column> anyCase = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    anyCase.putAll(typed);
    List<Output> outputs = new ArrayList<>();
    for (Dimension dimension : listed) {
      Field field = fields.find(dimension.name).orElse(Field.nulls());
      outputs.add(
          dimension.type.matches("json|auto")
              ? plain(dimension.name, anyCase.getOrDefault(dimension.name, field.text()))
              : convert(dimension, field));
    }
    typed.forEach(
        (name, column) -> {
          if (discovers(name) && canDiscover.test(name)) {
            outputs.add(
                discovery == Discovery.TYPED
                    ? plain(name, column)
                    : convert(new Dimension(name, "string", "SORTED_ARRAY"), fields.require(name)));
          }
        });
    return outputs;
  }

  static Output plain(String name, Column value) {
    return new Output(name, value, lit(null).cast(DataTypes.StringType));
  }

  static Output convert(Dimension dimension, Field field) {
    if (dimension.type.startsWith("array<")) {
      return list(dimension.name, field, dimension.type.replaceAll("array<|>", ""));
    }
    if (!dimension.type.equals("string")) {
      return number(dimension.name, field, dimension.type);
    }
    if (!field.isMultiValue()) {
      return plain(dimension.name, field.text());
    }
    Column values =
        switch (dimension.multiValueHandling) {
          case "ARRAY" -> field.text();
          case "SORTED_SET" -> functions.sort_array(functions.array_distinct(field.text()));
          default -> functions.sort_array(field.text());
        };
    // A multi-value string with no value is null.
    return plain(dimension.name, functions.when(functions.array_size(field.text()).gt(0), values));
  }

  /** Converts to a list of strings or numbers, of which a single value makes one. */
  private static Output list(String name, Field field, String type) {
    Column texts = field.isMultiValue() ? field.text() : Field.listOf(field.text());
    if (type.equals("string")) {
      return plain(name, texts);
    }
    Function<Column, Output> element =
        text -> number(name, Field.of(text, DataTypes.StringType), type);
    Column problems =
        functions.array_compact(functions.transform(texts, text -> element.apply(text).problem));
    return new Output(
        name,
        functions.transform(texts, text -> element.apply(text).value),
        functions.get(problems, lit(0)));
  }

  /** Converts to long, float or double. Blank text is null, and other non-numbers are problems. */
  static Output number(String name, Field field, String type) {
    Column number =
        field.asNumber(
            type.equals("long")
                ? DataTypes.LongType
                : type.equals("float") ? DataTypes.FloatType : DataTypes.DoubleType);
    Column excerpt = functions.left(field.text(), lit(60));
    Column problem =
        functions.concat(lit("'"), excerpt, lit("' in '" + name + "' is not a " + type));
    Column isBad = number.isNull().and(functions.trim(field.text()).notEqual(""));
    return new Output(name, number, functions.when(isBad, problem));
  }
}
