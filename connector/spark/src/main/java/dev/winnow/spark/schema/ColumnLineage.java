package dev.winnow.spark.schema;

import dev.winnow.core.model.ColumnHistory;
import dev.winnow.core.model.StripMethod;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableState;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Follows columns through a table's history. Within an incarnation a field keeps its id. When the
 * table is replaced or created again, a field continues the one that had its name: together they
 * are a family.
 */
public final class ColumnLineage {
  private final List<TableMetadata> definitions;
  private final List<StructType> schemas;

  /** For a field's id, that of the first field of its family. */
  private final Map<Integer, Integer> families = new HashMap<>();

  /** For a family, the indexes of the definitions that have it. */
  private final Map<Integer, BitSet> lives = new HashMap<>();

  private final Map<Integer, Set<String>> names = new HashMap<>();

  /** The ids in each schema, by its checksum, which two schemas may share. */
  private final Map<Long, Set<Set<Integer>>> idsBySchema = new HashMap<>();

  public ColumnLineage(TableState state) {
    definitions = state.definitions();
    schemas =
        definitions.stream()
            .map(definition -> Columns.of(definition).annotated().asNullable())
            .toList();
    for (int i = 0; i < schemas.size(); i++) {
      if (i > 0 && isFirstOfIncarnation(i)) {
        link(schemas.get(i), schemas.get(i - 1));
      }
      idsBySchema
          .computeIfAbsent(definitions.get(i).schemaChecksum(), sum -> new HashSet<>())
          .add(
              Columns.fieldsIn(schemas.get(i)).stream()
                  .map(Columns::id)
                  .collect(Collectors.toSet()));
      for (StructField field : Columns.fieldsIn(schemas.get(i))) {
        lives.computeIfAbsent(family(field), same -> new BitSet()).set(i);
        names
            .computeIfAbsent(family(field), same -> new TreeSet<>())
            .add(field.name().toLowerCase(Locale.ROOT));
      }
    }
  }

  private boolean isFirstOfIncarnation(int index) {
    String incarnation = definitions.get(index).incarnation();
    return definitions.subList(0, index).stream()
        .noneMatch(earlier -> earlier.incarnation().equals(incarnation));
  }

  private void link(DataType newer, DataType older) {
    for (StructField field : Columns.children(newer)) {
      Columns.children(older).stream()
          .filter(old -> old.name().equalsIgnoreCase(field.name()))
          .findFirst()
          .ifPresent(
              old -> {
                families.put(Columns.id(field), family(old));
                link(field.dataType(), old.dataType());
              });
    }
  }

  private int family(StructField field) {
    return families.getOrDefault(Columns.id(field), Columns.id(field));
  }

  private BitSet life(StructField field) {
    return lives.getOrDefault(family(field), new BitSet());
  }

  boolean areRelated(StructField first, StructField second) {
    return family(first) == family(second);
  }

  /** For each schema that a file's rows were written under, whether it had a field. */
  private List<Boolean> had(ColumnHistory provenance, StructField field) {
    return provenance.schemas().stream()
        .flatMap(schema -> idsBySchema.getOrDefault(schema, Set.of()).stream())
        .map(ids -> ids.contains(Columns.id(field)))
        .toList();
  }

  /** Whether any row of a file may be from before a field was added, or after it was dropped. */
  public boolean mayLack(ColumnHistory provenance, StructField field) {
    return had(provenance, field).contains(false);
  }

  /** Whether any row of a file may have a value in a stored field. */
  public boolean mayHold(ColumnHistory provenance, List<StructField> path) {
    List<Boolean> had = had(provenance, Columns.last(path));
    return (had.isEmpty() || had.contains(true))
        && IntStream.range(0, path.size())
            .noneMatch(
                i -> provenance.isStripped(Columns.id(path.get(i)), i > 0, StripMethod.NULL));
  }

  /** Whether the table's last definition has a field's family. */
  public boolean isLive(StructField field) {
    return life(field).get(definitions.size() - 1);
  }

  /** Whether two fields' families have ever had a name in common. */
  boolean shareAName(StructField first, StructField second) {
    return !Collections.disjoint(namesOf(first), namesOf(second));
  }

  /**
   * The fields that may have held a field's values under another name. Each was in the table beside
   * the field or beside another of them, or just before a replace that brought that in, and none
   * was left when the field was last seen.
   */
  Predicate<StructField> mayBeRenamesOf(StructField field, Predicate<DataType> canHold) {
    int[] span = span(field);
    List<StructField> others =
        schemas.stream()
            .flatMap(schema -> Columns.fieldsIn(schema).stream())
            .filter(other -> !life(other).get(span[1]) && canHold.test(other.dataType()))
            .distinct()
            .toList();
    Set<Integer> found = new HashSet<>();
    int[] reach = span.clone();
    for (int before = -1; before < found.size(); ) {
      before = found.size();
      for (StructField other : others) {
        int[] own = span(other);
        if (own[0] <= reach[1] && reach[0] <= own[1] && found.add(family(other))) {
          reach[0] = Math.min(reach[0], own[0]);
          reach[1] = Math.max(reach[1], own[1]);
        }
      }
    }
    return other -> found.contains(family(other));
  }

  /** The first definition that a field could have been filled from, and the last that has it. */
  private int[] span(StructField field) {
    int first = life(field).nextSetBit(0);
    return new int[] {isFirstOfIncarnation(first) ? first - 1 : first, life(field).length() - 1};
  }

  /** Every name that a field's family has had, in lower case. */
  Set<String> namesOf(StructField field) {
    return names.getOrDefault(family(field), Set.of());
  }

  /** The dotted name that another definition's path has in this one. */
  Optional<String> nameIn(TableMetadata definition, List<StructField> path) {
    List<String> parts = new ArrayList<>();
    DataType parent = Columns.of(definition).annotated();
    for (StructField wanted : path) {
      Optional<StructField> field =
          Columns.children(parent).stream().filter(own -> areRelated(own, wanted)).findFirst();
      if (field.isEmpty()) {
        return Optional.empty();
      }
      parts.add(field.get().name());
      parent = field.get().dataType();
    }
    return Optional.of(String.join(".", parts));
  }

  /**
   * The columns that a request may name: the table's last, and those of its past whose names the
   * request uses and nothing has taken since.
   *
   * @param isUsed takes a name
   */
  public TableMetadata nameable(Predicate<String> isUsed) {
    TableMetadata last = definitions.get(definitions.size() - 1);
    DataType all = schemas.get(schemas.size() - 1);
    for (int i = schemas.size() - 2; i >= 0; i--) {
      all =
          merge(
              all,
              schemas.get(i),
              (known, old) ->
                  isUsed.test(old.name()) && Columns.find(known, old.name()).isEmpty()
                      ? Optional.of(old)
                      : Optional.empty());
    }
    return last.withSchema(
        Columns.mapFields((StructType) all, NestedCharVarchar::withoutNote).json());
  }

  /**
   * Every field that one incarnation's files may hold, under its last name. One that was dropped
   * and whose name was taken again has its id added to it.
   */
  public TableMetadata stored(String incarnation) {
    List<Integer> newestFirst =
        IntStream.iterate(definitions.size() - 1, i -> i >= 0, i -> i - 1)
            .filter(i -> definitions.get(i).incarnation().equals(incarnation))
            .boxed()
            .toList();
    DataType all = schemas.get(newestFirst.get(0));
    for (int i : newestFirst) {
      all =
          merge(
              all,
              schemas.get(i),
              (known, old) ->
                  Optional.of(
                      Columns.find(known, old.name()).isEmpty()
                          ? old
                          : new StructField(
                              old.name() + droppedSuffix(old),
                              old.dataType(),
                              true,
                              old.metadata())));
    }
    return definitions
        .get(newestFirst.get(0))
        .withSchema(Columns.mapFields((StructType) all, NestedCharVarchar::withoutNote).json());
  }

  private static String droppedSuffix(StructField field) {
    return " (dropped, id " + Columns.id(field) + ")";
  }

  /** The name that users knew a field of {@link #stored} by. */
  public static String lastName(StructField field) {
    String suffix = droppedSuffix(field);
    return field.name().endsWith(suffix)
        ? field.name().substring(0, field.name().length() - suffix.length())
        : field.name();
  }

  /** Adds to a type, at every depth, what a function makes of an older type's other fields. */
  private DataType merge(
      DataType newer,
      DataType older,
      BiFunction<StructType, StructField, Optional<StructField>> missing) {
    if (newer instanceof ArrayType array && older instanceof ArrayType old) {
      return new ArrayType(merge(array.elementType(), old.elementType(), missing), true);
    }
    if (newer instanceof MapType map && older instanceof MapType old) {
      return new MapType(
          merge(map.keyType(), old.keyType(), missing),
          merge(map.valueType(), old.valueType(), missing),
          true);
    }
    if (!(newer instanceof StructType known && older instanceof StructType struct)) {
      return newer;
    }
    List<StructField> fields = new ArrayList<>(List.of(known.fields()));
    for (StructField old : struct.fields()) {
      OptionalInt same =
          IntStream.range(0, fields.size()).filter(i -> areRelated(fields.get(i), old)).findFirst();
      if (same.isPresent()) {
        StructField kept = fields.get(same.getAsInt());
        fields.set(
            same.getAsInt(),
            new StructField(
                kept.name(),
                merge(kept.dataType(), old.dataType(), missing),
                true,
                kept.metadata()));
      } else {
        missing.apply(known, old).ifPresent(fields::add);
      }
    }
    return DataTypes.createStructType(fields);
  }
}
