package dev.winnow.core.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.core.secret.KeyedHash;
import dev.winnow.core.secret.LetterCase;
import dev.winnow.core.secret.Secret;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javax.crypto.Mac;
import org.jspecify.annotations.Nullable;

/**
 * Makes a ledger's entries from subjects, and finds those that apply to a row. For one thread.
 *
 * <p>Each kind of entry but the exact one starts its digest with a byte that no UTF-8 has.
 */
public final class SubjectDigests {
  /** Before an address or a UUID in lower case. */
  private static final byte ANY_CASE = (byte) 0xfe;

  /** Before a subject's hash. It applies only to rows that are stored as that hash. */
  private static final byte STORED_HASH = (byte) 0xfd;

  /** Before a subject's digest and the time of one erased row. */
  private static final byte ERASED_ROW = (byte) 0xfc;

  private final String fingerprint;
  private final Mac mac;
  private final KeyedHash hash;
  private final boolean hasHashed;

  /** The hash secret is null while the warehouse has none. */
  public SubjectDigests(Secret secret, @Nullable Secret hashSecret) {
    fingerprint = secret.fingerprint();
    mac = secret.newMac();
    hasHashed = hashSecret != null;
    hash = new KeyedHash(hashSecret != null ? hashSecret : secret.futureHashSecret());
  }

  /**
   * The entries that keep out some subjects' rows, plain or hashed, that are dated up to a time.
   */
  public Ledger entries(Stream<Subject> subjects, long until, String reference) {
    List<Digest> counted = new ArrayList<>();
    List<Digest> aliases = new ArrayList<>();
    subjects.forEach(
        subject -> {
          String text = new String(subject.value(), UTF_8);
          (subject.isAlias() ? aliases : counted)
              .add(
                  subject.anyCase() && LetterCase.isIgnoredIn(text)
                      ? anyCase(text)
                      : Digest.of(mac, subject.value()));
          aliases.addAll(storedHashes(text));
        });
    return Ledger.of(fingerprint, aliases, until, reference, true)
        .plus(Ledger.of(fingerprint, counted, until, reference, false));
  }

  /** Every entry that could be some subjects', however it was made. */
  public Ledger possibleEntries(Stream<Subject> subjects) {
    return Ledger.of(
        fingerprint,
        subjects.flatMap(subject -> related(subject.value()).stream()).toList(),
        0,
        "",
        false);
  }

  /** The entry of a subject's latest purge. */
  public Optional<Ledger.Entry> find(Ledger ledger, byte[] value) {
    Ledger.Entry latest = null;
    for (Digest digest : applying(value)) {
      Ledger.Entry entry = ledger.find(digest).orElse(null);
      if (entry != null && (latest == null || entry.until() > latest.until())) {
        latest = entry;
      }
    }
    return Optional.ofNullable(latest);
  }

  /** Whether a row is of a purged subject, and dated up to the purge or as a row that it erased. */
  public boolean blocks(Ledger ledger, byte[] value, long micros) {
    Optional<Ledger.Entry> entry = find(ledger, value);
    return entry.isPresent()
        && (Math.floorDiv(micros, 1000) <= entry.get().until()
            || rowDigests(ledger, value, micros).stream()
                .anyMatch(digest -> ledger.find(digest).isPresent()));
  }

  /**
   * The digests that keep out one row of a subject in a ledger. Each has the first half of one of
   * the subject's own, by which {@link Ledger#minus} lifts it with them.
   */
  public List<Digest> rowDigests(Ledger ledger, byte[] value, long micros) {
    return related(value).stream()
        .filter(digest -> ledger.find(digest).isPresent())
        .map(
            subject ->
                new Digest(
                    subject.high(),
                    tagged(
                            ERASED_ROW,
                            ByteBuffer.allocate(3 * Long.BYTES)
                                .putLong(subject.high())
                                .putLong(subject.low())
                                .putLong(micros)
                                .array())
                        .low()))
        .toList();
  }

  /** The digests under which a ledger may list a row's value. */
  private List<Digest> applying(byte[] value) {
    String text = new String(value, UTF_8);
    List<Digest> digests = new ArrayList<>();
    digests.add(Digest.of(mac, value));
    if (KeyedHash.isHashed(text)) {
      digests.add(tagged(STORED_HASH, value));
      return digests;
    }
    if (LetterCase.isIgnoredIn(text)) {
      digests.add(anyCase(text));
    }
    if (hasHashed) {
      // The subject may have been purged by their hash.
      hash.forms(text).forEach(form -> digests.add(Digest.of(mac, form.getBytes(UTF_8))));
    }
    return digests;
  }

  /** Those, and the digests for the value's hashed rows. */
  private List<Digest> related(byte[] value) {
    List<Digest> digests = applying(value);
    digests.addAll(storedHashes(new String(value, UTF_8)));
    return digests;
  }

  private List<Digest> storedHashes(String text) {
    return KeyedHash.isHashed(text)
        ? List.of()
        : hash.forms(text).stream().map(form -> tagged(STORED_HASH, form.getBytes(UTF_8))).toList();
  }

  private Digest anyCase(String text) {
    return tagged(ANY_CASE, LetterCase.fold(text).getBytes(UTF_8));
  }

  private Digest tagged(byte tag, byte[] bytes) {
    mac.update(tag);
    return Digest.of(mac, bytes);
  }
}
