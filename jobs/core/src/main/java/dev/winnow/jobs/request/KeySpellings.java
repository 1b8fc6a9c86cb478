package dev.winnow.jobs.request;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.core.ledger.Subject;
import dev.winnow.core.secret.KeyedHash;
import dev.winnow.core.secret.LetterCase;
import dev.winnow.core.secret.Secret;
import dev.winnow.spark.schema.Columns;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.CharType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** The forms in which columns and ledgers may hold some keys. */
final class KeySpellings {
  private final SparkSession spark;
  private final List<DataType> types;
  private final List<Key> keys;
  private final boolean anyCase;

  /** A search asks for each several times, and making one hashes every key. */
  private final Map<List<Object>, KeyMatch> matches = new HashMap<>();

  KeySpellings(SparkSession spark, List<DataType> types, List<Key> keys, boolean anyCase) {
    this.spark = spark;
    this.types = types;
    this.keys = keys;
    this.anyCase = anyCase;
  }

  /** A CHAR's values are compared without their padding. */
  Function<Object, Optional<Object>> converter(int column, StructField field) {
    Function<Object, Optional<Object>> converter =
        KeyTypes.converter(
            types.get(column),
            field.dataType(),
            spark.sessionState().conf().sessionLocalTimeZone());
    return Columns.isPadded(field)
        ? converter.andThen(value -> value.map(text -> ((UTF8String) text).trimRight()))
        : converter;
  }

  /** The keys that fit some columns, with each string replaced by what a function makes of it. */
  private Stream<Key> spellings(
      List<StructField> fields, Function<UTF8String, Stream<UTF8String>> forms) {
    Stream<Key> spelt = keys.stream();
    for (int i = 0; i < fields.size(); i++) {
      int column = i;
      Function<Object, Optional<Object>> converter = converter(column, fields.get(column));
      spelt =
          spelt.flatMap(
              key ->
                  converter.apply(key.values()[column]).stream()
                      .<Object>flatMap(
                          value ->
                              value instanceof UTF8String text
                                  ? forms.apply(text)
                                  : Stream.of(value))
                      .map(form -> key.with(column, form)));
    }
    return spelt;
  }

  boolean anyText(int column, Predicate<String> test) {
    return keys.stream()
        .anyMatch(
            key -> key.values()[column] instanceof UTF8String text && test.test(text.toString()));
  }

  /**
   * Prepares to compare the keys with some columns.
   *
   * @param hashesOnly whether to leave the keys' plain spelling to the caller
   */
  KeyMatch against(List<StructField> fields, @Nullable Secret hashSecret, boolean hashesOnly) {
    List<Object> columns =
        fields.stream()
            .<Object>map(field -> List.of(field.name(), field.dataType(), Columns.isPadded(field)))
            .toList();
    return matches.computeIfAbsent(
        List.of(columns, hashSecret == null ? "" : hashSecret.fingerprint(), hashesOnly),
        same -> match(fields, hashSecret, hashesOnly));
  }

  private KeyMatch match(
      List<StructField> fields, @Nullable Secret hashSecret, boolean hashesOnly) {
    KeyedHash hash = hashSecret == null ? null : new KeyedHash(hashSecret);
    List<Key> spellings =
        spellings(
                fields,
                text ->
                    Stream.concat(
                            hashesOnly
                                ? Stream.empty()
                                : Stream.of(anyCase ? KeyNormalizer.lowerIfCaseless(text) : text),
                            hash == null
                                ? Stream.empty()
                                : hash.forms(text.toString()).stream().map(UTF8String::fromString))
                        .distinct())
            .toList();
    List<List<UnaryOperator<Column>>> forms = new ArrayList<>();
    forms.add(
        eachColumn(
            fields,
            column ->
                anyCase && anyText(column, LetterCase::isIgnoredIn)
                    ? KeyNormalizer.folded(fields.get(column).dataType())
                    : text -> text));
    // A key that is itself a hash, copied from the table, must find the rows that are not hashed.
    if (hashSecret != null
        && IntStream.range(0, fields.size())
            .anyMatch(column -> anyText(column, KeyedHash::isHashed))) {
      Stream.of(false, true)
          .forEach(
              asSpelt ->
                  forms.add(
                      eachColumn(
                          fields,
                          column ->
                              KeyNormalizer.hashed(
                                  fields.get(column).dataType(), hashSecret, asSpelt))));
    }
    return new KeyMatch(spark, fields, spellings, forms);
  }

  private static List<UnaryOperator<Column>> eachColumn(
      List<StructField> fields, IntFunction<UnaryOperator<Column>> ofString) {
    return IntStream.range(0, fields.size())
        .<UnaryOperator<Column>>mapToObj(
            column -> {
              if (!(fields.get(column).dataType() instanceof StringType)) {
                return value -> value;
              }
              UnaryOperator<Column> respelt = ofString.apply(column);
              return Columns.isPadded(fields.get(column))
                  ? text -> respelt.apply(functions.rtrim(text))
                  : respelt;
            })
        .toList();
  }

  Stream<Subject> asSubjects(List<StructField> fields) {
    int width =
        CharVarcharUtils.getRawType(fields.get(0).metadata()).getOrElse(() -> DataTypes.StringType)
                instanceof CharType fixed
            ? fixed.length()
            : 0;
    BitSet seen = new BitSet();
    return spellings(
            fields,
            text ->
                Stream.of(
                        text,
                        text.rpad(Math.max(width, text.numChars()), UTF8String.blankString(1)))
                    .distinct())
        .map(
            key -> {
              boolean isAlias = seen.get(key.number());
              seen.set(key.number());
              Object value = key.values()[0];
              return new Subject(
                  value instanceof UTF8String text
                      ? text.getBytes()
                      : value.toString().getBytes(UTF_8),
                  anyCase,
                  isAlias);
            });
  }

  /** One column's strings and numbers, as text. */
  Set<String> textsFor(int column, StructField field) {
    Function<Object, Optional<Object>> converter = converter(column, field);
    return keys.stream()
        .flatMap(key -> converter.apply(key.values()[column]).stream())
        .filter(
            value ->
                field.dataType() instanceof StringType || field.dataType() instanceof NumericType)
        .map(Object::toString)
        .flatMap(text -> Stream.of(text, LetterCase.fold(text)))
        .collect(Collectors.toSet());
  }
}
