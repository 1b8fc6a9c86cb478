package dev.winnow.spark.schema;

import static org.apache.spark.sql.functions.lit;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VariantType;
import org.jspecify.annotations.Nullable;

/**
 * Maps the columns that a request names onto the fields in one incarnation's files.
 *
 * @param asked the columns that the request may name
 * @param sources for each of their fields' ids, the stored field that stands for it; one that has
 *     none is null in every row
 */
public record SchemaMapping(StructType asked, Map<Integer, List<StructField>> sources, Mode mode) {
  /** What is done where a stored field's type is not the asked one. */
  public enum Mode {
    /** Structs get the asked fields, and other values stay as they are. */
    OWN_TYPES,
    /** Values are cast too, or are null where that fails. */
    ASKED_TYPES,
    /** Structs stay as they are stored, dropped fields and all. */
    WITH_DROPPED
  }

  public SchemaMapping in(Mode other) {
    return new SchemaMapping(asked, sources, other);
  }

  public Optional<List<StructField>> source(StructField field) {
    return Optional.ofNullable(sources.get(Columns.id(field)));
  }

  /** Whether any of some fields is stored with another type. */
  public boolean retypes(Collection<StructField> fields) {
    return anyDiffers(fields, SchemaMapping::isSameKind);
  }

  /** Whether any of some fields is stored with other nesting, such as an array for one value. */
  public boolean reshapes(Collection<StructField> fields) {
    return anyDiffers(fields, SchemaMapping::isSameShape);
  }

  private boolean anyDiffers(Collection<StructField> fields, BiPredicate<DataType, DataType> same) {
    for (StructField field : fields) {
      List<StructField> path = sources.get(Columns.id(field));
      if (path != null && !same.test(field.dataType(), Columns.last(path).dataType())) {
        return true;
      }
    }
    return false;
  }

  private static boolean isSameShape(DataType asked, DataType stored) {
    if (asked instanceof ArrayType array && stored instanceof ArrayType other) {
      return isSameShape(array.elementType(), other.elementType());
    }
    if (asked instanceof MapType map && stored instanceof MapType other) {
      return isSameShape(map.valueType(), other.valueType());
    }
    return asked.getClass() == stored.getClass()
        || Stream.of(asked, stored)
            .allMatch(type -> type instanceof AtomicType && !(type instanceof VariantType));
  }

  private static boolean isSameKind(DataType asked, DataType stored) {
    return Columns.children(asked).isEmpty()
        ? asked.equals(stored)
        : asked.getClass() == stored.getClass();
  }

  /** One of the asked top-level columns, from rows with the stored ones. */
  public Column column(StructField field) {
    return value(field, null, List.of()).as(field.name());
  }

  private Column value(StructField field, @Nullable Column parent, List<StructField> parentPath) {
    List<StructField> path = sources.get(Columns.id(field));
    if (path == null) {
      return field.dataType() instanceof StructType struct
              && Columns.fieldsIn(struct).stream().anyMatch(inner -> source(inner).isPresent())
          ? struct(struct, null, List.of())
          : lit(null).cast(field.dataType());
    }
    Column stored =
        parent != null && path.subList(0, path.size() - 1).equals(parentPath)
            ? parent.getField(Columns.last(path).name())
            : Catalyst.column(Columns.names(path).toArray(String[]::new));
    return shaped(stored, Columns.last(path).dataType(), field.dataType(), path);
  }

  private Column shaped(Column stored, DataType own, DataType wanted, List<StructField> path) {
    if (mode == Mode.WITH_DROPPED || (own.equals(wanted) && isUnmoved(wanted))) {
      return stored;
    }
    if (own instanceof StructType && wanted instanceof StructType struct) {
      return functions.when(stored.isNotNull(), struct(struct, stored, path));
    }
    if (own instanceof ArrayType array && wanted instanceof ArrayType other) {
      return functions.transform(
          stored, element -> shaped(element, array.elementType(), other.elementType(), path));
    }
    if (own instanceof MapType map && wanted instanceof MapType other) {
      return functions.transform_values(
          stored, (key, value) -> shaped(value, map.valueType(), other.valueType(), path));
    }
    return mode == Mode.ASKED_TYPES ? stored.try_cast(wanted) : stored;
  }

  private boolean isUnmoved(DataType type) {
    return Columns.fieldsIn(type).stream()
        .allMatch(field -> source(field).map(Columns::last).filter(field::equals).isPresent());
  }

  private Column struct(StructType struct, @Nullable Column parent, List<StructField> parentPath) {
    return functions.struct(
        Stream.of(struct.fields())
            .map(field -> value(field, parent, parentPath).as(field.name()))
            .toArray(Column[]::new));
  }
}
