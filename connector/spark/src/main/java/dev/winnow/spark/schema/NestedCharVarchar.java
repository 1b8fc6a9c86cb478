package dev.winnow.spark.schema;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils$;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.MetadataBuilder;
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
        Stream.of(schema.fields())
            .map(
                field ->
                    note(field)
                        .map(
                            noted ->
                                withoutNote(
                                    new StructField(
                                        field.name(),
                                        restored(field.dataType(), noted),
                                        field.nullable(),
                                        field.metadata())))
                        .orElse(field))
            .toArray(StructField[]::new));
  }

  /**
   * Format version 1 left a note as it was when the fields changed, and it would undo the change.
   */
  static StructField withoutStaleNote(StructField field) {
    return note(field).isPresent() ? field : withoutNote(field);
  }

  /** A top-level string keeps its own. */
  static StructField withoutNote(StructField field) {
    return field.dataType() instanceof StringType || !field.metadata().contains(NOTE)
        ? field
        : Columns.withMetadata(
            field, new MetadataBuilder().withMetadata(field.metadata()).remove(NOTE).build());
  }

  private static Optional<DataType> note(StructField field) {
    return OptionConverters.toJava(CharVarcharUtils.getRawType(field.metadata()))
        .filter(
            noted ->
                !(field.dataType() instanceof StringType)
                    && paths(noted).equals(paths(field.dataType())));
  }

  private static List<List<String>> paths(DataType type) {
    return Columns.pathsIn(type).stream().map(Columns::names).toList();
  }

  private static DataType restored(DataType type, DataType noted) {
    if (type instanceof StructType struct && noted instanceof StructType other) {
      return new StructType(
          IntStream.range(0, struct.size())
              .mapToObj(
                  i ->
                      new StructField(
                          struct.apply(i).name(),
                          restored(struct.apply(i).dataType(), other.apply(i).dataType()),
                          struct.apply(i).nullable(),
                          struct.apply(i).metadata()))
              .toArray(StructField[]::new));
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
