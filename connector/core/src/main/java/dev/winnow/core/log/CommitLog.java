package dev.winnow.core.log;

import dev.winnow.core.StorageException;
import dev.winnow.core.UnknownOutcomeException;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.core.secret.Secrets;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.storage.LogStores;
import dev.winnow.core.storage.NoncurrentObject;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.store.MetadataText;
import dev.winnow.core.store.Outcome;
import dev.winnow.core.store.Parallel;
import dev.winnow.core.store.Store;
import dev.winnow.core.time.Times;
import io.delta.storage.LogStore;
import java.io.IOException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Winnow's own store: a table's numbered commit log. Any number of processes may use one directory
 * at once.
 */
public final class CommitLog implements Store<Transaction> {
  public static final String NAME = "Winnow";

  private static final int MOST_WRITES = 5;

  private final Directory directory;
  private final Clock clock;
  private final LogReader reader;
  private final DeltaView view;

  public CommitLog(Directory directory, Clock clock) {
    this.directory = directory;
    this.clock = clock;
    this.reader = new LogReader(directory);
    this.view = new DeltaView(directory, reader);
  }

  @Override
  public Directory directory() {
    return directory;
  }

  @Override
  public Clock clock() {
    return clock;
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public Secrets secrets() {
    return new Secrets(warehouseDirectory());
  }

  @Override
  public Optional<Store<?>> warehouse() {
    return Optional.of(ofWarehouse(warehouseDirectory(), clock));
  }

  /** The warehouse's own log, which has no table: only ledgers and the records of tickets. */
  public static CommitLog ofWarehouse(Directory warehouse, Clock clock) {
    return new CommitLog(warehouse.child(Layout.WAREHOUSE_LOG), clock);
  }

  /** Two levels up, however the table was reached. */
  private Directory warehouseDirectory() {
    return directory.parent().flatMap(Directory::parent).orElse(directory.at("/"));
  }

  @Override
  public String outOfReach() {
    return "source files, backups and snapshots of the storage, Spark's event logs and shuffle"
        + " files, other applications' cached tables, and copies in other tables";
  }

  @Override
  public boolean isOwnFile(String path) {
    return Layout.isData(path);
  }

  @Override
  public List<MetadataText> searchMetadata(List<StoredFile> listing, Parallel parallel) {
    List<MetadataText> read = new ArrayList<>(LogText.read(directory, listing, parallel));
    Set<String> listed = listing.stream().map(StoredFile::path).collect(Collectors.toSet());
    state()
        .commits()
        .archives()
        .filter(path -> !listed.contains(path) && !directory.exists(path))
        .forEach(path -> read.add(new MetadataText(path, false, Set.of())));
    return read;
  }

  @Override
  public LogState state() {
    return reader.latest();
  }

  @Override
  public <T> Outcome<T> preview(Function<? super Transaction, T> change) {
    return Outcome.unchanged(change.apply(begin()));
  }

  @Override
  public <T> Optional<Outcome<T>> tryCommit(
      Attribution by, Function<? super Transaction, T> change) {
    LogStore store = LogStores.forWriting(directory);
    Transaction transaction = begin();
    T result = change.apply(transaction);
    if (transaction.isEmpty()) {
      return Optional.of(Outcome.unchanged(result));
    }
    String id = UUID.randomUUID().toString();
    List<Action> entry = transaction.toEntry(id, by);
    if (!publish(store, transaction.number(), id, entry)) {
      return Optional.empty();
    }
    LogState state = transaction.state().apply(entry);
    reader.remember(state);
    view.follow(transaction.state(), entry, state);
    Checkpoints.writeIfDue(directory, store, reader, state);
    return Optional.of(new Outcome<>(result, state.commit(), true));
  }

  /**
   * Returns once the Delta view shows the latest commit, or is gone if the table is to have none.
   */
  public void updateDeltaView() {
    view.catchUp(state());
  }

  /** Whoever condemned the files. Under a hold it deletes nothing. */
  @Override
  public Set<String> deleteCondemned(Attribution by, Consumer<List<String>> delete) {
    LogState state = state();
    if (state.settings().hold()) {
      return Set.of();
    }
    view.release(state);
    NoncurrentObject.deleteInOrder(state.condemned(), delete);
    return commit(by, transaction -> SegmentActions.confirmDeleted(transaction, state.condemned()))
        .result();
  }

  /** A state forgets a file once it is gone, so this reads the entries themselves. */
  @Override
  public Set<String> condemnedBetween(TableState earlier, TableState later) {
    return ((LogState) later)
            .history()
            .subList((int) ((LogState) earlier).commit() + 1, (int) ((LogState) later).commit() + 1)
            .stream()
            .filter(commit -> commit.counts().filesCondemned() > 0)
            .flatMap(commit -> reader.entry((LogState) later, commit.number()).stream())
            .flatMap(
                action ->
                    action instanceof Action.Condemn condemn
                        ? Stream.of(condemn.path())
                        : Stream.empty())
            .collect(Collectors.toSet());
  }

  /** The records that a commit made or changed, as it wrote them. */
  public List<Segment> segmentsPutBy(LogState state, long commit) {
    return reader.entry(state, commit).stream()
        .flatMap(
            action -> action instanceof Action.Put put ? Stream.of(put.segment()) : Stream.empty())
        .toList();
  }

  /**
   * The state as a commit left it. Its files are not to be read, for later ones may have swapped
   * them.
   */
  public LogState asWritten(long commit) {
    return reader.asWritten(commit);
  }

  private Transaction begin() {
    return new Transaction(this, reader.latestWithoutGap());
  }

  /**
   * Writes an entry, and returns false if another writer has its number. After any failure the
   * entry may be there all the same, and even "already exists" may be about a retry of this very
   * write, so only the id that is read back decides.
   */
  private boolean publish(LogStore store, long number, String id, List<Action> entry) {
    for (int write = 1; ; write++) {
      try {
        if (number == 0) {
          directory.makeDirectory(Layout.LOG);
        }
        store.write(
            directory.resolve(Layout.entry(number)),
            LogFormat.write(entry.stream()),
            false,
            directory.configuration());
        // A number that has been trimmed is free again. What was written there is no commit, and
        // goes with the next checkpoint.
        return reader.archive().find(number).map(commit -> commit.id().equals(id)).orElse(true);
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
        Times.pause(10L << write);
      }
    }
  }
}
