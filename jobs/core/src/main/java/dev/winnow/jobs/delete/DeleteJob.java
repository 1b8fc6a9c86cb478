package dev.winnow.jobs.delete;

import dev.winnow.core.model.Segment;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.rewrite.MatchCount;
import dev.winnow.core.rewrite.RewriteResult;
import dev.winnow.core.store.LogFeature;
import dev.winnow.jobs.Arguments;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.JobRun;
import dev.winnow.jobs.Parameter;
import dev.winnow.jobs.Predicates;
import dev.winnow.jobs.request.KeyLeakCheck;
import dev.winnow.jobs.request.KeyRequest;
import dev.winnow.jobs.request.Request;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.execution.DeletePlan;
import dev.winnow.spark.read.TimeFilter;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.table.StoredTable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A soft delete, with a row for each segment. */
public final class DeleteJob extends Job<DeleteJob.Result> {
  private static final Parameter<Boolean> WHATIF = Parameter.flag("whatif", "The same as dry_run.");

  /** One segment. It has no new one in a dry run, or if all of its rows went. */
  public record Result(
      String oldSegment,
      @Nullable String newSegment,
      long rowsMatched,
      @Nullable Long commit,
      String note) {}

  public DeleteJob() {
    super(
        "delete",
        "Hide rows with deletion vectors, without rewriting any file.",
        Result.class,
        LogFeature.DELETION_VECTORS,
        Parameter.TABLE,
        Request.WHERE,
        Request.KEYS,
        WHATIF,
        Parameter.DRY_RUN,
        Parameter.REFERENCE,
        Request.KEY_COLUMNS);
  }

  @Override
  protected List<Result> run(Warehouse warehouse, Arguments arguments) {
    JobRun named = arguments.runOn(warehouse);
    StoredTable table = named.table();
    JobRun run = new JobRun(table, named.by(), named.dryRun() || arguments.isSet(WHATIF));
    Request request = Request.of(warehouse, arguments, List.of(table));
    RewriteResult done = run.rewrite(snapshot -> plan(run, snapshot, request, arguments));
    String note = run.dryRun() ? run.note() : "Hidden, but still in storage.";
    List<MatchCount> matches = new ArrayList<>(done.matches());
    matches.sort(Comparator.comparing(MatchCount::segment, Segment.BY_TIME));
    List<Result> results = new ArrayList<>();
    for (MatchCount match : matches) {
      String oldId = match.segment().id();
      List<Segment> successors = done.successors().getOrDefault(oldId, List.of());
      String newId = successors.isEmpty() ? null : successors.get(0).id();
      results.add(new Result(oldId, newId, match.rows(), done.commit(), note));
    }
    return results;
  }

  private static DeletePlan plan(
      JobRun run, Snapshot snapshot, Request request, Arguments arguments) {
    StoredTable table = run.table();
    TableMetadata definition = snapshot.definition();
    Request bound = request instanceof KeyRequest keys ? keys.orByKey(definition) : request;
    bound.check(definition);
    KeyLeakCheck.requireNoneIn(run.by(), bound, definition);
    TimeFilter times =
        arguments
            .find(Request.WHERE)
            .map(text -> Predicates.parse(table.spark(), text, Columns.of(definition)))
            .map(condition -> DeletePlan.where(table, definition, condition).times())
            .orElse(TimeFilter.UNKNOWN);
    return new DeletePlan(table, definition, times, bound.selection(table, snapshot));
  }
}
