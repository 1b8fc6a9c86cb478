package dev.winnow.core.ledger;

import dev.winnow.core.ConflictException;
import dev.winnow.core.InvalidInputException;
import dev.winnow.core.StorageException;
import dev.winnow.core.log.LostFiles;
import dev.winnow.core.log.SegmentCatalog;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.TableState;
import dev.winnow.core.secret.Secret;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.Layout;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** A table's ledger: reading the one that a state names, and putting another in its place. */
public record Ledgers(Directory directory, SegmentCatalog catalog) {

  /** A ledger as of some state, with the file that it came from. */
  public record Current(TableState state, String path, Ledger ledger) {}

  /** The ledger of a state or, if its file has been superseded and deleted, of a later one. */
  public Optional<Current> asOf(TableState state) {
    if (state.ledger().isEmpty()) {
      return Optional.empty();
    }
    String path = state.ledger().get();
    try {
      return Optional.of(new Current(state, path, Ledger.read(directory, path)));
    } catch (StorageException e) {
      TableState latest = catalog.state();
      if (latest.ledger().equals(state.ledger())) {
        LostFiles.requireNotLost(e, directory, () -> latest);
        throw e;
      }
      return asOf(latest);
    }
  }

  /**
   * Commits a change to the ledger, together with whatever else a function adds. The new file is
   * written for each attempt, since it depends on the one before it.
   */
  public <T> SegmentCatalog.Outcome<T> update(
      Attribution by, Secret secret, UnaryOperator<Ledger> change, Function<Transaction, T> also) {
    List<String> written = new ArrayList<>();
    try {
      return catalog.commit(
          by,
          transaction -> {
            // Being called again means that the last attempt lost its race.
            directory.discard(written);
            written.clear();
            T result = also.apply(transaction);
            Ledger before =
                asOf(transaction.state())
                    .map(Current::ledger)
                    .orElseGet(() -> Ledger.empty(secret.fingerprint()));
            Ledger after = change.apply(before);
            if (!after.equals(before)) {
              secret.recordIn(transaction);
              String path = after.size() == 0 ? null : Layout.newLedgerFile();
              if (path != null) {
                written.add(path);
                after.write(directory, path);
              }
              transaction.state().ledger().ifPresent(transaction::condemn);
              transaction.record(new Action.LedgerFile(path));
            }
            return result;
          });
    } catch (ConflictException | InvalidInputException refused) {
      directory.discard(written);
      throw refused;
    }
  }
}
