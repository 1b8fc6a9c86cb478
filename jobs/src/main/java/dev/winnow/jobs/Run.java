package dev.winnow.jobs;

import dev.winnow.core.ByteSize;
import dev.winnow.core.log.SegmentCatalog.Outcome;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.TableState;
import dev.winnow.core.time.Interval;
import dev.winnow.spark.table.Rewrite;
import dev.winnow.spark.table.StoredTable;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One job at work on one table.
 *
 * @param range holds the segments that it may change, and is all that it locks
 */
public record Run(StoredTable table, Attribution by, boolean dryRun, Interval range) {
  public Run(StoredTable table, Attribution by, boolean dryRun) {
    this(table, by, dryRun, Interval.ETERNITY);
  }

  public Run within(Interval interval) {
    return new Run(table, by, dryRun, interval);
  }

  /** The same run, whose commits are refused by a check of the state that each would follow. */
  public Run guardedBy(Consumer<TableState> check) {
    return new Run(table.guardedBy(check), by, dryRun, range);
  }

  /** Takes several steps under one lock. A dry run takes none. */
  public <T> T locked(Supplier<T> steps) {
    return dryRun ? steps.get() : table.catalog().locked(by, range, steps);
  }

  /** The same run, for the history to call by another name. */
  public Run as(String operation) {
    return new Run(table, by.as(operation), dryRun, range);
  }

  /** Commits a change, or in a dry run only works out its result. */
  public <T> Outcome<T> commit(Function<Transaction, T> change) {
    return dryRun ? table.catalog().preview(change) : table.commit(by, change);
  }

  public Rewrite.Done rewrite(Function<Snapshot, Rewrite.Plan> planner) {
    return dryRun ? Rewrite.preview(table, planner) : Rewrite.run(table, by, range, planner);
  }

  /** The visible rows after this run's commit, or now if it made none. */
  public long rowsAfter(@Nullable Long commit) {
    TableState state = table.catalog().state();
    long number = commit == null ? state.commit() : commit;
    return Segment.rows(
        state.segments().stream().filter(segment -> segment.usage().usedAt(number)).toList());
  }

  /** Deletes whatever has been condemned, and returns the paths. */
  public Set<String> reap() {
    return dryRun ? Set.of() : table.reap(by);
  }

  /** A result's note, from its sentences. */
  public String note(List<String> sentences) {
    return Stream.concat(
            dryRun ? Stream.of("Dry run: nothing was changed.") : Stream.empty(),
            sentences.stream())
        .filter(sentence -> !sentence.isEmpty())
        .collect(Collectors.joining(" "));
  }

  public String note(String... sentences) {
    return note(List.of(sentences));
  }

  /** Says plainly that what a job took out of view has not left the storage. */
  public String stillStored(String what, Collection<Segment> retired) {
    if (retired.isEmpty()) {
      return "";
    }
    return "%s %s in storage, in %d unused %s (%s), until kill deletes them: after the buffer period of %s, or at once with PT0S."
        .formatted(
            what,
            dryRun ? "would remain" : "remain",
            retired.size(),
            retired.size() == 1 ? "segment" : "segments",
            ByteSize.format(Segment.bytes(retired)),
            table.catalog().state().settings().bufferPeriod());
  }
}
