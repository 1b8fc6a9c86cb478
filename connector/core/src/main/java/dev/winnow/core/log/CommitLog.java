package dev.winnow.core.log;

import dev.winnow.core.ConflictException;
import dev.winnow.core.StorageException;
import dev.winnow.core.UnknownOutcomeException;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.TableState;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.storage.LogStores;
import io.delta.storage.LogStore;
import java.io.IOException;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A table's log. Any number of processes may use one directory at once. */
public final class CommitLog implements SegmentCatalog {
  static final int CHECKPOINT_EVERY = 100;

  private static final Logger LOG = LoggerFactory.getLogger(CommitLog.class);
  private static final int RECORDS_PER_STEP = 10_000;
  private static final int MOST_RACES = 1000;
  private static final int MOST_WRITES = 5;

  private final Directory directory;
  private final Clock clock;
  private final LogReader reader;

  public CommitLog(Directory directory, Clock clock) {
    this.directory = directory;
    this.clock = clock;
    this.reader = new LogReader(directory);
  }

  public Directory directory() {
    return directory;
  }

  public Clock clock() {
    return clock;
  }

  @Override
  public TableState state() {
    return reader.latest();
  }

  @Override
  public <T> Outcome<T> preview(Function<Transaction, T> change) {
    return new Outcome<>(change.apply(begin(reader.latestWithoutGap())), null);
  }

  @Override
  public <T> Outcome<T> commit(Attribution by, Function<Transaction, T> change) {
    LogStore store = LogStores.forWriting(directory);
    TableState state = reader.latestWithoutGap();
    for (int race = 0; race < MOST_RACES; race++) {
      Transaction transaction = begin(state);
      T result = change.apply(transaction);
      if (transaction.isEmpty()) {
        return new Outcome<>(result, null);
      }
      String id = UUID.randomUUID().toString();
      List<Action> entry = transaction.toEntry(id, by);
      if (publish(store, transaction.number(), id, entry)) {
        state = state.apply(entry);
        reader.remember(state);
        checkpoint(store, state);
        return new Outcome<>(result, state.commit());
      }
      pause(ThreadLocalRandom.current().nextInt(1 + Math.min(5 * race, 200)));
      state = reader.catchUp(state);
    }
    throw new ConflictException("other writers came first " + MOST_RACES + " times in a row");
  }

  private Transaction begin(TableState state) {
    return new Transaction(state, directory.root().getName(), clock.millis(), reader::requireEntry);
  }

  /**
   * Writes an entry, and returns false if another writer has its number. After any failure the
   * entry may be there all the same, and even "already exists" may be about a retry of this very
   * write, so only the id that is read back decides.
   */
  private boolean publish(LogStore store, long number, String id, List<Action> entry) {
    for (int write = 1; ; write++) {
      try {
        write(store, Layout.entry(number), entry.stream());
        return true;
      } catch (IOException | RuntimeException failure) {
        try {
          Optional<Action.Commit> found = reader.header(number);
          if (found.isPresent()) {
            return found.get().id().equals(id);
          }
        } catch (StorageException unreadable) {
          failure.addSuppressed(unreadable);
        }
        if (write == MOST_WRITES) {
          throw new UnknownOutcomeException(number, failure);
        }
        pause(10L << write);
      }
    }
  }

  /**
   * The commit has landed by now, so nothing here may fail it. A larger table waits longer between
   * checkpoints, which keeps their cost for each commit the same. Two are kept.
   */
  private void checkpoint(LogStore store, TableState state) {
    long records = state.segments().size() + state.commit();
    long every = CHECKPOINT_EVERY * Long.highestOneBit(Math.max(1, records / RECORDS_PER_STEP));
    if (state.commit() == 0 || state.commit() % every != 0) {
      return;
    }
    try {
      write(store, Layout.checkpoint(state.commit()), state.asActions());
      directory.delete(
          Layout.checkpoints(directory.files(Layout.LOG)).skip(2).map(Layout::checkpoint).toList());
    } catch (IOException | RuntimeException e) {
      LOG.warn("Could not write a checkpoint of {}", directory, e);
    }
  }

  private void write(LogStore store, String file, Stream<Action> actions) throws IOException {
    if (file.equals(Layout.entry(0))) {
      directory.makeDirectory(Layout.LOG);
    }
    store.write(
        directory.resolve(file), LogFormat.write(actions), false, directory.configuration());
  }

  private static void pause(long millis) {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
