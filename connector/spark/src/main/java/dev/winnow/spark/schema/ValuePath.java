package dev.winnow.spark.schema;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.Names;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VariantType;

/**
 * Where values are in a row: {@code a.b} through structs and arrays, {@code m['k']} in a map,
 * {@code c:a.b} in JSON text or a VARIANT, or {@code c:*} anywhere in a text.
 *
 * @param names of fields and of map keys; which each is follows from the types
 * @param json the names inside JSON, if the path leads there
 */
public record ValuePath(List<String> names, List<String> json, boolean isAnywhere)
    implements Serializable {
  private static final String NAME =
      "`(?:[^`]|``)++`|[^\\s.:\\[\\],`'*](?:[^.:\\[\\],`'*]*[^\\s.:\\[\\],`'*])?";
  private static final Pattern STEP =
      Pattern.compile(
          "\\s*(?:([.:]?)\\s*("
              + NAME
              + "|\\*)|(:?)\\[\\s*(?:'((?:[^']|'')*+)'|\"([^\"]*+)\"|\\*)\\s*])\\s*");

  public static ValuePath of(List<String> names) {
    return new ValuePath(names, List.of(), false);
  }

  /** Whether it means whole values, and nothing inside a text. */
  public boolean isWhole() {
    return json.isEmpty() && !isAnywhere;
  }

  /**
   * Reads paths with commas between them. A column's own name needs no quotes, whatever it holds.
   */
  public static List<ValuePath> parseAll(String text, StructType schema) {
    return Names.split(text).stream().map(item -> parse(item, schema)).toList();
  }

  public static ValuePath parse(String text, StructType schema) {
    return Columns.find(schema, text).isPresent() ? of(List.of(text)) : parse(text);
  }

  private static ValuePath parse(String text) {
    List<String> names = new ArrayList<>();
    List<String> json = new ArrayList<>();
    boolean isInJson = false;
    Matcher step = STEP.matcher(text);
    for (int at = 0; at < text.length(); at = step.end()) {
      if (!step.region(at, text.length()).lookingAt()) {
        throw unreadable(text);
      }
      String before = Objects.requireNonNullElse(step.group(1), step.group(3));
      String name = step.group(2);
      if (before.equals(":")
          && "*".equals(name)
          && at > 0
          && !isInJson
          && step.end() == text.length()) {
        return new ValuePath(names, List.of(), true);
      }
      boolean isInPlace =
          at == 0 ? name != null && before.isEmpty() : name == null || !before.isEmpty();
      if (!isInPlace || "*".equals(name) || (before.equals(":") && isInJson)) {
        throw unreadable(text);
      }
      isInJson |= before.equals(":");
      List<String> into = isInJson ? json : names;
      if (name == null) {
        Stream.of(step.group(4), step.group(5))
            .filter(Objects::nonNull)
            .map(key -> key.replace("''", "'"))
            .forEach(into::add);
      } else if (!(before.equals(":") && name.equals("$"))) {
        into.add(unquoted(name));
      }
    }
    return new ValuePath(names, json, false);
  }

  private static InvalidInputException unreadable(String text) {
    return new InvalidInputException(
        "Cannot read the path " + text,
        "it is none of a.b, m['key'], column:a.b and column:*",
        "Mend it. An array needs no index, for the path leads to every element");
  }

  /**
   * A path in one schema.
   *
   * @param fields the struct fields along it
   * @param steps for each name, the field that it means, or nothing for a map's key
   * @param type what it leads to
   */
  public record Resolved(
      ValuePath path,
      List<StructField> fields,
      List<Optional<StructField>> steps,
      DataType type,
      boolean isNullable,
      boolean isSingle) {
    /** The same path, where its fields are others. */
    public ValuePath along(List<StructField> others) {
      Iterator<StructField> next = others.iterator();
      List<String> names = new ArrayList<>();
      for (int i = 0; i < steps.size(); i++) {
        names.add(steps.get(i).isPresent() ? next.next().name() : path.names.get(i));
      }
      return new ValuePath(names, path.json, path.isAnywhere);
    }

    /** The keys that it gives for maps, outer ones first. */
    public List<String> keys() {
      return IntStream.range(0, steps.size())
          .filter(i -> steps.get(i).isEmpty())
          .mapToObj(path.names::get)
          .toList();
    }

    /** The path as a property has it. */
    public String text() {
      return text(StructField::name);
    }

    String text(Function<StructField, String> naming) {
      StringBuilder text = new StringBuilder();
      for (int i = 0; i < steps.size(); i++) {
        String name = steps.get(i).map(naming).orElse(path.names.get(i));
        text.append(
            steps.get(i).isEmpty()
                ? "['" + name.replace("'", "''") + "']"
                : (i == 0 ? "" : ".") + QuotingUtils.quoteIfNeeded(name));
      }
      return text
          + (path.isAnywhere
              ? ":*"
              : path.json.isEmpty()
                  ? ""
                  : path.json.stream()
                      .map(QuotingUtils::quoteIfNeeded)
                      .collect(Collectors.joining(".", ":", "")));
    }
  }

  /** As a property has it. A column goes by its bare name, unless a list could not hold that. */
  public String text(StructType schema) {
    String name = names.get(0);
    if (equals(of(List.of(name))) && name.matches("[^,`\\[\\s]([^,`\\[]*[^,`\\[\\s])?")) {
      return name;
    }
    String text = resolve(schema).text();
    // A column of that very name would be taken for it.
    return Columns.find(schema, text).isPresent() && text.startsWith(name)
        ? "`" + name + "`" + text.substring(name.length())
        : text;
  }

  /** Whether a path, whatever schema it is read in, may lead through a field of some name. */
  public static boolean mayName(String text, String field) {
    return text.equalsIgnoreCase(field)
        || Stream.concat(
                Stream.of(text.split("\\.")),
                STEP.matcher(text)
                    .results()
                    .map(step -> step.group(2))
                    .filter(Objects::nonNull)
                    .map(ValuePath::unquoted))
            .anyMatch(field::equalsIgnoreCase);
  }

  private static String unquoted(String name) {
    return name.startsWith("`") ? name.substring(1, name.length() - 1).replace("``", "`") : name;
  }

  public Optional<Resolved> find(StructType schema) {
    try {
      return Optional.of(resolve(schema));
    } catch (InvalidInputException fitsNoColumn) {
      return Optional.empty();
    }
  }

  /** Follows the path, and then any arrays and maps that it ends at, down to single values. */
  public Resolved resolve(StructType schema) {
    List<Optional<StructField>> steps = new ArrayList<>();
    DataType type = schema;
    String owner = "the table";
    boolean isNullable = true;
    boolean isSingle = true;
    while (steps.size() < names.size()
        || (!isAnywhere && (type instanceof ArrayType || type instanceof MapType))) {
      if (type instanceof ArrayType array) {
        type = array.elementType();
        isNullable = array.containsNull();
        isSingle = false;
      } else if (type instanceof MapType map) {
        type = map.valueType();
        isNullable = map.valueContainsNull();
        isSingle &= steps.size() < names.size();
        if (steps.size() < names.size()) {
          steps.add(Optional.empty());
        }
      } else {
        StructField field = field(type, owner, names.get(steps.size()));
        steps.add(Optional.of(field));
        type = field.dataType();
        isNullable = field.nullable();
        owner = field.name();
      }
    }
    return new Resolved(
        this,
        steps.stream().flatMap(Optional::stream).toList(),
        steps,
        type,
        isNullable,
        isSingle && !isAnywhere);
  }

  private static StructField field(DataType type, String owner, String name) {
    if (type instanceof StructType struct) {
      return Columns.find(struct, name)
          .orElseThrow(() -> Names.unknown("column", name, owner, List.of(struct.fieldNames())));
    }
    throw new InvalidInputException(
        "Cannot reach '" + name + "' in " + owner,
        "it is " + type.sql() + ", which has no fields",
        "For JSON text or a VARIANT, write " + owner + ":" + name);
  }

  /** Whether a type has any value that a search of texts reads. */
  public static boolean hasText(DataType type) {
    if (type instanceof MapType map) {
      return hasText(map.keyType()) || hasText(map.valueType());
    }
    return type instanceof ArrayType array
        ? hasText(array.elementType())
        : type instanceof StructType struct
            ? Stream.of(struct.fields()).anyMatch(field -> hasText(field.dataType()))
            : type instanceof StringType
                || type instanceof BinaryType
                || type instanceof VariantType;
  }

  public static boolean isWholeNumber(DataType type) {
    return type instanceof IntegralType
        || (type instanceof DecimalType decimal && decimal.scale() == 0);
  }
}
