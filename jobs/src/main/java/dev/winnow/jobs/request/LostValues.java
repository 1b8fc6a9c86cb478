package dev.winnow.jobs.request;

import static java.util.Objects.requireNonNull;
import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.model.StripMethod;
import dev.winnow.core.secret.KeyedHash;
import dev.winnow.core.secret.Secret;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.StripTarget;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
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
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * What is known of the values in some files that are not the ones that were recorded.
 *
 * @param hashSecret the warehouse's, if it has one
 * @param isForeign whether the columns are not the ones that the request was written for, so that a
 *     test which fails on a value is not true of it
 */
public record LostValues(Set<Loss> losses, @Nullable Secret hashSecret, boolean isForeign) {
  /**
   * A field, by the names in the request, that some rows have had nulled or coarsened. A field that
   * was added after they were written counts as nulled.
   */
  record Loss(List<String> path, StripMethod method, boolean inEveryRow) {
    boolean covers(List<String> other) {
      return Collections.indexOfSubList(other, path) == 0;
    }
  }

  static LostValues none(@Nullable Secret hashSecret) {
    return new LostValues(Set.of(), hashSecret, false);
  }

  /**
   * True where any of some fields has what may be the remains of a value.
   *
   * @param withNulls false for a test that is never true of a NULL
   */
  Optional<Column> inAny(List<List<String>> paths, StructType schema, boolean withNulls) {
    return anyOf(
        losses.stream()
            .filter(
                loss ->
                    (withNulls || !loss.method.leavesNothing())
                        && paths.stream().anyMatch(loss::covers))
            .map(loss -> looksStripped(loss, schema)));
  }

  /** Whether no row has a recorded value in any of some fields. */
  boolean inAll(List<List<String>> paths) {
    return !paths.isEmpty()
        && paths.stream()
            .allMatch(
                path -> losses.stream().anyMatch(loss -> loss.inEveryRow && loss.covers(path)));
  }

  /** A field that was added to an array's elements is null in all of an older row's. */
  private static Column looksStripped(Loss loss, StructType schema) {
    Optional<Column> isRecorded =
        along(
            null,
            schema,
            loss.path,
            (value, type) ->
                loss.method.leavesNothing()
                    ? Optional.of(value.isNotNull())
                    : inStrings(value, type, text -> StripTarget.changes(loss.method, text)));
    return isRecorded.map(RowTest::isNotTrue).orElse(lit(true));
  }

  /**
   * True where any of some fields holds a hash. The log cannot say, for a hash may have been copied
   * from another table.
   */
  static Optional<Column> hashedInAny(List<List<String>> paths, StructType schema) {
    return anyOf(
        paths.stream()
            .flatMap(
                path ->
                    along(
                        null,
                        schema,
                        path,
                        (value, type) ->
                            inStrings(
                                value,
                                type,
                                text ->
                                    text.startsWith(KeyedHash.PREFIX)
                                        .and(functions.length(text).equalTo(KeyedHash.LENGTH))))
                        .stream()));
  }

  private static Optional<Column> anyOf(Stream<Column> tests) {
    return Optional.of(tests.toList()).filter(some -> !some.isEmpty()).map(Catalyst::anyOf);
  }

  /**
   * True where a test holds for any value at the end of a path, which may pass through arrays and
   * maps.
   */
  private static Optional<Column> along(
      @Nullable Column value,
      DataType type,
      List<String> path,
      BiFunction<Column, DataType, Optional<Column>> test) {
    if (path.isEmpty()) {
      return test.apply(requireNonNull(value), type);
    }
    if (type instanceof StructType struct) {
      return Columns.find(struct, path.get(0))
          .flatMap(
              field ->
                  along(
                      value == null ? Catalyst.column(field.name()) : value.getField(field.name()),
                      field.dataType(),
                      path.subList(1, path.size()),
                      test));
    }
    return inElements(
        requireNonNull(value), type, (element, inner) -> along(element, inner, path, test));
  }

  /** True where a test holds for any string in a value. */
  private static Optional<Column> inStrings(
      Column value, DataType type, UnaryOperator<Column> test) {
    if (type instanceof StringType) {
      return Optional.of(test.apply(value.cast(DataTypes.StringType)));
    }
    return type instanceof StructType struct
        ? anyOf(
            Stream.of(struct.fields())
                .flatMap(
                    field ->
                        inStrings(value.getField(field.name()), field.dataType(), test).stream()))
        : inElements(value, type, (element, inner) -> inStrings(element, inner, test));
  }

  private static Optional<Column> inElements(
      Column value, DataType type, BiFunction<Column, DataType, Optional<Column>> test) {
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
