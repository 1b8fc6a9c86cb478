package dev.winnow.spark.schema;

import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils$;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.jdk.javaapi.OptionConverters;

/**
 * CHAR and VARCHAR inside a struct, an array or a map. Spark keeps them in a note on the top-level
 * column that spells out its whole type, and rebuilds each value from that note as it reads.
 */
final class NestedCharVarchar {
  private static final String NOTE =
      CharVarcharUtils$.MODULE$.CHAR_VARCHAR_TYPE_STRING_METADATA_KEY();

  private NestedCharVarchar() {}

  /** Moves the notes into the types, where a change to the fields takes them along. */
  static StructType inTypes(StructType schema) {
    return new StructType(
        Stream.of(schema.fields()).map(NestedCharVarchar::inType).toArray(StructField[]::new));
  }

  private static StructField inType(StructField field) {
    return note(field).map(noted -> withoutNote(restored(field, noted))).orElse(field);
  }

  private static StructField restored(StructField field, DataType noted) {
    return Columns.withType(field, restored(field.dataType(), noted));
  }

  /** Drops a note that format version 1 left unchanged by an ALTER, which it would undo. */
  static StructField withoutStaleNote(StructField field) {
    return note(field).isPresent() ? field : withoutNote(field);
  }

  /** Drops the note, unless the field is itself a CHAR or VARCHAR. */
  static StructField withoutNote(StructField field) {
    return field.dataType() instanceof StringType || !field.metadata().contains(NOTE)
        ? field
        : Columns.withoutMetadata(field, NOTE);
  }

  private static Optional<DataType> note(StructField field) {
    DataType type = field.dataType();
    return OptionConverters.toJava(CharVarcharUtils.getRawType(field.metadata()))
        .filter(noted -> !(type instanceof StringType) && paths(noted).equals(paths(type)));
  }

  private static List<List<String>> paths(DataType type) {
    return Columns.pathsIn(type).stream().map(Columns::names).toList();
  }

  private static DataType restored(DataType type, DataType noted) {
    if (type instanceof StructType struct && noted instanceof StructType other) {
      StructField[] fields = new StructField[struct.size()];
      Arrays.setAll(fields, i -> restored(struct.apply(i), other.apply(i).dataType()));
      return new StructType(fields);
    }
    if (type instanceof ArrayType array && noted instanceof ArrayType other) {
      return new ArrayType(
          restored(array.elementType(), other.elementType()), array.containsNull());
    }
    if (type instanceof MapType map && noted instanceof MapType other) {
      return new MapType(
          restored(map.keyType(), other.keyType()),
          restored(map.valueType(), other.valueType()),
          map.valueContainsNull());
    }
    return CharVarcharUtils.hasCharVarchar(noted) ? noted : type;
  }
}
