package dev.winnow.jobs.request;

import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Tests on the values inside structs, arrays and maps. Each is empty where a type has none to test.
 */
final class NestedValues {
  /** Takes a value and its type. */
  interface Check extends BiFunction<Column, DataType, Optional<Column>> {}

  private NestedValues() {}

  /**
   * True where a test holds for any value at the end of a path, which may pass through arrays and
   * maps.
   */
  static Optional<Column> along(StructType schema, List<String> path, Check test) {
    return Columns.find(schema, path.get(0))
        .flatMap(
            field ->
                along(
                    Catalyst.column(field.name()),
                    field.dataType(),
                    path.subList(1, path.size()),
                    test));
  }

  /** The same for any leaf of a stored field, which is given by the fields that lead to it. */
  static Optional<Column> along(List<StructField> path, Check test) {
    return along(new StructType().add(path.get(0)), Columns.names(path), inLeaves(test));
  }

  private static Optional<Column> along(
      Column value, DataType type, List<String> path, Check test) {
    if (path.isEmpty()) {
      return test.apply(value, type);
    }
    if (type instanceof StructType struct) {
      return Columns.find(struct, path.get(0))
          .flatMap(
              field ->
                  along(
                      value.getField(field.name()),
                      field.dataType(),
                      path.subList(1, path.size()),
                      test));
    }
    return inElements(value, type, (element, inner) -> along(element, inner, path, test));
  }

  /** The test that holds where another does for any string in a value. */
  static Check inStrings(UnaryOperator<Column> test) {
    return inLeaves(
        (value, type) ->
            Optional.of(value)
                .filter(text -> type instanceof StringType)
                .map(text -> test.apply(text.cast(DataTypes.StringType))));
  }

  /** The same for any value that has no others inside it. */
  private static Check inLeaves(Check test) {
    return (value, type) -> {
      if (type instanceof StructType struct) {
        return anyOf(
            Stream.of(struct.fields())
                .flatMap(
                    field ->
                        inLeaves(test)
                            .apply(value.getField(field.name()), field.dataType())
                            .stream()));
      }
      return type instanceof ArrayType || type instanceof MapType
          ? inElements(value, type, inLeaves(test))
          : test.apply(value, type);
    };
  }

  static Optional<Column> anyOf(Stream<Column> tests) {
    return Optional.of(tests.toList()).filter(some -> !some.isEmpty()).map(Catalyst::anyOf);
  }

  private static Optional<Column> inElements(Column value, DataType type, Check test) {
    if (type instanceof MapType map) {
      return anyOf(
          Stream.of(
                  inElements(functions.map_keys(value), new ArrayType(map.keyType(), false), test),
                  inElements(
                      functions.map_values(value), new ArrayType(map.valueType(), true), test))
              .flatMap(Optional::stream));
    }
    return type instanceof ArrayType array && test.apply(value, array.elementType()).isPresent()
        ? Optional.of(
            functions.exists(
                value, element -> test.apply(element, array.elementType()).orElseThrow()))
        : Optional.empty();
  }
}
