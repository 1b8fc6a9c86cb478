package dev.winnow.jobs.request;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.secret.KeyedHash;
import dev.winnow.core.secret.LetterCase;
import dev.winnow.core.secret.Secret;
import dev.winnow.spark.schema.Catalyst;
import java.io.Serializable;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * Folds or hashes a row's string before it is compared with keys. Spark's generated code calls the
 * public methods.
 */
final class KeyNormalizer implements Serializable {
  private static final long serialVersionUID = 1;
  private final @Nullable Secret secret;
  private transient @Nullable ThreadLocal<KeyedHash> hash;

  private KeyNormalizer(@Nullable Secret secret) {
    this.secret = secret;
  }

  /** An address or a UUID in lower case. */
  static UnaryOperator<Column> folded(DataType type) {
    return text -> Catalyst.call(new KeyNormalizer(null), "fold", type, text);
  }

  /** A string's hash: today's, or that of its very spelling. */
  static UnaryOperator<Column> hashed(DataType type, Secret secret, boolean asSpelt) {
    return text ->
        Catalyst.call(new KeyNormalizer(secret), asSpelt ? "hashAsSpelt" : "hash", type, text);
  }

  public UTF8String fold(UTF8String text) {
    return lowerIfCaseless(text);
  }

  static UTF8String lowerIfCaseless(UTF8String text) {
    for (int i = 0; i < text.numBytes(); i++) {
      if (text.getByte(i) >= 'A' && text.getByte(i) <= 'Z') {
        return text.isValid() ? UTF8String.fromString(LetterCase.fold(text.toString())) : text;
      }
    }
    return text;
  }

  public UTF8String hash(UTF8String text) {
    return UTF8String.fromString(keyedHash().replace(text.toString()));
  }

  public UTF8String hashAsSpelt(UTF8String text) {
    return UTF8String.fromString(keyedHash().asSpelt(text.toString()));
  }

  private KeyedHash keyedHash() {
    if (hash == null) {
      hash = ThreadLocal.withInitial(() -> new KeyedHash(requireNonNull(secret)));
    }
    return hash.get();
  }

  @Override
  public String toString() {
    return "respelling";
  }
}
