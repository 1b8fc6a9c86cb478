package dev.winnow.spark.schema;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.Names;
import dev.winnow.core.model.TableMetadata;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.CharType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * A table's columns. Every field, nested ones too, keeps for life the name under which files store
 * it, and no later field is given that name again. Spark's Parquet reader and its filters match by
 * name, so they are only ever shown stored names.
 */
public final class Columns implements Serializable {
  /** Names that start with this are Winnow's own. */
  public static final String RESERVED_PREFIX = "_winnow_";

  static final String ID = "winnow.id";
  static final String STORED_NAME = "winnow.name";

  private static final long serialVersionUID = 1;

  private final StructType annotated;
  private final int timeId;

  private Columns(StructType annotated, int timeId) {
    this.annotated = annotated;
    this.timeId = timeId;
  }

  public static Columns of(TableMetadata definition) {
    return new Columns(
        (StructType) DataType.fromJson(definition.schema()), definition.timeColumn());
  }

  /** The columns with the id and the stored name of each field. */
  public StructType annotated() {
    return annotated;
  }

  /** The columns as users see them. */
  public StructType schema() {
    return mapFields(
        annotated,
        field ->
            NestedCharVarchar.withoutStaleNote(
                withoutMetadata(field, ID, STORED_NAME, GeneratedColumn.KEY)));
  }

  public List<String> names() {
    return List.of(annotated.fieldNames());
  }

  public TimeColumn time() {
    if (timeId == TableMetadata.NO_TIME) {
      return TimeColumn.NONE;
    }
    StructField field = byId(timeId).orElseThrow();
    return new TimeColumn(field.name(), field.dataType());
  }

  public List<GeneratedColumn> generated() {
    return Stream.of(annotated.fields())
        .filter(GeneratedColumn::isOne)
        .map(GeneratedColumn::of)
        .toList();
  }

  public Optional<StructField> byId(int id) {
    return Stream.of(annotated.fields()).filter(field -> id(field) == id).findFirst();
  }

  /** Whether the field with an id, at any depth, is NOT NULL. */
  public boolean requires(int id) {
    return fieldsIn(annotated).stream().anyMatch(field -> id(field) == id && !field.nullable());
  }

  /** A top-level column by its name, in any letter case. */
  public Optional<StructField> find(String name) {
    return find(annotated, name);
  }

  public StructField require(String name) {
    return find(name).orElseThrow(() -> Names.unknown("column", name, "the table", names()));
  }

  /** The fields along a column's name, or along a dotted path into its structs. */
  public List<StructField> path(String name) {
    if (find(name).isPresent()) {
      return List.of(require(name));
    }
    List<String> parts = Catalyst.nameParts(name);
    List<StructField> path = follow(parts);
    if (path.size() == parts.size()) {
      return path;
    }
    if (path.isEmpty()) {
      throw Names.unknown("column", name, "the table", names());
    }
    StructField last = last(path);
    throw last.dataType() instanceof StructType struct
        ? Names.unknown("column", parts.get(path.size()), last.name(), List.of(struct.fieldNames()))
        : new InvalidInputException(
            "Cannot reach '" + name + "'",
            last.name() + " is not a struct",
            "Name the whole of " + last.name());
  }

  public List<Integer> ids(List<String> names) {
    return names.stream().map(this::require).map(Columns::id).toList();
  }

  /** The fields along some names, for as far as they lead through structs. */
  public List<StructField> follow(List<String> names) {
    List<StructField> path = new ArrayList<>();
    DataType parent = annotated;
    for (String name : names) {
      Optional<StructField> field =
          parent instanceof StructType struct ? find(struct, name) : Optional.empty();
      if (field.isEmpty()) {
        break;
      }
      path.add(field.get());
      parent = field.get().dataType();
    }
    return path;
  }

  public static Optional<StructField> find(StructType struct, String name) {
    return Stream.of(struct.fields())
        .filter(field -> field.name().equalsIgnoreCase(name))
        .findFirst();
  }

  /** The fields that another definition's path leads to here, whatever they are called now. */
  public Optional<List<StructField>> pathById(List<StructField> other) {
    return matchingPath(other, (own, wanted) -> id(own) == id(wanted));
  }

  /** The fields that have the names of another definition's path. */
  Optional<List<StructField>> pathByName(List<StructField> other) {
    return matchingPath(other, (own, wanted) -> own.name().equalsIgnoreCase(wanted.name()));
  }

  Optional<List<StructField>> matchingPath(
      List<StructField> other, BiPredicate<StructField, StructField> same) {
    List<StructField> path = new ArrayList<>();
    DataType parent = annotated;
    for (StructField wanted : other) {
      Optional<StructField> field =
          children(parent).stream().filter(own -> same.test(own, wanted)).findFirst();
      if (field.isEmpty()) {
        return Optional.empty();
      }
      path.add(field.get());
      parent = field.get().dataType();
    }
    return Optional.of(path);
  }

  /** The name of every field at every depth. */
  public Map<Integer, String> namesById() {
    Map<Integer, String> names = new HashMap<>();
    fieldsIn(annotated).forEach(field -> names.put(id(field), field.name()));
    return names;
  }

  /** The fields directly inside a type, or inside its elements, keys or values. */
  public static List<StructField> children(DataType type) {
    if (type instanceof MapType map) {
      return Stream.concat(children(map.keyType()).stream(), children(map.valueType()).stream())
          .toList();
    }
    return type instanceof ArrayType array
        ? children(array.elementType())
        : type instanceof StructType struct ? List.of(struct.fields()) : List.of();
  }

  /** The path of every field inside a type, outer ones first. */
  public static List<List<StructField>> pathsIn(DataType type) {
    return pathsIn(type, List.of()).toList();
  }

  private static Stream<List<StructField>> pathsIn(DataType type, List<StructField> prefix) {
    return children(type).stream()
        .map(field -> append(prefix, field))
        .flatMap(path -> Stream.concat(Stream.of(path), pathsBelow(path)));
  }

  /** The whole path of every field inside one. */
  public static Stream<List<StructField>> pathsBelow(List<StructField> path) {
    return pathsIn(last(path).dataType(), path);
  }

  static List<StructField> append(List<StructField> path, StructField field) {
    return Stream.concat(path.stream(), Stream.of(field)).toList();
  }

  static List<StructField> fieldsIn(DataType type) {
    return pathsIn(type).stream().map(Columns::last).toList();
  }

  public static StructField last(List<StructField> path) {
    return path.get(path.size() - 1);
  }

  public static List<String> names(List<StructField> path) {
    return path.stream().map(StructField::name).toList();
  }

  static String dotted(List<StructField> path) {
    return String.join(".", names(path));
  }

  /** A schema as JSON for a Hadoop setting, where a name like ${x} would be expanded. */
  public static String asSetting(StructType schema) {
    return schema.json().replace("$", "\\u0024");
  }

  /** All the columns as files hold them. */
  public StructType stored() {
    return stored(annotated);
  }

  /** Some columns, perhaps with only some of their fields, as files hold them. */
  public StructType stored(StructType requested) {
    return (StructType) stored(requested, annotated);
  }

  /** One column, perhaps with only some of its fields, as files hold it. */
  public StructField stored(String name, DataType type) {
    return stored(new StructType().add(name, type)).apply(0);
  }

  /** Everything is optional in a file, so that any value can be stripped. */
  private static DataType stored(DataType requested, DataType whole) {
    if (requested instanceof StructType struct) {
      List<StructField> fields = new ArrayList<>();
      for (StructField field : struct.fields()) {
        StructField source = find((StructType) whole, field.name()).orElseThrow();
        Metadata fieldId = new MetadataBuilder().putLong("parquet.field.id", id(source)).build();
        DataType type = stored(field.dataType(), source.dataType());
        fields.add(new StructField(storedName(source), type, true, fieldId));
      }
      return new StructType(fields.toArray(StructField[]::new));
    }
    if (requested instanceof ArrayType array) {
      return new ArrayType(stored(array.elementType(), ((ArrayType) whole).elementType()), true);
    }
    if (requested instanceof MapType map) {
      MapType source = (MapType) whole;
      return new MapType(
          stored(map.keyType(), source.keyType()),
          stored(map.valueType(), source.valueType()),
          true);
    }
    return requested;
  }

  public static int id(StructField field) {
    return (int) field.metadata().getLong(ID);
  }

  public static boolean isIdentified(StructField field) {
    return field.metadata().contains(STORED_NAME);
  }

  public static String storedName(StructField field) {
    return field.metadata().getString(STORED_NAME);
  }

  public static StructField identified(StructField field, int id, String storedName) {
    MetadataBuilder metadata = new MetadataBuilder().withMetadata(field.metadata());
    return withMetadata(field, metadata.putLong(ID, id).putString(STORED_NAME, storedName).build());
  }

  /** Whether a field is a CHAR, whose values Spark fills up with spaces. */
  public static boolean isPadded(StructField field) {
    return CharVarcharUtils.getRawType(field.metadata()).exists(CharType.class::isInstance);
  }

  static StructField withMetadata(StructField field, Metadata metadata) {
    return new StructField(field.name(), field.dataType(), field.nullable(), metadata);
  }

  static StructField withoutMetadata(StructField field, String... keys) {
    MetadataBuilder metadata = new MetadataBuilder().withMetadata(field.metadata());
    Stream.of(keys).forEach(metadata::remove);
    return withMetadata(field, metadata.build());
  }

  public static StructField withType(StructField field, DataType type) {
    return new StructField(field.name(), type, field.nullable(), field.metadata());
  }

  /** Applies a function to every field at every depth, outer ones first. */
  public static StructType mapFields(StructType struct, UnaryOperator<StructField> function) {
    return (StructType) flatMapFields(struct, field -> Stream.of(function.apply(field)));
  }

  /** Replaces every field at every depth by a function's results, so that it can also drop one. */
  static DataType flatMapFields(
      DataType type, Function<StructField, Stream<StructField>> function) {
    if (type instanceof StructType struct) {
      return new StructType(
          Stream.of(struct.fields())
              .flatMap(function)
              .map(field -> withType(field, flatMapFields(field.dataType(), function)))
              .toArray(StructField[]::new));
    }
    if (type instanceof ArrayType array) {
      return new ArrayType(flatMapFields(array.elementType(), function), array.containsNull());
    }
    if (type instanceof MapType map) {
      DataType key = flatMapFields(map.keyType(), function);
      return new MapType(key, flatMapFields(map.valueType(), function), map.valueContainsNull());
    }
    return type;
  }
}
