package dev.winnow.jobs.kill;

import dev.winnow.core.change.Kill;
import dev.winnow.core.change.SegmentSelection;
import dev.winnow.core.change.SelectionResult;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.TableState;
import dev.winnow.core.store.Outcome;
import dev.winnow.core.store.StoreTransaction;
import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IsoPeriod;
import dev.winnow.core.time.Times;
import dev.winnow.jobs.Arguments;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.JobRun;
import dev.winnow.jobs.Parameter;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.parquet.ReclaimPlan;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Deletes unused segments' files and records. */
public final class KillJob extends Job<KillJob.Result> {
  private static final long LEAST_BATCH_SIZE = 1000;

  /** Each batch looks at every record, so a fixed size would make a large kill quadratic. */
  private static final long MOST_BATCHES = 10;

  private static final Parameter<Interval> INTERVAL =
      Parameter.interval("Only the segments that lie wholly inside this interval.");
  private static final Parameter<List<String>> VERSIONS =
      Parameter.list("versions", "VERSION", "Only the segments of these versions.");
  private static final Parameter<List<String>> SEGMENTS =
      Parameter.list("segments", "ID", "Only the segments with these ids.");
  private static final Parameter<Long> BATCH_SIZE =
      Parameter.number(
          "batch_size",
          1,
          "Segments in each commit; by default %s, or a tenth of a larger table's."
              .formatted(LEAST_BATCH_SIZE));
  private static final Parameter<Long> LIMIT =
      Parameter.number("limit", 1, "The most segments to kill, longest unused first.");
  private static final Parameter<Long> UNUSED_BEFORE =
      Parameter.of(
          "unused_before",
          "TIME",
          "Only the segments that went out of use at or before this time.",
          Times::parse);
  private static final Parameter<IsoPeriod> BUFFER_PERIOD =
      Parameter.period(
          "buffer_period",
          "How long a segment must have been unused: the table's kill.buffer-period by default;"
              + " PT0S for now.");

  public record Result(
      String table,
      @Nullable Long commit,
      boolean dryRun,
      long segmentsKilled,
      long filesDeleted,
      long bytesDeleted,
      long segmentsPassedOver,
      String note) {}

  private record Batch(SelectionResult verdict, Set<String> files) {
    static Batch take(Kill kill, StoreTransaction transaction, long most) {
      SelectionResult verdict = kill.applyTo(transaction, most);
      return new Batch(verdict, transaction.state().filesOnlyOf(verdict.taken()));
    }

    long bytes() {
      return verdict.taken().stream()
          .map(segment -> segment.content().file())
          .distinct()
          .filter(file -> files.contains(file.path()))
          .mapToLong(DataFile::bytes)
          .sum();
    }
  }

  public KillJob() {
    super(
        "kill",
        "Delete unused segments for good.",
        Result.class,
        Parameter.TABLE,
        INTERVAL,
        VERSIONS,
        BATCH_SIZE,
        LIMIT,
        UNUSED_BEFORE,
        BUFFER_PERIOD,
        Parameter.DRY_RUN,
        Parameter.REFERENCE,
        SEGMENTS);
  }

  @Override
  protected List<Result> run(Warehouse warehouse, Arguments arguments) {
    arguments.requireAtMostOne(SEGMENTS, BATCH_SIZE);
    Set<String> versions = arguments.find(VERSIONS).map(Set::copyOf).orElse(null);
    Set<String> ids = arguments.find(SEGMENTS).map(Set::copyOf).orElse(null);
    Kill kill =
        new Kill(
            new SegmentSelection(arguments.interval(INTERVAL), versions, ids),
            arguments.find(UNUSED_BEFORE).orElse(Long.MAX_VALUE),
            arguments.find(BUFFER_PERIOD).orElse(null));
    JobRun run = arguments.runOn(warehouse);
    long batchSize = arguments.find(BATCH_SIZE).orElseGet(() -> defaultBatchSize(run));
    return List.of(kill(run, kill, arguments.find(LIMIT).orElse(Long.MAX_VALUE), batchSize));
  }

  public static long defaultBatchSize(JobRun run) {
    return Math.max(LEAST_BATCH_SIZE, run.table().state().segments().size() / MOST_BATCHES);
  }

  public static Result kill(JobRun run, Kill kill, long limit, long batchSize) {
    return run.within(kill.selection().interval())
        .locked(() -> inBatches(run, kill, limit, batchSize));
  }

  private static Result inBatches(JobRun run, Kill kill, long limit, long batchSize) {
    Long commit = null;
    long killed = 0;
    long files = 0;
    long bytes = 0;
    boolean sharedFiles = false;
    SelectionResult last;
    long size;
    // A second batch would refuse the ids that the first has killed.
    boolean isOneBatch = run.dryRun() || kill.selection().ids() != null;
    do {
      size = isOneBatch ? limit : Math.min(batchSize, limit - killed);
      long most = size;
      Outcome<Batch> outcome = run.commit(transaction -> Batch.take(kill, transaction, most));
      Batch batch = outcome.result();
      last = batch.verdict();
      commit = outcome.commit() == null ? commit : outcome.commit();
      killed += last.taken().size();
      files += run.dryRun() ? batch.files().size() : run.deleteCondemned().size();
      bytes += batch.bytes();
      sharedFiles |=
          last.taken().stream().anyMatch(segment -> !batch.files().contains(segment.path()));
    } while (!isOneBatch && last.taken().size() == size && killed < limit);

    long held = run.dryRun() ? 0 : ReclaimPlan.finishKills(run.table(), run.operation());
    files += run.deleteCondemned().size();
    List<String> notes = new ArrayList<>(last.explanations());
    if (held > 0) {
      notes.add(
          "Of people under a hold, "
              + held
              + (held == 1 ? " row stays" : " rows stay")
              + " in storage, until a kill after their release.");
    }
    uncountedByDryRun(run, killed).ifPresent(notes::add);
    if (killed == 0 && files == 0 && notes.isEmpty()) {
      notes.add("No unused segment matches.");
    }
    if (sharedFiles) {
      notes.add(
          "A file stays while another segment shares it, and so do the rows hidden in it until"
              + " maintain, compact or purge.");
    }
    String note = run.note(notes);
    return new Result(
        run.table().name(), commit, run.dryRun(), killed, files, bytes, last.passedOver(), note);
  }

  /** A dry run reads no rows, so it cannot count what holds on people keep or have let go. */
  public static Optional<String> uncountedByDryRun(JobRun run, long killed) {
    if (!run.dryRun() || run.table().state().settings().hold()) {
      return Optional.empty();
    }
    TableState state = run.table().state();
    if (ReclaimPlan.hasKillsToFinish(state)) {
      return Optional.of(
          "Rows that an earlier kill left for a hold would go too, unless they are still held.");
    }
    return killed > 0 && run.table().store().holdsPeople(state)
        ? Optional.of("The rows of people under a hold would stay in storage.")
        : Optional.empty();
  }
}
