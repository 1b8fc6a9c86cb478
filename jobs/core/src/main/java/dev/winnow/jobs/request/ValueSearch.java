package dev.winnow.jobs.request;

import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.secret.KeyedHash;
import dev.winnow.core.secret.LetterCase;
import dev.winnow.core.secret.Secret;
import dev.winnow.spark.read.RedactedInSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.VariantType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * A search for a request's values in a stored field on which the request cannot be evaluated.
 *
 * @param column the asked top-level column that they may have been moved or copied to
 * @param stored the field that may hold them
 */
record ValueSearch(String column, List<StructField> stored) {
  /** True where the field holds a requested value at any depth; empty for other kinds of test. */
  Optional<Column> foundIn(Request request, TableMetadata asked, @Nullable Secret hashSecret) {
    Set<String> values = request.values(asked).getOrDefault(column, Set.of());
    if (values.isEmpty() || !request.seeksOnlyValuesIn(column)) {
      return Optional.empty();
    }
    KeyedHash hash = hashSecret == null ? null : new KeyedHash(hashSecret);
    List<Object> forms = new ArrayList<>();
    for (String value : values) {
      forms.add(UTF8String.fromString(LetterCase.fold(value)));
      if (hash != null) {
        hash.forms(value).forEach(form -> forms.add(UTF8String.fromString(form)));
      }
    }
    UnaryOperator<Column> folded = KeyNormalizer.folded(DataTypes.StringType);
    return NestedValues.along(
        stored,
        (value, type) ->
            Optional.of(
                type instanceof VariantType
                    ? value.isNotNull()
                    : RedactedInSet.isIn(folded.apply(value.cast(DataTypes.StringType)), forms)));
  }
}
