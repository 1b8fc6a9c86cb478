package dev.winnow.core.change;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.log.LogState;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.CommitRange;
import dev.winnow.core.model.Lineage;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.Usage.Status;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;

/** Undoes one commit and keeps those since, provided that none of them built on it. */
public record Revert(List<Segment> revived, List<Segment> retired) {

  /**
   * {@code restoring} gives the metadata to go back to, from the old one and the other segments.
   */
  public static Revert apply(
      Transaction transaction,
      long commit,
      BiFunction<TableMetadata, List<Segment>, TableMetadata> restoring) {
    LogState state = transaction.state();
    Action.Commit undone = state.commitAt(commit);
    List<Segment> added = having(state, range -> range.from() == commit);
    List<Segment> removed = having(state, range -> Long.valueOf(commit).equals(range.until()));
    Optional<TableMetadata> before = state.definitionAt(commit - 1);
    Optional<TableMetadata> after = state.definitionAt(commit);
    String problem = "Cannot revert commit " + commit + " (" + undone.by().operation() + ")";
    Function<String, InvalidInputException> refusal =
        cause ->
            new InvalidInputException(
                problem, cause, "Use restore, or a job that says which rows to change");

    if (undone.counts().segmentsAdded() + undone.counts().segmentsRetired() == 0
        && before.equals(after)) {
      throw refusal.apply("it changed no segment in a way that can be undone");
    }
    if (before.isEmpty()
        || after.isEmpty()
        || !before.get().incarnation().equals(after.get().incarnation())) {
      throw new InvalidInputException(
          problem,
          "it created, replaced or dropped the table",
          "Use restore, undrop or DROP TABLE");
    }
    TableMetadata current = state.definition().orElse(null);
    if (current == null || !current.incarnation().equals(after.get().incarnation())) {
      throw refusal.apply("the table has been dropped or replaced since");
    }
    current.settings().kind().requireMutable("revert a commit");
    if (!added.isEmpty() || !removed.isEmpty()) {
      current.settings().kind().requireRevivable("revert a commit");
    }
    if (!before.equals(after) && !current.equals(after.get())) {
      throw refusal.apply("the table has been altered since");
    }
    if (isKilled(state, commit - 1, removed, undone.counts().segmentsRetired())
        || isKilled(state, commit, added, undone.counts().segmentsAdded())) {
      throw refusal.apply("segments that it changed have been killed");
    }
    for (Segment segment : added) {
      // A dropped segment can stay dropped, unless the rows that it replaced would then come back.
      if (!segment.isUsed() && (segment.status() != Status.DROPPED || !removed.isEmpty())) {
        Long later = segment.usage().retiredBy();
        throw refusal.apply(
            "commit " + later + " has changed its segments since; revert that first");
      }
    }
    Revert revert =
        new Revert(
            removed.stream().filter(segment -> !segment.isUsed()).toList(),
            added.stream().filter(Segment::isUsed).toList());
    revert.retired.forEach(segment -> transaction.retire(segment, Status.REPLACED));
    Set<Segment> leaving = Set.copyOf(revert.retired);
    List<Segment> others =
        state.used().stream().filter(segment -> !leaving.contains(segment)).toList();
    Lineage.InUse staying = new Lineage(state).inUse(others);
    for (Segment segment : revert.revived) {
      if (staying.hasRelativeOf(segment)) {
        throw refusal.apply("another version of the rows of " + segment.id() + " is in use");
      }
      transaction.revive(segment);
    }
    if (!before.equals(after)) {
      transaction.define(restoring.apply(before.get(), others));
    }
    return revert;
  }

  private static List<Segment> having(LogState state, Predicate<CommitRange> range) {
    return state.segments().stream()
        .filter(segment -> segment.usage().commits().stream().anyMatch(range))
        .toList();
  }

  /** A record can also be missing because a purge left it no rows, which harms nothing. */
  private static boolean isKilled(LogState state, long commit, List<Segment> found, long expected) {
    return found.stream().anyMatch(segment -> segment.status().isGivenUp())
        || (found.size() < expected && state.isLost(commit));
  }
}
