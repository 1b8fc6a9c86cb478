package dev.winnow.core.people;

import dev.winnow.core.secret.KeyedHash;
import dev.winnow.core.secret.Secret;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Some tickets, by each spelling of each of their identifiers. */
public final class TicketIndex implements Serializable {
  private static final long serialVersionUID = 1;

  /** So many bits for each prefix that few other texts get past the filter. */
  private static final int BITS_PER_PREFIX = 32;

  private final List<Ticket> tickets;
  private final @Nullable Secret hashSecret;
  private transient volatile @Nullable Lookup lookup;

  /** An identifier of the ticket at some place in the list. */
  public record Entry(int ticket, Identifier identifier) {}

  public TicketIndex(List<Ticket> tickets, @Nullable Secret hashSecret) {
    this.tickets = tickets;
    this.hashSecret = hashSecret;
  }

  /** Other tickets, in the same warehouse. */
  public TicketIndex of(List<Ticket> others) {
    TicketIndex index = new TicketIndex(others, hashSecret);
    if (identifiers(others).equals(identifiers(tickets))) {
      index.lookup = lookup;
    }
    return index;
  }

  private static List<List<Identifier>> identifiers(List<Ticket> tickets) {
    return tickets.stream().map(Ticket::identifiers).toList();
  }

  public boolean hasHashSecret() {
    return hashSecret != null;
  }

  public List<Ticket> tickets() {
    return tickets;
  }

  /** Made where it is used, since that is quicker than sending it. */
  public synchronized Lookup lookup() {
    Lookup made = lookup;
    if (made == null) {
      made = new Lookup(tickets, hashSecret);
      lookup = made;
    }
    return made;
  }

  /** The tables of an index, for any number of threads. */
  public static final class Lookup {
    private final Map<String, List<Entry>> texts = new HashMap<>();
    private final Map<String, List<Entry>> numbers = new HashMap<>();
    private final BitSet prefixes = new BitSet();
    private final int shift;

    /** Present if an identifier is itself a hash, which must find the rows that are not hashed. */
    private final @Nullable ThreadLocal<KeyedHash> rowHash;

    private Lookup(List<Ticket> tickets, @Nullable Secret secret) {
      KeyedHash hash = secret == null ? null : new KeyedHash(secret);
      Set<Long> starts = new HashSet<>();
      boolean hasHash = false;
      for (int ticket = 0; ticket < tickets.size(); ticket++) {
        for (Identifier identifier : tickets.get(ticket).identifiers()) {
          hasHash |= KeyedHash.isHashed(identifier.value());
          for (Identifier.Spelling spelling : identifier.spellings(hash)) {
            (spelling.isNumber() ? numbers : texts)
                .computeIfAbsent(spelling.text(), same -> new ArrayList<>(1))
                .add(new Entry(ticket, identifier));
            if (spelling.isDistinctive()) {
              starts.add(TextSearch.prefix(spelling.text()));
            }
          }
        }
      }
      shift = Math.max(34, Long.numberOfLeadingZeros((starts.size() + 64L) * BITS_PER_PREFIX));
      starts.forEach(prefix -> prefixes.set(bit(prefix)));
      rowHash =
          secret != null && hasHash ? ThreadLocal.withInitial(() -> new KeyedHash(secret)) : null;
    }

    private int bit(long prefix) {
      return (int) (((prefix ^ (prefix >>> 29)) * 0x9e3779b97f4a7c15L) >>> shift);
    }

    public boolean mayStartWith(long prefix) {
      return prefixes.get(bit(prefix));
    }

    /** The identifiers, of any kind, that a stored value is. */
    public List<Entry> find(Identifier.Spelling value) {
      List<Entry> plain =
          (value.isNumber() ? numbers : texts).getOrDefault(value.text(), List.of());
      if (rowHash == null) {
        return plain;
      }
      List<Entry> byHash = texts.getOrDefault(rowHash.get().replace(value.text()), List.of());
      return Stream.concat(plain.stream(), byHash.stream()).distinct().toList();
    }

    /** Every text that is sought. */
    public Set<String> texts() {
      return texts.keySet();
    }

    /** The identifiers that a text holds, among the distinctive ones. */
    public List<Entry> findIn(String text) {
      List<Entry> found = new ArrayList<>();
      TextSearch.redact(text, seeker(found));
      return found;
    }

    /** A text without any of them. */
    public String redact(String text) {
      return TextSearch.redact(text, seeker(new ArrayList<>()));
    }

    private Seeker seeker(List<Entry> found) {
      return new Seeker() {
        @Override
        public boolean takes(Identifier.Spelling value) {
          return found.addAll(find(value));
        }

        @Override
        public boolean mayStartWith(long prefix) {
          return Lookup.this.mayStartWith(prefix);
        }
      };
    }
  }
}
