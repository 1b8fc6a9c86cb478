package dev.winnow.core.ticket;

import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SequenceWriter;
import com.fasterxml.jackson.databind.SerializationFeature;
import dev.winnow.core.StorageException;
import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.ledger.Ledgers;
import dev.winnow.core.log.CommitLog;
import dev.winnow.core.log.LogState;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.LedgerKind;
import dev.winnow.core.people.Ticket;
import dev.winnow.core.secret.Secret;
import dev.winnow.core.secret.Secrets;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.store.Outcome;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * The records of some tickets, in the warehouse's log. Each run that changes any adds one file of
 * them, and a later file's record supersedes an earlier one's.
 */
public final class TicketRegister {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String PREFIX = "tickets/";

  /** Goes before the request of a ticket that a hold or a contested row has stopped. */
  private static final String SET_ASIDE = "set aside: ";

  private final CommitLog log;
  private final Predicate<String> isWanted;

  /** By a ticket's name, and then by its request. */
  private final Map<String, Map<String, TicketRecord>> records = new HashMap<>();

  /** What this run has changed, and the name under which the log has it. */
  private final Map<String, TicketRecord> changed = new LinkedHashMap<>();

  private @Nullable String ownName;
  private @Nullable TicketSeal seal;

  public TicketRegister(CommitLog log, List<Ticket> tickets) {
    this(log, tickets.stream().map(Ticket::name).collect(Collectors.toSet())::contains);
  }

  private TicketRegister(CommitLog log, Predicate<String> isWanted) {
    this.log = log;
    this.isWanted = isWanted;
    read(log.state());
  }

  /**
   * A ticket whose last erasure in some table did not end as gone.
   *
   * @param wasInterrupted whether it had counted rows there, and was not seen to take them out
   */
  public record Unfinished(String ticket, String table, boolean wasInterrupted) {}

  public static List<Unfinished> unfinished(CommitLog log) {
    List<Unfinished> found = new ArrayList<>();
    for (Map<String, TicketRecord> namesakes :
        new TreeMap<>(new TicketRegister(log, name -> true).records).values()) {
      for (TicketRecord record : namesakes.values()) {
        record
            .tables()
            .forEach(
                (table, each) -> {
                  if (isOpen(each.status())) {
                    found.add(
                        new Unfinished(
                            record.ticket(),
                            table,
                            each.status() != TicketStatus.HIDDEN
                                && !each.pending().equals(TicketCounts.NONE)));
                  }
                });
      }
    }
    return found;
  }

  private void read(LogState state) {
    for (Map.Entry<String, String> file : state.ledgerFiles().entrySet()) {
      if (file.getKey().startsWith(PREFIX)) {
        try (InputStream in = new GZIPInputStream(log.directory().open(file.getValue()));
            MappingIterator<TicketRecord> lines =
                JSON.readerFor(TicketRecord.class).readValues(in)) {
          while (lines.hasNextValue()) {
            remember(lines.nextValue());
          }
        } catch (IOException e) {
          LogState latest = log.state();
          if (latest.ledgerFiles().containsValue(file.getValue())) {
            throw new StorageException(
                "Cannot read " + log.directory().resolve(file.getValue()), e);
          }
          read(latest);
          return;
        }
      }
    }
  }

  private void remember(TicketRecord record) {
    if (isWanted.test(record.ticket())) {
      records
          .computeIfAbsent(record.ticket(), same -> new LinkedHashMap<>())
          .put(record.request(), record);
    }
  }

  private TicketSeal seal() {
    if (seal == null) {
      seal = new TicketSeal(secret());
    }
    return seal;
  }

  private Secret secret() {
    return log.secrets().obtain(log.state(), Secrets.LEDGER);
  }

  private static boolean isOpen(TicketStatus status) {
    return status == TicketStatus.INCOMPLETE
        || status == TicketStatus.FAILED
        || status == TicketStatus.HIDDEN
        || status == TicketStatus.HELD;
  }

  /**
   * The record that says in which tables a ticket waits, for it is not erased at all until what
   * stopped it is settled. Empty if it waits in none, and never did.
   */
  Optional<TicketRecord> waiting(
      Ticket given, TicketOutcome outcome, boolean isSetAside, Attribution by) {
    String name = given.name();
    String request = SET_ASIDE + seal().request(given);
    Optional<TicketRecord> known =
        Optional.ofNullable(records.getOrDefault(name, Map.of()).get(request));
    SortedMap<String, TicketRecord.InTable> tables =
        known.map(record -> new TreeMap<>(record.tables())).orElseGet(TreeMap::new);
    for (TicketOutcome.InTable each : outcome.tables()) {
      tables.compute(
          each.table(),
          (table, old) ->
              isSetAside && isOpen(each.status())
                  ? TicketRecord.InTable.NEW.ended(each.status())
                  : null);
    }
    return Optional.of(
            new TicketRecord(
                name, request, 0, known.map(TicketRecord::by).orElse(by), false, null, tables))
        .filter(record -> known.isPresent() || !tables.isEmpty());
  }

  /** That of the same name and identifiers. */
  Optional<TicketRecord> find(Ticket given) {
    return Optional.ofNullable(records.get(given.name()))
        .map(all -> all.get(seal().request(given)));
  }

  /** Those of the same name and other identifiers, oldest first. */
  List<TicketRecord> namesakes(Ticket given) {
    return records.getOrDefault(given.name(), Map.of()).values().stream()
        .filter(record -> !record.request().startsWith(SET_ASIDE))
        .filter(record -> !record.request().equals(seal().request(given)))
        .toList();
  }

  /**
   * Some tickets as they were erased, where they have been. Rows that were kept stay so, unless
   * they are now to be erased or followed.
   */
  public List<Ticket> recall(List<Ticket> given, Contested contested) {
    boolean keeps = contested == Contested.STOP || contested == Contested.KEEP;
    return given.stream()
        .map(ticket -> find(ticket).map(record -> seal().open(ticket, record)).orElse(ticket))
        .map(
            known ->
                keeps
                    ? known
                    : new Ticket(
                        known.name(), known.identifiers(), Set.of(), known.until(), known.pinned()))
        .toList();
  }

  /** No earlier run has cleared any table of what a ticket now seeks for the first time. */
  void noteSought(Ticket given, Ticket sought) {
    find(given)
        .filter(record -> sought.exceeds(seal().open(given, record)))
        .ifPresent(record -> remember(record.uncleared()));
  }

  /** The record of a ticket that is being erased, whether or not for the first time. */
  TicketRecord recordOf(Ticket given, Ticket erased, Attribution by, boolean bindsWarehouse) {
    Optional<TicketRecord> known = find(given);
    boolean isAsSealed =
        known.filter(record -> seal().open(given, record).equals(erased)).isPresent();
    return new TicketRecord(
        given.name(),
        seal().request(given),
        erased.until(),
        known.map(TicketRecord::by).orElse(by),
        bindsWarehouse || known.filter(TicketRecord::bindsWarehouse).isPresent(),
        isAsSealed ? known.orElseThrow().sealed() : seal().seal(given, erased),
        known.map(TicketRecord::tables).orElseGet(TreeMap::new));
  }

  /**
   * Commits those of some records that have changed, with any entries for the warehouse's ledger.
   */
  void save(Attribution by, List<TicketRecord> latest, Map<LedgerKind, Ledger> entries) {
    List<TicketRecord> fresh =
        latest.stream()
            .filter(
                record ->
                    !record.equals(
                        records.getOrDefault(record.ticket(), Map.of()).get(record.request())))
            .toList();
    fresh.forEach(record -> changed.put(record.request(), record));
    Optional<String> file = fresh.isEmpty() ? Optional.empty() : Optional.of(write());
    String name = ownName;
    Outcome<String> outcome =
        Ledgers.add(
            log,
            by,
            entries,
            transaction -> {
              String used =
                  name != null
                      ? name
                      : String.format(Locale.ROOT, "%s%020d", PREFIX, transaction.number());
              file.ifPresent(
                  path -> {
                    transaction.bind(secret());
                    Optional.ofNullable(transaction.state().ledgerFiles().get(used))
                        .ifPresent(transaction::condemn);
                    transaction.record(new Action.LedgerFile(used, path));
                  });
              return used;
            });
    ownName = file.isPresent() ? outcome.result() : name;
    fresh.forEach(this::remember);
    log.deleteCondemned(by.deletingFiles(), log.directory()::delete);
  }

  private String write() {
    String path = Layout.newTicketsFile();
    try (OutputStream out = new GZIPOutputStream(log.directory().create(path));
        SequenceWriter lines =
            JSON.writer()
                .without(SerializationFeature.FLUSH_AFTER_WRITE_VALUE)
                .withRootValueSeparator("\n")
                .writeValues(out)) {
      lines.writeAll(changed.values());
    } catch (IOException e) {
      throw new StorageException("Cannot write " + log.directory().resolve(path), e);
    }
    return path;
  }
}
