package dev.winnow.jobs.compact;

import dev.winnow.core.compact.MergePlan;
import dev.winnow.core.compact.SegmentSlice;
import dev.winnow.core.compact.SizeBand;
import dev.winnow.core.model.ColumnHistory;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.Usage;
import dev.winnow.core.rewrite.MatchCount;
import dev.winnow.core.rewrite.RewritePlan;
import dev.winnow.core.rewrite.RewriteStep;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.store.Replacement;
import dev.winnow.core.time.Granularity;
import dev.winnow.core.time.Interval;
import dev.winnow.spark.table.SegmentFormat;
import dev.winnow.spark.table.StoredTable;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.slf4j.LoggerFactory;
import scala.Tuple2;

/**
 * Compacts one batch. The size of merged rows is known only once they are written, so it works in
 * passes on files that it has not committed, plans each from the sizes that the last one measured,
 * and commits only the outcome.
 */
final class CompactPlan implements RewritePlan {
  private static final int MOST_PASSES = 6;

  /** A row group scans badly if it is smaller than this and than a sixteenth of the target. */
  private static final long TINY_BYTES = 4_000_000;

  /** Unless it has this many rows, which fill several pages however well they compress. */
  private static final long TINY_ROWS = 50_000;

  private final StoredTable table;
  private final CompactionTarget goal;
  private final Predicate<Segment> inBatch;
  private final Set<Segment> current = new LinkedHashSet<>();
  private final Set<Segment> drafts = new HashSet<>();
  private int draftsMade;

  CompactPlan(StoredTable table, CompactionTarget goal, Predicate<Segment> inBatch) {
    this.table = table;
    this.goal = goal;
    this.inBatch = inBatch;
  }

  @Override
  public List<MatchCount> find(List<Segment> segments) {
    return goal.groups(segments.stream().filter(inBatch).toList()).stream()
        .flatMap(group -> goal.plan(group).stream())
        .flatMap(merge -> merge.inputs().stream())
        .map(MatchCount::none)
        .toList();
  }

  @Override
  public List<RewriteStep> rewrite(List<Segment> segments, Directory into) {
    List<Segment> originals = segments.stream().filter(inBatch).toList();
    current.addAll(originals);
    SegmentFormat format = table.format(into);
    recut(format);
    reencode(format);
    Set<Interval> settled = new HashSet<>();
    for (int pass = 0; pass < MOST_PASSES && copy(format, settled); pass++) {
      LoggerFactory.getLogger(CompactPlan.class)
          .debug("Finished pass {} of compacting {}", pass + 1, table.name());
    }
    return steps(originals);
  }

  /** Segments that span several of the new chunks can only be cut by reading their times. */
  private void recut(SegmentFormat format) {
    List<Segment> spanning = current.stream().filter(goal::spansChunks).toList();
    if (!spanning.isEmpty()) {
      replace(spanning, format.reencode(goal.layout(), spanning, rows -> rows));
    }
  }

  /** Sorts what must be sorted, and joins tiny segments, whose row groups are not worth copying. */
  private void reencode(SegmentFormat format) {
    Map<String, List<Segment>> byGranularity = new HashMap<>();
    for (Map.Entry<Interval, List<Segment>> chunk : goal.byHome(current).entrySet()) {
      List<Segment> inputs = goal.plan(chunk.getValue()).map(this::toReencode).orElse(List.of());
      if (!inputs.isEmpty()) {
        Granularity.nameFor(chunk.getKey(), goal.layout().settings().granularity())
            .ifPresent(
                name ->
                    byGranularity.computeIfAbsent(name, same -> new ArrayList<>()).addAll(inputs));
      }
    }
    byGranularity.forEach(
        (name, inputs) ->
            replace(inputs, format.reencode(goal.layoutWith(name), inputs, rows -> rows)));
  }

  private List<Segment> toReencode(MergePlan merge) {
    if (goal.needsSorting(merge)) {
      return merge.inputs();
    }
    long tiny = Math.min(TINY_BYTES, goal.band().targetBytes() / 16);
    List<Segment> small =
        merge.inputs().stream()
            .filter(input -> SizeBand.liveBytes(input) < tiny && input.rows() < TINY_ROWS)
            .toList();
    return small.size() > 1 ? small : List.of();
  }

  /** One output of a copying pass. */
  private record Cut(int merge, Interval chunk, List<SegmentSlice> pieces, ColumnHistory provenance)
      implements Serializable {
    /** Runs in a task, and gives the output with the number of its merge. */
    Stream<Tuple2<Integer, SegmentData>> write(SegmentFormat.Rewriter rewriter) {
      return rewriter.join(chunk, pieces).stream()
          .map(file -> new SegmentData(chunk, file, null, rewriter.withoutDropped(provenance)))
          .map(data -> new Tuple2<>(merge, data));
    }
  }

  /** Copies row groups into outputs of the planned sizes. Returns false if no merge was due. */
  private boolean copy(SegmentFormat format, Set<Interval> settled) {
    List<MergePlan> merges = new ArrayList<>();
    List<Cut> cuts = new ArrayList<>();
    for (Map.Entry<Interval, List<Segment>> chunk : goal.byHome(current).entrySet()) {
      MergePlan merge = goal.plan(chunk.getValue()).orElse(null);
      if (merge != null && !settled.contains(chunk.getKey())) {
        ColumnHistory provenance = ColumnHistory.ofMix(merge.inputs());
        for (List<SegmentSlice> pieces : merge.cut(goal.band())) {
          cuts.add(new Cut(merges.size(), chunk.getKey(), pieces, provenance));
        }
        merges.add(merge);
      }
    }
    if (merges.isEmpty()) {
      return false;
    }
    SegmentFormat.Rewriter rewriter = format.rewriter(goal.layout());
    Map<Integer, List<SegmentData>> outputs = new HashMap<>();
    JavaRDD<Cut> tasks = table.context().parallelize(cuts, cuts.size());
    for (Tuple2<Integer, SegmentData> output :
        tasks.flatMap(cut -> cut.write(rewriter).iterator()).collect()) {
      outputs.computeIfAbsent(output._1(), merge -> new ArrayList<>()).add(output._2());
    }
    for (int i = 0; i < merges.size(); i++) {
      List<Segment> inputs = merges.get(i).inputs();
      List<SegmentData> made = outputs.getOrDefault(i, List.of());
      List<Segment> measured = made.stream().map(Segment::uncommitted).toList();
      if (inputs.stream().anyMatch(goal::mustRewrite)
          || goal.band().miss(measured) < goal.band().miss(inputs)) {
        replace(inputs, made);
      } else {
        discard(measured);
        settled.add(goal.home(inputs.get(0)));
      }
    }
    return true;
  }

  private void replace(List<Segment> inputs, List<SegmentData> outputs) {
    discard(inputs.stream().filter(drafts::remove).toList());
    inputs.forEach(current::remove);
    for (SegmentData output : outputs) {
      // The partition number keeps sorted drafts in their order.
      Segment draft =
          new Segment(output.file().path(), "", draftsMade++, 0, output, Usage.LIVE, Map.of());
      current.add(draft);
      drafts.add(draft);
    }
  }

  private void discard(Collection<Segment> files) {
    table.directory().discard(files.stream().map(Segment::path).toList());
  }

  /** A step for each group of chunks, so that a lost race redoes no other. */
  private List<RewriteStep> steps(List<Segment> originals) {
    List<Segment> changed =
        Stream.concat(
                originals.stream().filter(segment -> !current.contains(segment)),
                current.stream().filter(drafts::contains))
            .toList();
    List<RewriteStep> steps = new ArrayList<>();
    for (List<Segment> group : goal.groups(changed)) {
      List<Segment> inputs = group.stream().filter(segment -> !drafts.contains(segment)).toList();
      List<SegmentData> outputs =
          group.stream().filter(drafts::contains).map(Segment::content).toList();
      steps.add(new RewriteStep(new Replacement(inputs, outputs, 0)));
    }
    return steps;
  }
}
