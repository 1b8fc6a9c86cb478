package dev.winnow.core.log;

import dev.winnow.core.ConflictException;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.Action.Commit;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.Content;
import dev.winnow.core.model.Counts;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.core.model.Usage;
import dev.winnow.core.model.Usage.Status;
import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IntervalIndex;
import dev.winnow.core.time.Times;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One attempt at one log entry. It gathers actions and keeps the log's invariants. */
public final class Transaction {
  private final TableState state;
  private final String table;
  private final long time;
  private final long version;
  private final LongFunction<List<Action>> entries;
  private final List<Action> actions = new ArrayList<>();
  private final Map<Interval, Integer> partitions = new HashMap<>();
  private long arrivals;
  private long segmentsAdded;
  private long segmentsRetired;
  private long rowsAdded;
  private long rowsRemoved;
  private long rowsBlocked;
  private final Set<String> condemned = new HashSet<>();

  /** For a catalog to call. The function gives the actions of an earlier entry. */
  public Transaction(
      TableState state, String table, long time, LongFunction<List<Action>> entries) {
    this.state = state;
    this.table = table;
    this.time = time;
    this.entries = entries;
    this.arrivals = state.commit() < 0 ? 0 : state.commitAt(state.commit()).arrivals();
    this.version =
        state.commit() < 0 ? time : Math.max(time, state.commitAt(state.commit()).version() + 1);
  }

  /** The state that this entry will follow. It does not show the entry's own actions. */
  public TableState state() {
    return state;
  }

  public long number() {
    return state.commit() + 1;
  }

  public long time() {
    return time;
  }

  public void define(@Nullable Definition definition) {
    actions.add(new Action.Define(number(), definition));
  }

  /**
   * Makes segments of new rows, which arrive in order of time, in the place of any that they
   * displace.
   */
  public List<Segment> addNew(List<Content> contents, List<Segment> displaced) {
    List<Content> inOrder =
        contents.stream()
            .sorted(Comparator.comparingLong(content -> content.interval().start()))
            .toList();
    List<Segment> added = add(inOrder, displaced, arrivals);
    arrivals += Segment.rows(added);
    return added;
  }

  /** Makes segments from the rows of others, whose place in the order of arrival they take. */
  public List<Segment> addFrom(List<Content> contents, List<Segment> inputs) {
    return add(contents, inputs, inputs.stream().mapToLong(Segment::arrival).min().orElseThrow());
  }

  private List<Segment> add(List<Content> contents, List<Segment> replaced, long firstArrival) {
    List<Segment> added = new ArrayList<>();
    long arrival = firstArrival;
    IntervalIndex<Segment> sources = new IntervalIndex<>(replaced, Segment::interval);
    for (Content content : contents) {
      added.add(add(content, sources.overlapping(content.interval()), arrival));
      arrival += content.visibleRows();
    }
    return added;
  }

  private Segment add(Content content, List<Segment> sources, long arrival) {
    int partition = partitions.merge(content.interval(), 1, Integer::sum) - 1;
    String versionText = Times.format(version);
    String id =
        String.join(
                "_",
                table,
                Times.format(content.interval().start()),
                Times.format(content.interval().end()),
                versionText)
            + (partition == 0 ? "" : "_" + partition);
    Map<String, Long> lineage =
        sources.stream().collect(Collectors.toMap(Segment::id, source -> number()));
    Segment segment =
        new Segment(id, versionText, partition, arrival, content, Usage.from(number()), lineage);
    put(segment);
    segmentsAdded++;
    rowsAdded += segment.rows();
    return segment;
  }

  /** Returns the segment's new record. */
  public Segment retire(Segment segment, Status reason) {
    Segment retired = segment.with(segment.usage().retire(reason, number(), time));
    put(retired);
    segmentsRetired++;
    rowsRemoved += segment.rows();
    return retired;
  }

  public void revive(Segment segment) {
    if (segment.isUsed() || segment.status() == Status.KILLED) {
      throw new IllegalStateException("Cannot revive " + segment.id() + ": " + segment.status());
    }
    put(segment.with(segment.usage().revive(number())));
    segmentsAdded++;
    rowsAdded += segment.rows();
  }

  /** Says that some rows of the retired segments live on in the added ones. */
  public void carriedOver(long rows) {
    rowsAdded -= rows;
    rowsRemoved -= rows;
  }

  /** Counts visible rows that go without their segment being retired. */
  public void erased(long rows) {
    rowsRemoved += rows;
  }

  /** Counts rows that a write left out. That is worth an entry, even if it wrote no others. */
  public void blocked(long rows) {
    rowsBlocked += rows;
  }

  private void put(Segment segment) {
    actions.add(new Action.Put(segment));
  }

  public void condemn(String path) {
    if (!state.condemned().contains(path) && condemned.add(path)) {
      actions.add(new Action.Condemn(path));
    }
  }

  /** The files that this entry condemns. */
  public Set<String> condemned() {
    return Set.copyOf(condemned);
  }

  public void record(Action action) {
    actions.add(action);
  }

  /**
   * Refuses files that a commit has condemned. The state forgets a file once it is gone, so this
   * reads the entries themselves.
   *
   * @param since a commit that was made before the files were begun
   */
  public void requireNotCondemned(Set<String> paths, long since) {
    for (long number = since + 1; number <= state.commit(); number++) {
      if (state.commitAt(number).counts().filesCondemned() > 0) {
        for (Action action : entries.apply(number)) {
          if (action instanceof Action.Condemn condemn && paths.contains(condemn.path())) {
            throw new ConflictException(
                "commit %d (%s) took %s for a stray file while it was waiting to be committed"
                    .formatted(number, state.commitAt(number).by().operation(), condemn.path()));
          }
        }
      }
    }
  }

  public boolean isEmpty() {
    return actions.isEmpty() && rowsBlocked == 0;
  }

  public List<Action> toEntry(String id, Attribution by) {
    Counts counts =
        new Counts(
            segmentsAdded, segmentsRetired, rowsAdded, rowsRemoved, rowsBlocked, condemned.size());
    List<Action> entry = new ArrayList<>();
    entry.add(new Commit(number(), id, time, version, arrivals, by, counts));
    entry.addAll(actions);
    return entry;
  }
}
