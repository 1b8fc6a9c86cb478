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
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntPredicate;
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
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import scala.Option;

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
    Function<Object, Stream<?>> respell =
        value -> value instanceof UTF8String text ? forms.apply(text) : Stream.of(value);
    Stream<Key> spelt = keys.stream();
    for (int i = 0; i < fields.size(); i++) {
      int column = i;
      Function<Object, Optional<Object>> converter = converter(column, fields.get(column));
      spelt =
          spelt.flatMap(
              key ->
                  converter.apply(key.values()[column]).stream()
                      .flatMap(respell)
                      .map(form -> key.with(column, form)));
    }
    return spelt;
  }

  /** Whether a string in any column of the keys passes a test. */
  boolean anyText(Predicate<String> test) {
    return IntStream.range(0, types.size()).anyMatch(column -> anyText(column, test));
  }

  private boolean anyText(int column, Predicate<String> test) {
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
    List<Key> spellings = spellings(fields, text -> storedForms(text, hash, hashesOnly)).toList();
    List<List<UnaryOperator<Column>>> forms = new ArrayList<>();
    IntPredicate isCaseless = column -> anyCase && anyText(column, LetterCase::isIgnoredIn);
    forms.add(
        eachColumn(
            fields,
            (column, type) -> isCaseless.test(column) ? KeyNormalizer.folded(type) : text -> text));
    // A key that is itself a hash, copied from the table, must find the rows that are not hashed.
    if (hashSecret != null && anyText(KeyedHash::isHashed)) {
      forms.add(
          eachColumn(fields, (column, type) -> KeyNormalizer.hashed(type, hashSecret, false)));
      forms.add(eachColumn(fields, (column, type) -> KeyNormalizer.hashed(type, hashSecret, true)));
    }
    return new KeyMatch(spark, fields, spellings, forms);
  }

  private Stream<UTF8String> storedForms(
      UTF8String key, @Nullable KeyedHash hash, boolean hashesOnly) {
    Stream<UTF8String> plain =
        hashesOnly ? Stream.empty() : Stream.of(anyCase ? KeyNormalizer.lowerIfCaseless(key) : key);
    Stream<String> hashes = hash == null ? Stream.empty() : hash.forms(key.toString()).stream();
    return Stream.concat(plain, hashes.map(UTF8String::fromString)).distinct();
  }

  /** The normaliser of each column. Only strings have one. */
  private static List<UnaryOperator<Column>> eachColumn(
      List<StructField> fields, BiFunction<Integer, DataType, UnaryOperator<Column>> ofString) {
    List<UnaryOperator<Column>> normalizers = new ArrayList<>();
    for (int column = 0; column < fields.size(); column++) {
      StructField field = fields.get(column);
      if (field.dataType() instanceof StringType) {
        UnaryOperator<Column> respelt = ofString.apply(column, field.dataType());
        normalizers.add(
            Columns.isPadded(field) ? text -> respelt.apply(functions.rtrim(text)) : respelt);
      } else {
        normalizers.add(value -> value);
      }
    }
    return normalizers;
  }

  Stream<Subject> asSubjects(List<StructField> fields) {
    Option<DataType> declared = CharVarcharUtils.getRawType(fields.get(0).metadata());
    int width = declared.isDefined() && declared.get() instanceof CharType type ? type.length() : 0;
    UnaryOperator<UTF8String> padded =
        text -> text.rpad(Math.max(width, text.numChars()), UTF8String.blankString(1));
    BitSet seen = new BitSet();
    return spellings(fields, text -> Stream.of(text, padded.apply(text)).distinct())
        .map(
            key -> {
              boolean isAlias = seen.get(key.number());
              seen.set(key.number());
              return new Subject(bytes(key.values()[0]), anyCase, isAlias);
            });
  }

  private static byte[] bytes(Object value) {
    return value instanceof UTF8String text ? text.getBytes() : value.toString().getBytes(UTF_8);
  }

  /** One column's strings and numbers, as text. */
  Set<String> textsFor(int column, StructField field) {
    if (!(field.dataType() instanceof StringType || field.dataType() instanceof NumericType)) {
      return Set.of();
    }
    Function<Object, Optional<Object>> converter = converter(column, field);
    return keys.stream()
        .flatMap(key -> converter.apply(key.values()[column]).stream())
        .map(Object::toString)
        .flatMap(text -> Stream.of(text, LetterCase.fold(text)))
        .collect(Collectors.toSet());
  }
}
