package dev.winnow.core.ledger;

import dev.winnow.core.StorageException;
import dev.winnow.core.log.CommitLog;
import dev.winnow.core.log.LogState;
import dev.winnow.core.log.LostFiles;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.TableState;
import dev.winnow.core.secret.Secret;
import dev.winnow.core.secret.Secrets;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.store.CommitLoop;
import dev.winnow.core.store.Outcome;
import dev.winnow.core.store.Store;
import dev.winnow.core.store.Update;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** A table's ledger: reading the one that a state names, and putting another in its place. */
public final class Ledgers {
  private Ledgers() {}

  /** A ledger as of some state, with the file that it came from. */
  public record Current(TableState state, String path, Ledger ledger) {}

  /** The ledger of a state or, if its file has been superseded and deleted, of a later one. */
  public static Optional<Current> read(Store<?> store, TableState state) {
    if (state.ledger().isEmpty()) {
      return Optional.empty();
    }
    String path = state.ledger().get();
    try {
      return Optional.of(new Current(state, path, Ledger.read(store.directory(), path)));
    } catch (StorageException e) {
      TableState latest = store.state();
      if (latest.ledger().equals(state.ledger())) {
        LostFiles.requireNotLost(e, store.directory(), () -> latest);
        throw e;
      }
      return read(store, latest);
    }
  }

  /**
   * What makes and finds a table's entries. The ledger's secret is made if the warehouse has none.
   */
  public static SubjectDigests digests(Secrets secrets, TableState state) {
    return new SubjectDigests(
        secrets.obtain(state, Secrets.LEDGER), secrets.inForce(state, Secrets.HASH).orElse(null));
  }

  /** Commits a change to the ledger, together with whatever else a function adds. */
  public static <T> Outcome<T> update(
      CommitLog log, Attribution by, UnaryOperator<Ledger> change, Function<Transaction, T> also) {
    return CommitLoop.run(log, by, new Edit<>(log, change, also));
  }

  /** The new file depends on the one before it, so it is written anew if that has changed. */
  private static final class Edit<T> implements Update<Transaction, T> {
    private final CommitLog log;
    private final UnaryOperator<Ledger> change;
    private final Function<Transaction, T> also;
    private TableState read = LogState.EMPTY;
    private boolean isChanged;
    private Optional<String> written = Optional.empty();

    Edit(CommitLog log, UnaryOperator<Ledger> change, Function<Transaction, T> also) {
      this.log = log;
      this.change = change;
      this.also = also;
    }

    @Override
    public void prepare() {
      abandon();
      read = log.state();
      Ledger before =
          read(log, read)
              .map(Current::ledger)
              .orElseGet(() -> Ledger.empty(secret().fingerprint()));
      Ledger after = change.apply(before);
      isChanged = !after.equals(before);
      written = Optional.of(Layout.newLedgerFile()).filter(path -> isChanged && after.size() > 0);
      written.ifPresent(path -> after.write(log.directory(), path));
    }

    private Secret secret() {
      return log.secrets().obtain(read, Secrets.LEDGER);
    }

    @Override
    public Optional<T> applyTo(Transaction transaction) {
      if (!transaction.state().ledger().equals(read.ledger())
          || written
              .filter(log.condemnedBetween(read, transaction.state())::contains)
              .isPresent()) {
        return Optional.empty();
      }
      if (isChanged) {
        transaction.bind(secret());
        read.ledger().ifPresent(transaction::condemn);
        transaction.record(new Action.LedgerFile(written.orElse(null)));
      }
      return Optional.of(also.apply(transaction));
    }

    @Override
    public void abandon() {
      log.directory().discard(written.stream().toList());
    }

    @Override
    public int mostPreparations() {
      return 200;
    }
  }
}
