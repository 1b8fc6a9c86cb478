package dev.winnow.jobs.restore;

import dev.winnow.core.change.Lifecycle;
import dev.winnow.core.model.TableState;
import dev.winnow.jobs.Arguments;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.Parameter;
import dev.winnow.jobs.Run;
import dev.winnow.spark.Warehouse;
import dev.winnow.spark.table.Feature;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Goes back to an earlier commit. */
public final class RestoreJob implements Job<RestoreJob.Result> {
  private static final Parameter<Long> COMMIT =
      Parameter.number("commit", 0, "The commit to go back to, from the table's history.")
          .asRequired();

  /** The result. */
  public record Result(
      String table,
      @Nullable Long commit,
      boolean dryRun,
      long restoredCommit,
      long rowsBefore,
      long rowsAfter,
      long laterRowsHidden,
      String note) {}

  @Override
  public String name() {
    return "restore";
  }

  @Override
  public String summary() {
    return "Make an earlier commit's rows and columns current.";
  }

  @Override
  public Set<Feature> needs() {
    return Set.of(Feature.HISTORY);
  }

  @Override
  public List<Parameter<?>> parameters() {
    return List.of(Parameter.TABLE, COMMIT, Parameter.DRY_RUN, Parameter.REFERENCE);
  }

  @Override
  public Class<Result> resultType() {
    return Result.class;
  }

  @Override
  public List<Result> run(Warehouse warehouse, Arguments arguments) {
    Run run = arguments.runOn(warehouse);
    long commit = arguments.get(COMMIT);
    var outcome =
        run.commit(
            transaction -> {
              TableState state = transaction.state();
              state
                  .definition()
                  .ifPresent(
                      current ->
                          current.settings().kind().requireMutable("restore an earlier commit"));
              return Lifecycle.restore(
                  transaction,
                  commit,
                  Restoring.restored(state, state.snapshotAt(commit).definition()));
            });
    Lifecycle.Restored restored = outcome.result();
    return List.of(
        new Result(
            run.table().name(),
            outcome.commit(),
            run.dryRun(),
            commit,
            restored.rowsBefore(),
            restored.rowsAfter(),
            restored.laterRows(),
            run.note(run.stillStored("The later versions", restored.retired()))));
  }
}
