package dev.winnow.core.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.core.people.Identifier;
import dev.winnow.core.people.TextSearch;
import dev.winnow.core.people.Ticket;
import dev.winnow.core.secret.KeyedHash;
import dev.winnow.core.secret.Secret;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Makes the entries of ledgers and holds from tickets, and the digests by which a row's values are
 * looked up in them. For one thread.
 *
 * <p>An entry that belongs to another, such as one for a single row, shares the first half of its
 * digest, and is found by that half.
 */
public final class PeopleDigests {
  // Each digest starts with one of these bytes, which no UTF-8 has.
  private static final byte TEXT = (byte) 0xfb;
  private static final byte NUMBER = (byte) 0xfa;
  private static final byte PREFIX = (byte) 0xf9;
  private static final byte REINSTATED = (byte) 0xf8;
  private static final byte ONE_ROW = (byte) 0xf7;
  private static final byte HELD = (byte) 0xf6;

  private final String fingerprint;
  private final Mac mac;
  private final KeyedHash hash;
  private final boolean hasHashed;
  private final Map<String, Cipher> prefixCiphers = new HashMap<>();
  private final ByteBuffer block = ByteBuffer.allocate(16);
  private final ByteBuffer encrypted = ByteBuffer.allocate(16);

  /** The hash secret is null while the warehouse has none. */
  public PeopleDigests(Secret secret, @Nullable Secret hashSecret) {
    fingerprint = secret.fingerprint();
    mac = secret.newMac();
    hasHashed = hashSecret != null;
    hash = new KeyedHash(hashSecret != null ? hashSecret : secret.futureHashSecret());
  }

  /** One spelling of one of a ticket's identifiers. The identifier is counted by its first. */
  private record Spelt(
      Ticket ticket,
      Identifier identifier,
      Identifier.Spelling spelling,
      Digest digest,
      boolean isAlias) {}

  private Stream<Spelt> spellings(List<Ticket> tickets) {
    List<Spelt> all = new ArrayList<>();
    for (Ticket ticket : tickets) {
      for (Identifier identifier : ticket.identifiers()) {
        boolean isAlias = false;
        for (Identifier.Spelling spelling :
            Identifier.isPrivate(identifier.kind())
                ? List.<Identifier.Spelling>of()
                : identifier.spellings(hash)) {
          all.add(
              new Spelt(
                  ticket, identifier, spelling, digest(identifier.kind(), spelling), isAlias));
          isAlias = true;
        }
      }
    }
    return all.stream();
  }

  /**
   * The entries that keep erased people out. A shared identifier has only those for single rows.
   *
   * @param stillShared those that strangers' rows have now. Each gets an entry that limits all
   *     others for it to rows with no other subject
   */
  public Ledger erased(List<Ticket> tickets, Set<Identifier> stillShared) {
    List<Ledger.Entry> entries = new ArrayList<>();
    spellings(tickets)
        .forEach(
            spelt -> {
              Ticket ticket = spelt.ticket;
              if (stillShared.contains(spelt.identifier)) {
                entries.add(new Ledger.Entry(sharing(spelt.digest), 0, "", true));
              } else if (!ticket.shared().contains(spelt.identifier)) {
                entries.add(
                    new Ledger.Entry(spelt.digest, ticket.until(), ticket.name(), spelt.isAlias));
              }
              for (long micros : ticket.pinned().getOrDefault(spelt.identifier, Set.of())) {
                entries.add(
                    new Ledger.Entry(ofRow(spelt.digest, micros), Ledger.ONE_ROW, "", true));
              }
              addPrefix(spelt, spelt.digest, entries);
            });
    return Ledger.of(fingerprint, entries);
  }

  /** A ledger of people with more entries. An identifier that they list whole is shared no more. */
  public static Ledger merged(Ledger known, Ledger added) {
    return known
        .without(entry -> entry.until() == 0 && added.find(sharing(entry.digest())).isPresent())
        .plus(added);
  }

  /** The digest that says of an identifier that strangers have it too, and the other way round. */
  static Digest sharing(Digest identifier) {
    return new Digest(~identifier.high(), ~identifier.low());
  }

  /** Every entry that could be some tickets', but for those of single rows, which go with them. */
  public Ledger possibleEntries(List<Ticket> tickets) {
    return erased(
        tickets.stream().map(ticket -> Ticket.of(ticket.name(), ticket.identifiers())).toList(),
        Set.of());
  }

  /** Each ticket has entries of its own, so that lifting one hold leaves another on the person. */
  public Ledger held(List<Ticket> tickets, long since) {
    List<Ledger.Entry> entries = new ArrayList<>();
    spellings(tickets)
        .forEach(
            spelt -> {
              String name = spelt.ticket.name();
              Digest own = belongingTo(spelt.digest, HELD, name.getBytes(UTF_8));
              entries.add(new Ledger.Entry(own, since, name, spelt.isAlias));
              addPrefix(spelt, own, entries);
            });
    return Ledger.of(fingerprint, entries);
  }

  /** The entries by which one table lets in people whom the warehouse's ledger keeps out. */
  public Ledger reinstated(List<Ticket> tickets, Ledger warehouse) {
    return Ledger.of(
        fingerprint,
        spellings(tickets)
            .flatMap(
                spelt ->
                    warehouse.withHalf(spelt.digest.high()).stream()
                        .map(
                            entry ->
                                new Ledger.Entry(
                                    reinstatement(spelt.digest), entry.until(), "", true)))
            .toList());
  }

  /** The names of the tickets that hold any of a ticket's identifiers. */
  public Set<String> holders(Ledger holds, Ticket ticket) {
    return holds.size() == 0
        ? Set.of()
        : spellings(List.of(ticket))
            .flatMap(spelt -> holds.withHalf(spelt.digest.high()).stream())
            .map(Ledger.Entry::reference)
            .collect(Collectors.toCollection(TreeSet::new));
  }

  /** Tells the search of texts which stretches are worth a digest. */
  private void addPrefix(Spelt spelt, Digest owner, List<Ledger.Entry> entries) {
    if (spelt.spelling.isDistinctive()) {
      long half = ofPrefix(spelt.identifier.kind(), TextSearch.prefix(spelt.spelling.text()));
      entries.add(new Ledger.Entry(new Digest(half, owner.low()), 0, "", true));
    }
  }

  /** Asked at each word of each text that is written, so it is one block of AES and no HMAC. */
  @SuppressWarnings({
    "InsecureCryptoUsage",
    "ByteBufferBackingArray"
  }) // A keyed function of one block.
  long ofPrefix(String kind, long prefix) {
    try {
      Cipher cipher = prefixCiphers.get(kind);
      if (cipher == null) {
        mac.update(PREFIX);
        cipher = Cipher.getInstance("AES/ECB/NoPadding");
        cipher.init(
            Cipher.ENCRYPT_MODE, new SecretKeySpec(mac.doFinal(kind.getBytes(UTF_8)), "AES"));
        prefixCiphers.put(kind, cipher);
      }
      cipher.update(block.putLong(0, prefix).array(), 0, block.capacity(), encrypted.array());
      return encrypted.getLong(0);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every JDK has AES", e);
    }
  }

  /** The digests under which a stored value may be listed: its own, and that of its hash. */
  List<Digest> of(String kind, Identifier.Spelling value) {
    return hasHashed && !value.isNumber() && !KeyedHash.isHashed(value.text())
        ? List.of(
            digest(kind, value),
            digest(kind, new Identifier.Spelling(hash.replace(value.text()), false)))
        : List.of(digest(kind, value));
  }

  Digest ofRow(Digest identifier, long micros) {
    return belongingTo(
        identifier, ONE_ROW, ByteBuffer.allocate(Long.BYTES).putLong(micros).array());
  }

  Digest reinstatement(Digest identifier) {
    return tagged(REINSTATED, identifier.toString(), new byte[0]);
  }

  private Digest digest(String kind, Identifier.Spelling value) {
    return tagged(value.isNumber() ? NUMBER : TEXT, kind, value.text().getBytes(UTF_8));
  }

  private Digest belongingTo(Digest identifier, byte tag, byte[] bytes) {
    return new Digest(identifier.high(), tagged(tag, identifier.toString(), bytes).low());
  }

  private Digest tagged(byte tag, String scope, byte[] bytes) {
    mac.update(tag);
    mac.update(scope.getBytes(UTF_8));
    mac.update((byte) 0);
    return Digest.of(mac, bytes);
  }
}
