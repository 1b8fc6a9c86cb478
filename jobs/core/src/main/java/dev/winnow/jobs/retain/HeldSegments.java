package dev.winnow.jobs.retain;

import dev.winnow.core.ConflictException;
import dev.winnow.core.model.LedgerKind;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.TableState;
import dev.winnow.core.retention.RetentionRule;
import dev.winnow.core.rewrite.MatchCount;
import dev.winnow.core.rewrite.RewritePlan;
import dev.winnow.core.rewrite.RewriteStep;
import dev.winnow.core.storage.Directory;
import dev.winnow.jobs.JobRun;
import dev.winnow.spark.execution.HeldRows;
import dev.winnow.spark.execution.RowPositions;
import dev.winnow.spark.table.StoredTable;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** The segments that retention would drop, but for rows of people under a hold. */
final class HeldSegments {
  private final StoredTable table;
  private final TableState read;
  private final boolean areAnyHeld;
  private final Set<String> held;
  private final Set<String> clear;

  HeldSegments(StoredTable table, Snapshot snapshot, List<RetentionRule> rules) {
    this.table = table;
    this.read = snapshot.state();
    HeldRows rows = new HeldRows(table, read);
    long now = table.now();
    List<Segment> due =
        snapshot.segments().stream()
            .filter(segment -> RetentionRule.dropping(rules, segment.interval(), now).isPresent())
            .toList();
    this.areAnyHeld = rows.areAny();
    this.held = rows.among(table, read, due);
    this.clear =
        due.stream().map(Segment::id).filter(id -> !held.contains(id)).collect(Collectors.toSet());
  }

  /** A segment that was written since the search waits for the next run. */
  boolean isClear(Segment segment) {
    return !areAnyHeld || clear.contains(segment.id());
  }

  void requireCurrent(TableState latest) {
    if (!latest.ledger(LedgerKind.HOLDS).equals(read.ledger(LedgerKind.HOLDS))) {
      throw new ConflictException("a hold was set or lifted meanwhile");
    }
  }

  void hideOtherRows(JobRun run) {
    if (!held.isEmpty()) {
      run.rewrite(Hiding::new);
    }
  }

  private final class Hiding implements RewritePlan {
    private final Snapshot snapshot;

    Hiding(Snapshot snapshot) {
      this.snapshot = snapshot;
    }

    @Override
    public List<MatchCount> find(List<Segment> segments) {
      return others(segments).count();
    }

    @Override
    public List<RewriteStep> rewrite(List<Segment> segments, Directory into) {
      return others(segments).map(table.format(into).rewriter(snapshot.definition())::hide).stream()
          .map(RewriteStep::new)
          .toList();
    }

    private RowPositions others(List<Segment> segments) {
      List<Segment> due = segments.stream().filter(segment -> held.contains(segment.id())).toList();
      return RowPositions.amongVisible(table, snapshot.definition(), due, rows -> rows)
          .except(new HeldRows(table, snapshot.state()));
    }
  }
}
