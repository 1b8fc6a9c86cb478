package dev.winnow.jobs.compact;

import dev.winnow.core.compact.SizeBand;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.rewrite.MatchCount;
import dev.winnow.core.rewrite.RewritePlan;
import dev.winnow.core.rewrite.RewriteStep;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.store.Replacement;
import dev.winnow.core.time.Granularity;
import dev.winnow.core.time.Interval;
import dev.winnow.spark.read.RowIdColumn;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.write.WriteDistribution;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Compacts a ring. Its rows must stay in order of arrival, so only segments that arrived one after
 * another in one chunk are joined, and never sorted by anything else.
 */
record RingPlan(StoredTable table, CompactionTarget goal, Interval interval, Set<String> batch)
    implements RewritePlan {

  /** Runs of small neighbours, each of which fits one segment. */
  static List<List<Segment>> runs(
      Collection<Segment> all, CompactionTarget goal, Interval interval) {
    List<List<Segment>> runs = new ArrayList<>();
    List<Segment> run = new ArrayList<>();
    double bytes = 0;
    long rows = 0;
    for (Segment segment : all.stream().sorted(Segment.BY_ARRIVAL).toList()) {
      bytes += SizeBand.liveBytes(segment);
      rows += segment.rows();
      if (run.isEmpty()
          || !run.get(0).interval().equals(segment.interval())
          || bytes > goal.band().targetBytes()
          || rows > goal.band().maxRows()) {
        run = new ArrayList<>();
        runs.add(run);
        bytes = SizeBand.liveBytes(segment);
        rows = segment.rows();
      }
      run.add(segment);
    }
    return runs.stream().filter(some -> interval.contains(some.get(0).interval())).toList();
  }

  @Override
  public boolean comparesSegments() {
    return true;
  }

  @Override
  public List<MatchCount> find(List<Segment> segments) {
    return due(segments).flatMap(List::stream).map(MatchCount::none).toList();
  }

  /** Leaves out segments newer than the batch, or a steady writer would never let it finish. */
  private Stream<List<Segment>> due(List<Segment> segments) {
    Predicate<Segment> inBatch = segment -> batch.contains(segment.id());
    return runs(segments, goal, interval).stream()
        .map(run -> run.stream().dropWhile(inBatch.negate()).takeWhile(inBatch).toList())
        .filter(run -> goal.plan(run).isPresent());
  }

  @Override
  public List<RewriteStep> rewrite(List<Segment> segments, Directory into) {
    return due(segments)
        .map(run -> new RewriteStep(new Replacement(run, join(run, into), 0)))
        .toList();
  }

  private List<SegmentData> join(List<Segment> run, Directory into) {
    String granularity =
        Granularity.nameFor(run.get(0).interval(), goal.layout().settings().granularity())
            .orElseThrow();
    return table.format(into).reencode(goal.layoutWith(granularity), run, RingPlan::inArrivalOrder);
  }

  private static Dataset<Row> inArrivalOrder(Dataset<Row> rows) {
    return rows.withColumn(WriteDistribution.SORT_PREFIX + 0, RowIdColumn.SEGMENT.column())
        .withColumn(WriteDistribution.SORT_PREFIX + 1, RowIdColumn.ROW.column());
  }
}
