package dev.winnow.core.ledger;

import dev.winnow.core.model.LedgerKind;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.model.TableState;
import dev.winnow.core.people.Identifier;
import dev.winnow.core.people.Ticket;
import dev.winnow.core.secret.Secret;
import dev.winnow.core.secret.Secrets;
import dev.winnow.core.store.Store;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that decides whether a row may be written to a table, or may leave it.
 *
 * @param version changes whenever the answer for a written row may
 * @param hashSecret the warehouse's, if it has one
 * @param subjects those that the table has purged
 * @param people those that were erased from the table
 * @param warehouse those that were erased from every table, later ones included
 * @param holds the table's and the warehouse's
 */
public record Blocklist(
    String version,
    Secret secret,
    @Nullable Secret hashSecret,
    Ledger subjects,
    Ledger people,
    Ledger warehouse,
    Ledger holds)
    implements Serializable {

  /** For rows of a definition, as of a state or later; empty if nobody is kept out. */
  public static Optional<Blocklist> read(
      Store<?> store, TableState state, TableMetadata definition) {
    // Asked first: if the ledgers are newer than their version, a commit only screens once more.
    String version = versionOf(store, state, definition);
    if (version.isEmpty()) {
      return Optional.empty();
    }
    boolean declares = !definition.settings().declarations().isEmpty();
    Optional<Ledger> shared = declares ? ofWarehouse(store, LedgerKind.PEOPLE) : Optional.empty();
    Blocklist none = holdsOf(store, state);
    Ledger empty = none.subjects;
    return Optional.of(
        new Blocklist(
            version,
            none.secret,
            none.hashSecret,
            Ledgers.read(store, state, LedgerKind.SUBJECTS).orElse(empty),
            Ledgers.read(store, state, LedgerKind.PEOPLE).orElse(empty),
            shared.orElse(empty),
            // A definition that is yet to be committed is under the warehouse's holds too.
            declares
                ? none.holds.plus(ofWarehouse(store, LedgerKind.HOLDS).orElse(empty))
                : empty));
  }

  /** One that keeps nobody out, and has only the holds that bind a state's rows. */
  public static Blocklist holdsOf(Store<?> store, TableState state) {
    Optional<Ledger> shared =
        state.hasDeclaredPeople() ? ofWarehouse(store, LedgerKind.HOLDS) : Optional.empty();
    Ledger holds =
        Stream.concat(Ledgers.read(store, state, LedgerKind.HOLDS).stream(), shared.stream())
            .reduce(Ledger::plus)
            .orElseGet(
                () -> Ledger.empty(store.secrets().obtain(state, Secrets.LEDGER).fingerprint()));
    return of(store, state, LedgerKind.HOLDS, holds);
  }

  /** One that has only some entries of one kind, and no holds. */
  public static Blocklist of(Store<?> store, TableState state, LedgerKind kind, Ledger entries) {
    Secret secret = store.secrets().obtain(state, Secrets.LEDGER);
    Function<LedgerKind, Ledger> ledger =
        some -> some == kind ? entries : Ledger.empty(secret.fingerprint());
    return new Blocklist(
        "",
        secret,
        store.secrets().inForce(state, Secrets.HASH).orElse(null),
        ledger.apply(LedgerKind.SUBJECTS),
        ledger.apply(LedgerKind.PEOPLE),
        Ledger.empty(secret.fingerprint()),
        ledger.apply(LedgerKind.HOLDS));
  }

  /** Also refuses any other secret than the one that the ledger was made with. */
  public static Optional<Ledger> ofWarehouse(Store<?> table, LedgerKind kind) {
    return table
        .warehouse()
        .flatMap(
            log -> {
              TableState state = log.state();
              return Ledgers.read(log, state, kind)
                  .filter(some -> log.secrets().usedBy(state, Secrets.LEDGER).isPresent());
            });
  }

  /** Empty if nobody is kept out. */
  public static String versionOf(Store<?> store, TableState state, TableMetadata definition) {
    TableProperties settings = definition.settings();
    List<Optional<String>> files = new ArrayList<>();
    files.add(settings.subject().flatMap(column -> state.ledger(LedgerKind.SUBJECTS)));
    if (!settings.declarations().isEmpty()) {
      files.add(state.ledger(LedgerKind.PEOPLE));
      files.add(store.warehouse().flatMap(log -> log.state().ledger(LedgerKind.PEOPLE)));
    }
    return files.stream().allMatch(Optional::isEmpty)
        ? ""
        : List.of(files, state.ledger(LedgerKind.HOLDS), settings.declarations()).toString();
  }

  /** Looks up the values of rows. For one thread. */
  public final class Check {
    private final SubjectDigests ofSubjects = new SubjectDigests(secret, hashSecret);
    private final PeopleDigests digests = new PeopleDigests(secret, hashSecret);

    /**
     * Whether a row is of a purged subject, and dated up to the purge or as a row that it erased.
     */
    public boolean blocksSubject(byte[] subject, long micros) {
      return subjects.size() > 0 && ofSubjects.blocks(subjects, subject, micros);
    }

    /**
     * Whether a value was erased from the rows of some time.
     *
     * @param maybeStrangers whether the row has a subject or only mentions the value, so that a
     *     shared one may be somebody else's there
     */
    public boolean blocks(
        String kind, Identifier.Spelling value, long micros, boolean maybeStrangers) {
      if (people.size() + warehouse.size() == 0) {
        return false;
      }
      for (Digest digest : digests.of(kind, value)) {
        Predicate<Ledger> spares =
            ledger -> maybeStrangers && ledger.find(PeopleDigests.sharing(digest)).isPresent();
        if ((lists(people, digest, micros) && !spares.test(people))
            || (lists(warehouse, digest, micros)
                && !spares.test(people)
                && !spares.test(warehouse)
                && !isReinstated(digest))) {
          return true;
        }
      }
      return false;
    }

    private boolean lists(Ledger ledger, Digest digest, long micros) {
      return ledger.hasHalf(digest.high())
          && (ledger
                  .find(digest)
                  .filter(entry -> Math.floorDiv(micros, 1000) <= entry.until())
                  .isPresent()
              || ledger.find(digests.ofRow(digest, micros)).isPresent());
    }

    /** A reinstatement lifts the erasures before it, and no later one. */
    private boolean isReinstated(Digest digest) {
      long erased = warehouse.find(digest).map(Ledger.Entry::until).orElse(Ledger.ONE_ROW);
      return people
          .find(digests.reinstatement(digest))
          .filter(entry -> entry.until() >= erased)
          .isPresent();
    }

    /** Whether any of a ticket's identifiers is kept out of rows of some time. */
    public boolean lists(Ticket ticket) {
      return ticket.identifiers().stream()
          .anyMatch(
              each ->
                  blocks(
                      each.kind(),
                      Identifier.Spelling.of(each.value(), false),
                      Long.MIN_VALUE,
                      false));
    }

    public boolean holds(String kind, Identifier.Spelling value) {
      return holds.size() > 0
          && digests.of(kind, value).stream().anyMatch(digest -> holds.hasHalf(digest.high()));
    }

    /** The names of the tickets that hold any of a ticket's identifiers. */
    public Set<String> holders(Ticket ticket) {
      return digests.holders(holds, ticket);
    }

    /** Whether a stretch of text with some prefix could be blocked or held. */
    public boolean mayStartWith(String kind, long prefix) {
      long half = digests.ofPrefix(kind, prefix);
      return people.hasHalf(half) || warehouse.hasHalf(half) || holds.hasHalf(half);
    }
  }
}
