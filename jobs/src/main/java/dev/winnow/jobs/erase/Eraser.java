package dev.winnow.jobs.erase;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.winnow.core.ConflictException;
import dev.winnow.core.StorageException;
import dev.winnow.core.change.Lifecycle;
import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.Erasure;
import dev.winnow.core.model.Erasure.Tally;
import dev.winnow.core.model.TableState;
import dev.winnow.core.secret.Secret;
import dev.winnow.core.secret.Secrets;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.time.Interval;
import dev.winnow.jobs.Failures;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.request.Doubt;
import dev.winnow.spark.table.Feature;
import dev.winnow.spark.table.Rounds;
import dev.winnow.spark.table.StoredTable;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries out an erasure on one table, in an order that leaves nothing to a race:
 *
 * <ol>
 *   <li>The receipt and the ledger are committed, so that every later write is screened.
 *   <li>The files that hold a match are swapped, so that no rewrite of an old one can commit.
 *   <li>Only then is the storage listed: whatever else holds a match can never be committed now.
 *   <li>The old files are deleted, and the receipt says so last.
 * </ol>
 */
public final class Eraser {
  private static final Logger LOG = LoggerFactory.getLogger(Eraser.class);

  private final StoredTable table;
  private final Attribution by;
  private final Erasing erasing;
  private final Map<String, List<Doubt>> doubtsByFile = new HashMap<>();

  /**
   * What an erasure found, or would.
   *
   * @param receipt its number, or null for a preview
   * @param reasons why the rows cannot be said to be gone
   */
  public record Outcome(
      @Nullable Long receipt, Tally tally, long uncertainRows, List<String> reasons) {}

  public Eraser(StoredTable table, Attribution by, Erasing erasing) {
    this.table = table;
    this.by = by;
    this.erasing = erasing;
  }

  /** Counts what {@link #erase} would find. */
  public Outcome preview() {
    TableState state = table.catalog().state();
    requireNoHold(state);
    Tally tally = new FileSwaps(table, erasing, state, doubtsByFile).preview();
    Strays.Found strays = new Strays(table, erasing).find();
    List<Doubt> doubts = doubts(strays);
    return new Outcome(null, tally.plus(strays.tally()), Doubt.rows(doubts), explain(doubts));
  }

  private List<Doubt> doubts(Strays.Found strays) {
    return Stream.of(
            doubtsByFile.values().stream().flatMap(List::stream),
            strays.doubts().stream(),
            erasing.doubts(table.catalog().state()).stream())
        .flatMap(some -> some)
        .toList();
  }

  private List<String> explain(List<Doubt> doubts) {
    return Doubt.explain(doubts, table, by.operation());
  }

  public Outcome erase() {
    return table.catalog().locked(by, Interval.ETERNITY, this::inOrder);
  }

  private Outcome inOrder() {
    requireNoHold(table.catalog().state());
    erasing.prepare(table.catalog().state());
    long number =
        table.abilities().has(Feature.LEDGER)
            ? begin()
            : table
                .commit(by, transaction -> open(transaction, transaction.time(), 0, null))
                .result();
    LOG.info("Erasure {} of {} has begun", number, table.name());
    try {
      new Rounds<FileSwaps.Swapped>(table, by)
          .run(state -> new FileSwaps(table, erasing, state, doubtsByFile).recordingIn(number));
    } catch (Exception e) {
      // Running it again could never finish it, so it must not stay open. A hold can be lifted.
      if (Failures.status(e) == Job.Status.BAD_INPUT
          && !table.catalog().state().settings().hold()
          && receipt(table.catalog().state(), number).stage() == Erasure.Stage.STARTED) {
        end(number, Erasure.Stage.REFUSED, Set.of(), List.of());
      }
      throw e;
    }
    Strays.Found strays = new Strays(table, erasing).find();
    table.commit(
        by,
        transaction -> {
          requireNoHold(transaction.state());
          Erasure erasure = receipt(transaction.state(), number);
          Tally condemned = strays.condemn(transaction);
          if (condemned.strays() > 0) {
            transaction.record(new Action.Receipt(erasure.hidden(condemned)));
          }
          return condemned;
        });
    List<Doubt> doubts = doubts(strays);
    List<String> reasons = explain(doubts);
    Erasure receipt = finish(number, reasons);
    LOG.info("Erasure {} of {} is finished: {}", number, table.name(), receipt.tally());
    return new Outcome(number, receipt.tally(), Doubt.rows(doubts), reasons);
  }

  private static void requireNoHold(TableState state) {
    if (state.settings().hold()) {
      throw Lifecycle.held();
    }
  }

  static Erasure receipt(TableState state, long number) {
    return requireNonNull(state.erasures().get(number));
  }

  /** Returns the number of the erasure: that of an unfinished one, if it had the same request. */
  private long begin() {
    TableState read = table.catalog().state();
    Secret secret = table.secrets().obtain(read, Secrets.LEDGER);
    byte[] digest = secret.newMac().doFinal(erasing.identity().getBytes(UTF_8));
    Optional<Erasure> unfinished =
        read.erasures().values().stream()
            .filter(erasure -> hasRequest(erasure, digest))
            .findFirst();
    // The receipt starts at the time of its ledger entries, by which verify tells whose they are.
    long now = table.now();
    Optional<Ledger> subjects =
        erasing.subjects(
            read, table.digests(read), now, Objects.requireNonNullElse(by.reference(), ""));
    Optional<String> request =
        unfinished.isPresent() ? Optional.empty() : Optional.of(write(digest));
    return table
        .ledgers()
        .update(
            by,
            secret,
            ledger -> subjects.map(ledger::plus).orElse(ledger),
            transaction -> {
              requireNoHold(transaction.state());
              if (subjects.isPresent()
                  && !transaction.state().settings().subject().equals(read.settings().subject())) {
                throw new ConflictException("the table's subject changed meanwhile");
              }
              request.ifPresent(
                  path -> {
                    transaction.requireNotCondemned(Set.of(path), read.commit());
                    open(transaction, now, subjects.map(Ledger::subjects).orElse(0L), path);
                  });
              return unfinished.map(Erasure::number).orElse(transaction.number());
            })
        .result();
  }

  /** Records a new receipt, and returns its number. */
  private long open(
      Transaction transaction, long started, long subjects, @Nullable String request) {
    transaction.record(
        new Action.Receipt(
            new Erasure(
                transaction.number(),
                by,
                started,
                null,
                Erasure.Stage.STARTED,
                erasing.columns(),
                subjects,
                Tally.NONE,
                request,
                null)));
    return transaction.number();
  }

  private boolean hasRequest(Erasure erasure, byte[] digest) {
    if (erasure.request() == null) {
      return false;
    }
    try (InputStream in = table.directory().open(erasure.request())) {
      return Arrays.equals(in.readAllBytes(), digest);
    } catch (FileNotFoundException finishedMeanwhile) {
      return false;
    } catch (IOException e) {
      throw new StorageException("Cannot read " + table.directory().resolve(erasure.request()), e);
    }
  }

  private String write(byte[] digest) {
    String path = Layout.newRequestFile();
    try (OutputStream out = table.directory().create(path)) {
      out.write(digest);
    } catch (IOException e) {
      throw new StorageException("Cannot write " + table.directory().resolve(path), e);
    }
    return path;
  }

  /** Deletes all that is condemned, by this erasure or by a kill that was interrupted. */
  private Erasure finish(long number, List<String> reasons) {
    Set<String> waiting = table.catalog().state().condemned();
    table.reap(by);
    return end(
        number,
        reasons.isEmpty() ? Erasure.Stage.GONE : Erasure.Stage.INCOMPLETE,
        waiting,
        reasons);
  }

  /** Closes the receipt, provided that some condemned files have gone. */
  private Erasure end(long number, Erasure.Stage stage, Set<String> waiting, List<String> reasons) {
    Erasure receipt =
        table
            .commit(
                by,
                transaction -> {
                  if (!Collections.disjoint(waiting, transaction.state().condemned())) {
                    throw Lifecycle.held();
                  }
                  Erasure erasure = receipt(transaction.state(), number);
                  if (erasure.finished() != null) {
                    return erasure;
                  }
                  Optional.ofNullable(erasure.request()).ifPresent(transaction::condemn);
                  Erasure ended = erasure.ended(stage, transaction.time(), reasons);
                  transaction.record(new Action.Receipt(ended));
                  return ended;
                })
            .result();
    table.reap(by);
    return receipt;
  }
}
