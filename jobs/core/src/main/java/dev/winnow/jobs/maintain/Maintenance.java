package dev.winnow.jobs.maintain;

import dev.winnow.core.ConflictException;
import dev.winnow.core.StorageException;
import dev.winnow.core.change.Kill;
import dev.winnow.core.change.SegmentSelection;
import dev.winnow.core.log.CommitLog;
import dev.winnow.core.model.NarrowFiles;
import dev.winnow.core.model.Policy;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.StripRule;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.model.TableState;
import dev.winnow.core.rewrite.Operation;
import dev.winnow.core.rewrite.RewriteProtocol;
import dev.winnow.core.rewrite.RewriteResult;
import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IsoPeriod;
import dev.winnow.jobs.JobRun;
import dev.winnow.jobs.Tables;
import dev.winnow.jobs.compact.CompactJob;
import dev.winnow.jobs.compact.Compaction;
import dev.winnow.jobs.kill.KillJob;
import dev.winnow.jobs.retain.Retention;
import dev.winnow.jobs.strip.RulePlan;
import dev.winnow.jobs.sweep.SweepJob;
import dev.winnow.spark.link.Link;
import dev.winnow.spark.parquet.ReclaimPlan;
import dev.winnow.spark.schema.DroppedColumns;
import dev.winnow.spark.table.StoredTable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/** One table's maintenance, and the count of what it has done so far. */
final class Maintenance {
  /** Each costs another pass, and so many mean that the storage itself is failing. */
  private static final int MOST_UNREADABLE = 10;

  private final JobRun run;
  private final StoredTable table;
  private final List<String> notes = new ArrayList<>();
  private Optional<Long> doneUpTo = Optional.empty();
  private long segmentsDropped;
  private long rowsDropped;
  private long rowsStripped;
  private long segmentsCompacted;
  private long segmentsWritten;
  private long segmentsKilled;
  private long bytesKilled;
  private long rowsReclaimed;
  private long straysDeleted;

  Maintenance(JobRun run) {
    this.run = run;
    this.table = run.table();
  }

  /**
   * Rows are dropped before they are stripped, and stripped before they are compacted. A step that
   * fails does not hold up the later ones, for data that is due to go must still go.
   */
  MaintainJob.Result run() {
    long started = table.now();
    if (table.store().isLinked()) {
      return ofLink(started);
    }
    TableState state = table.state();
    List<Runnable> steps = new ArrayList<>();
    if (state.definition().isPresent()) {
      steps.addAll(policySteps(state.settings()));
      steps.add(() -> yielding(this::compact));
    }
    if (state.exists()) {
      steps.addAll(List.of(this::kill, () -> yielding(this::reclaim), this::sweep));
      if (!run.dryRun() && table.store() instanceof CommitLog log) {
        steps.add(log::updateDeltaView);
      }
    }
    if (state.settings().hold()) {
      notes.add("Under a legal hold: nothing was hidden, stripped or deleted.");
    }
    Optional.of(run.sparedByHolds()).filter(note -> !note.isEmpty()).ifPresent(notes::add);
    runAll(steps.iterator());
    doneUpTo = Optional.of(started).filter(any -> !run.dryRun() && state.exists());
    return result("done", String.join(" ", notes));
  }

  /** A linked table has nothing to compact, kill or sweep. */
  private MaintainJob.Result ofLink(long started) {
    TableState records = table.store().records().state();
    if (records.settings().hold()) {
      return result("done", "Under a legal hold: nothing was erased or stripped.");
    }
    LinkedPolicy policy = new LinkedPolicy(run);
    rowsDropped = run.dryRun() ? 0 : policy.finishErasures();
    boolean isEnforced = Link.isEnforced(records.settings());
    for (LinkedPolicy.Finding found : policy.apply(period -> started)) {
      if (!isEnforced) {
        notes.add(found.asOverdue() + ".");
      } else if (found.strips()) {
        rowsStripped += found.rows();
      } else {
        rowsDropped += found.rows();
      }
    }
    if (!notes.isEmpty()) {
      notes.add("That is only reported, since the property enforce is not set.");
    }
    straysDeleted = run.deleteCondemned().size();
    notes.addAll(policy.secondSteps());
    notes.add(policy.searched());
    Optional.of(run.sparedByHolds()).filter(note -> !note.isEmpty()).ifPresent(notes::add);
    policy.reasons().forEach(reason -> notes.add(reason + "."));
    doneUpTo = Optional.of(started).filter(any -> !run.dryRun());
    return result(policy.reasons().isEmpty() ? "done" : Tables.INCOMPLETE, String.join(" ", notes));
  }

  /** The time as of which every step has been taken, if they have. */
  Optional<Long> doneUpTo() {
    return doneUpTo;
  }

  /** If several fail, the first failure is the one that is thrown. */
  private static void runAll(Iterator<Runnable> steps) {
    while (steps.hasNext()) {
      try {
        steps.next().run();
      } catch (Exception first) {
        // Spark's checked exceptions come through Scala undeclared.
        try {
          runAll(steps);
        } catch (Exception later) {
          first.addSuppressed(later);
        }
        throw first;
      }
    }
  }

  /** Leaves a step that conflicts for the next run: a ring or keyed table may always be busy. */
  private void yielding(Runnable step) {
    try {
      step.run();
    } catch (ConflictException e) {
      notes.add("Writers kept changing some segments, which are left for the next run.");
    }
  }

  /** Each commit of these is refused once a hold is set, or the policy has changed. */
  private List<Runnable> policySteps(TableProperties settings) {
    if (settings.hold()) {
      return List.of();
    }
    Policy policy = settings.policy();

    JobRun guarded =
        run.guardedBy(
            latest -> {
              latest.settings().requireNoHold();
              if (!latest.settings().policy().stated().equals(policy.stated())) {
                throw new ConflictException("the policy changed meanwhile");
              }
            });
    List<Runnable> steps = new ArrayList<>();
    if (!run.dryRun()) {
      steps.add(() -> yielding(() -> countCompacted(new DeadlineChunks(run, table.now()).cut())));
    }
    Retention retention = Retention.of(policy);
    if (!retention.isEmpty()) {
      steps.add(() -> countDropped(retention.apply(guarded.as("retain"))));
    }
    // Values that are to be removed are not first hashed or coarsened.
    policy.stripRules().stream()
        .sorted(Comparator.comparing(rule -> !rule.method().leavesNothing()))
        .forEach(rule -> steps.add(() -> strip(guarded.as("strip"), rule, Set.of())));
    return steps;
  }

  private void countDropped(Retention.Done done) {
    for (Retention.Ruling ruling : done.rulings()) {
      segmentsDropped += ruling.fate() == Retention.Fate.DROPPED ? 1 : 0;
      rowsDropped += done.rowsRemoved(ruling);
    }
  }

  /** A file that cannot be read fails the step, but only once the others have been stripped. */
  private void strip(JobRun guarded, StripRule rule, Set<String> unreadable) {
    long now = table.now();
    try {
      rowsStripped +=
          guarded.rewrite(snapshot -> new RulePlan(table, snapshot, rule, now, unreadable)).rows();
    } catch (Exception failure) {
      // Spark's checked exceptions come through Scala undeclared.
      Set<String> more = new HashSet<>(unreadable);
      StorageException.unreadFile(failure)
          .ifPresent(
              path ->
                  table.state().used().stream()
                      .filter(segment -> segment.content().paths().contains(path))
                      .forEach(segment -> more.add(segment.path())));
      if (more.size() > unreadable.size() && more.size() <= MOST_UNREADABLE) {
        strip(guarded, rule, more);
      }
      throw failure;
    }
  }

  private void countCompacted(List<CompactJob.Result> results) {
    for (CompactJob.Result result : results) {
      segmentsCompacted += result.segmentsReplaced();
      segmentsWritten += result.segmentsWritten();
    }
  }

  /** As in Druid, the skip offset counts back from the newest data, but not from a future date. */
  private void compact() {
    Snapshot snapshot = table.snapshot();
    long present = snapshot.settings().granularity().chunk(table.now()).end();
    OptionalLong end =
        snapshot.segments().stream()
            .mapToLong(segment -> Math.min(segment.interval().end(), present))
            .max();
    if (end.isEmpty()) {
      return;
    }
    long newest = end.getAsLong();
    IsoPeriod offset = snapshot.settings().compactionSkipOffset();
    long cutOff = newest == Interval.ETERNITY.end() ? newest : offset.before(newest);
    countCompacted(new DeadlineChunks(run, table.now()).join());
    countCompacted(
        List.of(
            new Compaction(run.as("compact"), Interval.before(cutOff), Map.of(), false).compact()));
    if (snapshot.settings().publishesDelta()) {
      // Other engines wait for the last of these, however new it is.
      NarrowFiles narrow = new NarrowFiles(snapshot.state(), snapshot.definition());
      if (table.snapshot().segments().stream().anyMatch(narrow::contains) && !run.dryRun()) {
        countCompacted(
            List.of(
                new Compaction(
                        run.as("compact"), Interval.ETERNITY, Map.of(), false, narrow::contains)
                    .compact()));
      }
    }
  }

  private void kill() {
    long limit = table.state().settings().killMaxSegments().orElse(Long.MAX_VALUE);
    Kill all = new Kill(SegmentSelection.ALL, Long.MAX_VALUE, null);
    KillJob.Result result = KillJob.kill(run.as("kill"), all, limit, KillJob.defaultBatchSize(run));
    segmentsKilled = result.segmentsKilled();
    bytesKilled = result.bytesDeleted();
    if (segmentsKilled == 0 && result.filesDeleted() > 0) {
      notes.add(
          "Files that an earlier kill had left, and that have now been deleted: "
              + result.filesDeleted()
              + ".");
    }
    KillJob.uncountedByDryRun(run, segmentsKilled).ifPresent(notes::add);
    if (segmentsKilled == limit) {
      notes.add("Killed as many as " + TableProperties.KILL_MAX_SEGMENTS + " allows.");
    }
  }

  private void reclaim() {
    TableState state = table.state();
    Operation operation = run.as("reclaim").operation();
    RewriteResult done =
        run.dryRun()
            ? RewriteResult.preview(new ReclaimPlan(table, state), state)
            : RewriteProtocol.run(operation, latest -> new ReclaimPlan(table, latest));
    rowsReclaimed = done.rows();
    if (done.retired().stream().anyMatch(new DroppedColumns(state, table.now())::areIn)) {
      notes.add(
          "The values of dropped columns "
              + (run.dryRun() ? "would leave" : "have left")
              + " the storage.");
    }
    run.deleteCondemned();
  }

  private void sweep() {
    straysDeleted = SweepJob.sweep(run.as("sweep"), SweepJob.DEFAULT_AGE).filesDeleted();
  }

  MaintainJob.Result result(String status, String note) {
    return new MaintainJob.Result(
        table.name(),
        status,
        run.dryRun(),
        segmentsDropped,
        rowsDropped,
        rowsStripped,
        segmentsCompacted,
        segmentsWritten,
        segmentsKilled,
        bytesKilled,
        rowsReclaimed,
        straysDeleted,
        run.note(note));
  }
}
