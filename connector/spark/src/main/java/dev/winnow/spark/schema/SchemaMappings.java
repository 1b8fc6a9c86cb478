package dev.winnow.spark.schema;

import static dev.winnow.spark.schema.Columns.id;
import static dev.winnow.spark.schema.Columns.last;

import dev.winnow.core.model.ColumnHistory;
import dev.winnow.core.model.TableMetadata;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VariantType;
import org.jspecify.annotations.Nullable;

/** Resolves a request's names to the fields that they mean, or may mean, in an incarnation. */
public final class SchemaMappings {
  private final ColumnLineage lineage;
  private final StructType asked;
  private final TableMetadata stored;
  private final StructType storedType;
  private final SchemaMapping primary;

  /** Takes a definition from {@link ColumnLineage#nameable}. */
  public SchemaMappings(ColumnLineage lineage, TableMetadata asked, String incarnation) {
    this.lineage = lineage;
    this.asked = Columns.of(asked).annotated();
    this.stored = lineage.stored(incarnation);
    this.storedType = Columns.of(stored).annotated();
    this.primary = with(Map.of());
  }

  /** The definition by which the incarnation's files are read. */
  public TableMetadata stored() {
    return stored;
  }

  /** The mapping to the fields that the names certainly mean. */
  public SchemaMapping primary() {
    return primary;
  }

  /** Whether some rows of a file may have no stored field for an asked one. */
  public boolean mayLack(ColumnHistory history, StructField field) {
    Optional<StructField> source = primary.source(field).map(Columns::last);
    return source.isEmpty() || lineage.mayLack(history, source.get());
  }

  /** The primary mapping, but with other stored fields for some asked ones. */
  public SchemaMapping with(Map<List<StructField>, List<StructField>> chosen) {
    Map<Integer, List<StructField>> sources = new HashMap<>();
    chosen.forEach((path, own) -> sources.put(id(last(path)), own));
    bind(asked, List.of(), sources);
    return new SchemaMapping(asked, sources, SchemaMapping.Mode.OWN_TYPES);
  }

  /**
   * Matches each field by id; failing that by name, as a query on that version would; and failing
   * that to the field that it was renamed from.
   */
  private void bind(
      DataType parent,
      @Nullable List<StructField> parentPath,
      Map<Integer, List<StructField>> sources) {
    List<List<StructField>> free =
        new ArrayList<>(parentPath == null ? List.of() : inside(parentPath));
    List<BiPredicate<StructField, StructField>> rules =
        List.of(
            (field, own) -> id(field) == id(own),
            (field, own) -> own.name().equalsIgnoreCase(field.name()) && !isAnother(field, own),
            lineage::areRelated);
    for (BiPredicate<StructField, StructField> rule : rules) {
      for (StructField field : Columns.children(parent)) {
        int id = id(field);
        Stream<List<StructField>> matches =
            free.stream().filter(path -> rule.test(field, last(path)));
        sources.computeIfAbsent(id, unbound -> matches.findFirst().orElse(null));
        free.remove(sources.get(id));
      }
    }
    Columns.children(parent)
        .forEach(field -> bind(field.dataType(), sources.get(id(field)), sources));
  }

  /** Whether a stored field lives on in the table as some other column. */
  private boolean isAnother(StructField field, StructField own) {
    return lineage.isLive(own) && !lineage.areRelated(field, own);
  }

  private List<List<StructField>> inside(List<StructField> parent) {
    DataType type = parent.isEmpty() ? storedType : last(parent).dataType();
    return Columns.children(type).stream().map(field -> Columns.append(parent, field)).toList();
  }

  /** The stored fields that have had any name that an asked field has had. */
  public List<List<StructField>> namesakes(List<StructField> path) {
    List<List<StructField>> found = List.of(List.of());
    for (StructField field : path) {
      found =
          found.stream()
              .flatMap(parent -> inside(parent).stream())
              .filter(own -> lineage.shareAName(field, last(own)))
              .toList();
    }
    return found;
  }

  /** The namesakes that are neither another of today's columns nor inside one. */
  public List<List<StructField>> ownNamesakes(List<StructField> path) {
    return namesakes(path).stream()
        .filter(
            own ->
                IntStream.range(0, path.size()).noneMatch(i -> isAnother(path.get(i), own.get(i))))
        .toList();
  }

  /**
   * The stored fields that may hold an asked field's values in a file that lacks it, as after
   * {@code SELECT e AS mail}, which the log does not see.
   */
  public List<List<StructField>> renamedFrom(List<StructField> path) {
    StructField field = last(path);
    List<List<StructField>> candidates =
        isInStructs(path)
            ? Columns.pathsIn(storedType).stream().filter(SchemaMappings::isInStructs).toList()
            : primary.source(path.get(path.size() - 2)).map(this::inside).orElse(List.of());
    Predicate<StructField> mayBeRename =
        lineage.mayBeRenamesOf(field, type -> holdAlike(field.dataType(), type));
    return candidates.stream()
        .filter(own -> id(own.get(0)) != stored.timeColumn())
        .filter(own -> mayBeRename.test(last(own)))
        .filter(own -> holdAlike(field.dataType(), last(own).dataType()))
        .toList();
  }

  /** Whether a path passes through no array and no map. */
  public static boolean isInStructs(List<StructField> path) {
    return path.subList(0, path.size() - 1).stream()
        .allMatch(field -> field.dataType() instanceof StructType);
  }

  /** The stored fields of today's columns that an asked field may have been copied from. */
  public List<List<StructField>> copiedFrom(List<StructField> path) {
    StructField field = last(path);
    return Columns.pathsIn(storedType).stream()
        .filter(own -> isInStructs(own) && !(last(own).dataType() instanceof StructType))
        .filter(own -> isAnother(field, last(own)))
        .filter(own -> holdAlike(field.dataType(), last(own).dataType()))
        .toList();
  }

  /** Whether two types could hold the same value. A struct is like only another struct. */
  private static boolean holdAlike(DataType first, DataType second) {
    if (first instanceof StructType || second instanceof StructType) {
      return first.getClass() == second.getClass();
    }
    return leaves(first).anyMatch(one -> leaves(second).anyMatch(other -> areAlike(one, other)));
  }

  private static boolean areAlike(DataType one, DataType other) {
    return one.getClass() == other.getClass()
        || Stream.of(one, other)
            .allMatch(type -> type instanceof StringType || type instanceof IntegralType)
        || one instanceof VariantType
        || other instanceof VariantType;
  }

  private static Stream<DataType> leaves(DataType type) {
    if (type instanceof MapType map) {
      return Stream.concat(leaves(map.keyType()), leaves(map.valueType()));
    }
    return type instanceof ArrayType array
        ? leaves(array.elementType())
        : type instanceof StructType struct
            ? Stream.of(struct.fields()).flatMap(field -> leaves(field.dataType()))
            : Stream.of(type);
  }
}
