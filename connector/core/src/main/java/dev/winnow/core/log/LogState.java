package dev.winnow.core.log;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.StorageException;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.Action.Commit;
import dev.winnow.core.model.CommitRange;
import dev.winnow.core.model.ErasureReceipt;
import dev.winnow.core.model.LedgerKind;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableState;
import dev.winnow.core.model.WriteId;
import dev.winnow.core.time.Times;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.pcollections.PVector;
import org.pcollections.TreePMap;
import org.pcollections.TreePSet;
import org.pcollections.TreePVector;

/**
 * Everything that the log says after some commit. The collections are persistent, so applying an
 * entry costs as much as the entry and not as much as the table.
 */
public final class LogState implements TableState {
  /** The state before the first commit, which is number 0. */
  public static final LogState EMPTY = new LogState();

  /** How many of a stream's latest batches are remembered, to be compared with a replay. */
  private static final int EPOCHS_KEPT = 100;

  private Commits history = Commits.NONE;
  private TreePMap<Long, Action.Define> definitions = TreePMap.empty();
  private TreePMap<String, Segment> segments = TreePMap.empty();
  private TreePSet<String> condemned = TreePSet.empty();
  private List<CommitRange> lost = List.of();
  private TreePMap<String, Action.Key> keys = TreePMap.empty();

  private TreePMap<Long, ErasureReceipt> erasures = TreePMap.empty();
  private TreePMap<String, PVector<Action.Wrote>> writes = TreePMap.empty();
  private TreePMap<String, Action.LedgerFile> ledgers = TreePMap.empty();

  /**
   * Worked out on first use, since a swap asks for it several times while other writers race it.
   */
  private volatile @Nullable Map<String, List<Segment>> byFile;

  private LogState() {}

  /** The state after some more actions. This one does not change. */
  public LogState apply(List<Action> actions) {
    LogState next = copy();
    actions.forEach(next::take);
    return next;
  }

  /** The same state, with its commits held in another way. */
  LogState with(Commits sameCommits) {
    LogState same = copy();
    same.history = sameCommits;
    same.byFile = byFile;
    return same;
  }

  private LogState copy() {
    LogState next = new LogState();
    next.history = history;
    next.definitions = definitions;
    next.segments = segments;
    next.condemned = condemned;
    next.lost = lost;
    next.keys = keys;
    next.erasures = erasures;
    next.ledgers = ledgers;
    next.writes = writes;
    return next;
  }

  private void take(Action action) {
    if (action instanceof Commit commit) {
      history = history.plus(commit);
    } else if (action instanceof Action.Archived archived) {
      history = history.plus(archived);
    } else if (action instanceof Action.Define define) {
      definitions = definitions.plus(define.from(), define);
    } else if (action instanceof Action.Put put) {
      segments = segments.plus(put.segment().id(), put.segment());
    } else if (action instanceof Action.Forget forget) {
      segments = segments.minus(forget.segment());
    } else if (action instanceof Action.Lose lose) {
      lost = CommitRange.merge(Stream.concat(lost.stream(), lose.commits().stream()).toList());
    } else if (action instanceof Action.Condemn condemn) {
      condemned = condemned.plus(condemn.path());
    } else if (action instanceof Action.Deleted deleted) {
      condemned = condemned.minus(deleted.path());
    } else if (action instanceof Action.Key key) {
      keys = keys.plus(key.purpose(), key);
    } else if (action instanceof Action.Receipt receipt) {
      erasures = erasures.plus(receipt.erasure().number(), receipt.erasure());
    } else if (action instanceof Action.LedgerFile file) {
      String name = Objects.requireNonNullElse(file.name(), LedgerKind.SUBJECTS.word());
      ledgers = file.path() == null ? ledgers.minus(name) : ledgers.plus(name, file);
    } else if (action instanceof Action.Wrote wrote) {
      String name = wrote.incarnation() + wrote.writeId();
      PVector<Action.Wrote> epochs = writes.getOrDefault(name, TreePVector.empty()).plus(wrote);
      writes = writes.plus(name, epochs.size() > EPOCHS_KEPT ? epochs.minus(0) : epochs);
    }
  }

  /** The actions that build this state from nothing: a checkpoint. */
  public Stream<Action> asActions() {
    return Stream.<Stream<? extends Action>>of(
            history.asActions(),
            definitions.values().stream(),
            keys.values().stream(),
            writes.values().stream().flatMap(List::stream),
            segments.values().stream().map(Action.Put::new),
            condemned.stream().map(Action.Condemn::new),
            erasures.values().stream().map(Action.Receipt::new),
            ledgers.values().stream(),
            Stream.of(new Action.Lose(lost)))
        .flatMap(actions -> actions);
  }

  /** The number of the last commit, or -1. */
  public long commit() {
    return history.size() - 1L;
  }

  @Override
  public String tableId() {
    return history.isEmpty() ? "" : history.get(0).id();
  }

  @Override
  public String version() {
    return Long.toString(commit());
  }

  @Override
  public Optional<String> retiringOperation(Segment segment) {
    return Optional.ofNullable(segment.usage().retiredBy())
        .map(commit -> commitAt(commit).by().operation());
  }

  /**
   * Whether a file came with new rows after a commit, and so holds no copy of an older row. An
   * append to a keyed table or a ring also makes records for old files, but those keep their old
   * place in the order of arrival.
   */
  public boolean isAppendedAfter(long earlier, List<Segment> records) {
    return records.stream()
        .filter(record -> record.createdBy() > earlier)
        .anyMatch(
            record -> {
              Commit commit = commitAt(record.createdBy());
              return commit.copiesRows() == null
                  && hasNewRows(record)
                  && (commit.counts().segmentsRetired() == 0 || commit.isAppend());
            });
  }

  @Override
  public String identityOf(String incarnation) {
    return incarnation;
  }

  @Override
  public boolean mayPredate(List<Segment> records, long millis) {
    try {
      return history
          .lastAtOrBefore(millis)
          .filter(then -> then.arrivals() > 0 && !isAppendedAfter(then.number(), records))
          .isPresent();
    } catch (StorageException lostArchive) {
      // A search of the log reports it.
      return true;
    }
  }

  /** Whether a segment came with rows that the table had not had, and not with another's. */
  public boolean hasNewRows(Segment segment) {
    return segment.arrival() >= arrivalsBefore(segment.createdBy());
  }

  /** The number of new rows that the table was given before a commit. */
  public long arrivalsBefore(long commit) {
    return commit == 0 ? 0 : commitAt(commit - 1).arrivals();
  }

  /** Every commit, by number. Old ones are read from the storage as they are asked for. */
  public List<Commit> history() {
    return history;
  }

  Commits commits() {
    return history;
  }

  public Commit commitAt(long number) {
    if (number < 0 || number > commit()) {
      throw new InvalidInputException(
          "There is no commit " + number,
          "the table's commits run from 0 to " + commit(),
          "Choose one from its history");
    }
    return history.get((int) number);
  }

  @Override
  public Optional<TableMetadata> definition() {
    return definitionAt(commit());
  }

  public Optional<TableMetadata> definitionAt(long commit) {
    return Optional.ofNullable(definitions.floorEntry(commit))
        .map(entry -> entry.getValue().definition());
  }

  @Override
  public List<TableMetadata> definitions() {
    return definitions.values().stream()
        .flatMap(define -> Stream.ofNullable(define.definition()))
        .toList();
  }

  /** The commits that gave the table a definition, or dropped it. */
  public NavigableSet<Long> definingCommits() {
    return definitions.navigableKeySet();
  }

  @Override
  public String incarnationOf(Segment segment) {
    return definitionAt(segment.createdBy()).orElseThrow().incarnation();
  }

  @Override
  public Collection<Segment> segments() {
    return segments.values();
  }

  @Override
  public Optional<Segment> segment(String id) {
    return Optional.ofNullable(segments.get(id));
  }

  @Override
  public Map<String, List<Segment>> byFile() {
    Map<String, List<Segment>> known = byFile;
    if (known == null) {
      known = Collections.unmodifiableMap(TableState.super.byFile());
      byFile = known;
    }
    return known;
  }

  @Override
  public Set<String> namedFiles() {
    Set<String> files = new HashSet<>(TableState.super.namedFiles());
    erasures.values().stream()
        .flatMap(erasure -> Stream.ofNullable(erasure.request()))
        .forEach(files::add);
    files.addAll(ledgerFiles().values());
    return files;
  }

  @Override
  public boolean hasWritten(WriteId id) {
    return epochsOf(id).stream().anyMatch(wrote -> wrote.epoch() >= id.epoch());
  }

  /** The latest epochs that the table has committed under a write's name, oldest first. */
  public List<Action.Wrote> epochsOf(WriteId id) {
    return definition()
        .<List<Action.Wrote>>map(now -> writes.get(now.incarnation() + id.name()))
        .orElse(List.of());
  }

  @Override
  public Map<String, String> ledgerFiles() {
    Map<String, String> paths = new TreeMap<>();
    ledgers.forEach((name, file) -> paths.put(name, Objects.requireNonNull(file.path())));
    return paths;
  }

  @Override
  public Map<Long, ErasureReceipt> erasures() {
    return erasures;
  }

  @Override
  public Set<String> condemned() {
    return condemned;
  }

  @Override
  public Optional<String> keyFingerprint(String purpose) {
    return Optional.ofNullable(keys.get(purpose)).map(Action.Key::fingerprint);
  }

  /** Whether a segment that a commit showed has been killed. */
  public boolean isLost(long commit) {
    return lost.stream().anyMatch(range -> range.contains(commit));
  }

  /** The commit that dropped the table, if it is dropped now. */
  public Optional<Commit> droppedBy() {
    return Optional.ofNullable(definitions.lastEntry())
        .filter(last -> last.getValue().definition() == null)
        .map(last -> commitAt(last.getKey()));
  }

  @Override
  public Snapshot snapshot() {
    return snapshotAt(commit());
  }

  /** The table as it was after a commit: whole, or refused. */
  public Snapshot snapshotAt(long commit) {
    String problem = "Cannot read commit " + commitAt(commit).number();
    String remedy = "Choose another commit from the table's history";
    TableMetadata definition =
        definitionAt(commit)
            .orElseThrow(
                () -> new InvalidInputException(problem, "the table was dropped then", remedy));
    if (isLost(commit)) {
      throw new InvalidInputException(problem, "some of its segments have been killed", remedy);
    }
    return new Snapshot(this, commit, definition);
  }

  /** The table after the last commit that was made at or before a time. */
  public Snapshot snapshotAtTime(long millis) {
    return history
        .lastAtOrBefore(millis)
        .map(commit -> snapshotAt(commit.number()))
        .orElseThrow(
            () ->
                new InvalidInputException(
                    "Cannot read the table as of " + Times.format(millis),
                    "it was created at " + Times.format(commitAt(0).time()),
                    "Choose a later time"));
  }
}
