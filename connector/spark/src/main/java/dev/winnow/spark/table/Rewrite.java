package dev.winnow.spark.table;

import dev.winnow.core.ConflictException;
import dev.winnow.core.change.Replacement;
import dev.winnow.core.change.Swap;
import dev.winnow.core.change.Work;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.Content;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.time.Interval;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Replaces used segments by new ones in one swap. */
public final class Rewrite {
  private Rewrite() {}

  /** A job's plan, made from one snapshot. */
  public interface Plan {
    /** What rewriting would affect. */
    List<Matches.Count> preview(List<Segment> segments);

    /** Writes new files for whichever of the segments need it. */
    List<Step> rewrite(List<Segment> segments);

    /**
     * Whether what it does to one segment depends on others, so that a lost race redoes them all.
     */
    default boolean comparesSegments() {
      return false;
    }

    /**
     * Adds whatever else belongs in the swap's commit.
     *
     * @param examined everything that this job has looked at
     */
    default void alsoCommit(Transaction transaction, Set<Content> examined) {}
  }

  /** One replacement, and the number of visible rows that it removes or changes. */
  public record Step(Replacement replacement, long rows) implements Work {
    public Step(Replacement replacement) {
      this(replacement, replacement.rowsRemoved());
    }

    @Override
    public List<Segment> inputs() {
      return replacement.inputs();
    }

    @Override
    public List<String> newFiles() {
      return replacement.newFiles();
    }

    /** The rows are put down to the first input. */
    Stream<Matches.Count> counts() {
      return IntStream.range(0, inputs().size())
          .mapToObj(i -> new Matches.Count(inputs().get(i), i == 0 ? rows : 0, 0));
    }
  }

  /**
   * What a rewrite did, or would do.
   *
   * @param successors for the id of each retired segment, those made from it
   */
  public record Done(
      @Nullable Long commit, List<Matches.Count> counts, Map<String, List<Segment>> successors) {
    public long rows() {
      return counts.stream().mapToLong(Matches.Count::rows).sum();
    }

    public List<Segment> retired() {
      return counts.stream().map(Matches.Count::segment).toList();
    }

    public List<Segment> written() {
      return successors.values().stream().distinct().flatMap(List::stream).toList();
    }
  }

  public static Done preview(StoredTable table, Function<Snapshot, Plan> planner) {
    Snapshot snapshot = table.snapshot();
    return new Done(null, planner.apply(snapshot).preview(snapshot.segments()), Map.of());
  }

  /** The range holds the segments that the plan may change. */
  public static Done run(
      StoredTable table, Attribution by, Interval range, Function<Snapshot, Plan> planner) {
    return table.catalog().locked(by, range, () -> inRounds(table, by, planner));
  }

  private static Done inRounds(
      StoredTable table, Attribution by, Function<Snapshot, Plan> planner) {
    Definition first = table.snapshot().definition();
    var outcome =
        new Rounds<Step>(table, by)
            .run(
                state -> {
                  state.definitionOf(first);
                  return new Round(state.snapshot(), planner.apply(state.snapshot()));
                });
    return new Done(outcome.commit(), outcome.result().counts, outcome.result().successors);
  }

  private record Round(Snapshot read, Plan plan) implements Rounds.Round<Step, Done> {
    @Override
    public List<Segment> unexamined(Set<Content> examined) {
      return read.segments().stream()
          .filter(segment -> plan.comparesSegments() || !examined.contains(segment.content()))
          .toList();
    }

    @Override
    public List<Step> work(List<Segment> segments) {
      return plan.rewrite(segments);
    }

    @Override
    public boolean isCurrent(Step step) {
      return !plan.comparesSegments() && step.inputs().stream().allMatch(read.state()::isCurrent);
    }

    @Override
    public Done commit(Transaction transaction, List<Step> steps, Set<Content> examined) {
      if (transaction.state().definitionOf(read.definition()).settings().kind()
          != read.settings().kind()) {
        throw new ConflictException("the table's kind changed meanwhile");
      }
      Map<String, List<Segment>> successors =
          Swap.replacing(read, steps.stream().map(Step::replacement).toList()).applyTo(transaction);
      plan.alsoCommit(transaction, examined);
      return new Done(null, steps.stream().flatMap(Step::counts).toList(), successors);
    }
  }
}
