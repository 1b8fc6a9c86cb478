package dev.winnow.core.secret;

import dev.winnow.core.StorageException;
import dev.winnow.core.model.TableState;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.LogStores;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;

/** Finds a warehouse's secrets in Hadoop's credential provider, or else in its {@code _keys}. */
public final class Secrets {
  public static final String HASH = "hash";
  public static final String LEDGER = "ledger";

  private static final String DIRECTORY = "_keys";
  private static final String ALIAS_PREFIX = "winnow.secret.";
  private static final int KEY_BYTES = 32;
  private static final SecureRandom RANDOM = new SecureRandom();

  private final Directory keys;

  public Secrets(Directory warehouse) {
    this.keys = warehouse.child(DIRECTORY);
  }

  /** The secret that a table has used, if it has used one. */
  public Optional<Secret> usedBy(TableState state, String purpose) {
    return state
        .keyFingerprint(purpose)
        .map(
            fingerprint ->
                find(purpose)
                    .filter(secret -> secret.fingerprint().equals(fingerprint))
                    .orElseThrow(
                        () ->
                            new StorageException(
                                "Cannot use the table's " + purpose + " secret",
                                "it is missing, or is not the one that the table has used",
                                "Put back "
                                    + keys
                                    + "/"
                                    + purpose
                                    + ", or supply the credential "
                                    + ALIAS_PREFIX
                                    + purpose)));
  }

  /** The secret for a table to use, which is made if the warehouse has none. */
  public Secret obtain(TableState state, String purpose) {
    return inForce(state, purpose).orElseGet(() -> make(purpose));
  }

  /** The table's secret, or else the warehouse's: a table can hold hashes that another has made. */
  public Optional<Secret> inForce(TableState state, String purpose) {
    return usedBy(state, purpose).or(() -> find(purpose));
  }

  /** The warehouse's secret, whether or not a given table has used it. */
  public Optional<Secret> find(String purpose) {
    try {
      char[] supplied = keys.configuration().getPassword(ALIAS_PREFIX + purpose);
      if (supplied != null) {
        return Optional.of(new Secret(purpose, new String(supplied)));
      }
      try (var lines =
          LogStores.forReading(keys).read(keys.resolve(purpose), keys.configuration())) {
        if (!lines.hasNext()) {
          throw StorageException.damaged(keys.resolve(purpose), "it is empty");
        }
        return Optional.of(new Secret(purpose, lines.next()));
      } catch (FileNotFoundException e) {
        return Optional.empty();
      }
    } catch (IOException e) {
      throw new StorageException("Cannot read the " + purpose + " secret", e);
    }
  }

  /** Published as a log entry is, so that two processes which race end with the same secret. */
  private Secret make(String purpose) {
    byte[] key = new byte[KEY_BYTES];
    RANDOM.nextBytes(key);
    // Ledgers already list their subjects' hashes under the secret that theirs leads to.
    String text =
        Optional.of(purpose)
            .filter(HASH::equals)
            .flatMap(same -> find(LEDGER))
            .map(ledger -> ledger.derive(HASH))
            .orElse(HexFormat.of().formatHex(key));
    try {
      keys.makePrivate();
      LogStores.forWriting(keys)
          .write(keys.resolve(purpose), List.of(text).iterator(), false, keys.configuration());
      return new Secret(purpose, text);
    } catch (IOException e) {
      return find(purpose)
          .orElseThrow(() -> new StorageException("Cannot write " + keys.resolve(purpose), e));
    }
  }
}
