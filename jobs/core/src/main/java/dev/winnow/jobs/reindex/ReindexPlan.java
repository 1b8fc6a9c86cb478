package dev.winnow.jobs.reindex;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.TableKind;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.rewrite.MatchCount;
import dev.winnow.core.rewrite.RewritePlan;
import dev.winnow.core.rewrite.RewriteStep;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.store.Replacement;
import dev.winnow.core.time.Granularity;
import dev.winnow.core.time.IntervalSet;
import dev.winnow.spark.execution.RowPositions;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.MetadataChanges;
import dev.winnow.spark.table.SegmentFormat;
import dev.winnow.spark.table.StoredTable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;

/** Takes out the rows inside an interval for which a condition is true. */
public final class ReindexPlan implements RewritePlan {
  private final StoredTable table;
  private final TableMetadata definition;
  private final IntervalSet interval;
  private final TableMetadata layout;
  private final Column removes;
  private final @Nullable Granularity granularity;

  /** If the overrides name a granularity, segments of any other are also cut into its chunks. */
  public ReindexPlan(
      StoredTable table,
      TableMetadata definition,
      Column condition,
      IntervalSet interval,
      Map<String, String> overrides) {
    definition.settings().kind().requireMutable("reindex");
    this.table = table;
    this.definition = definition;
    this.interval = interval;
    this.layout = MetadataChanges.overridden(definition, overrides);
    this.removes = Columns.of(definition).time().within(interval).and(condition);
    this.granularity =
        overrides.containsKey(TableProperties.GRANULARITY) ? layout.settings().granularity() : null;
  }

  public static InvalidInputException ringCannotBeRecut() {
    return new InvalidInputException(
        "Cannot change the granularity",
        "a ring's rows would lose their order of arrival",
        "Set segment.granularity, which new rows will follow");
  }

  @Override
  public List<MatchCount> find(List<Segment> segments) {
    Map<String, MatchCount> counts = new LinkedHashMap<>();
    miscut(segments).forEach(segment -> counts.put(segment.id(), MatchCount.none(segment)));
    matching(segments).count().forEach(count -> counts.put(count.segment().id(), count));
    return List.copyOf(counts.values());
  }

  @Override
  public List<RewriteStep> rewrite(List<Segment> segments, Directory into) {
    SegmentFormat.Rewriter rewriter = table.format(into).rewriter(definition);
    Set<Segment> miscut = new LinkedHashSet<>(miscut(segments));
    if (!miscut.isEmpty() && definition.settings().kind() == TableKind.RING) {
      throw ringCannotBeRecut();
    }
    List<RewriteStep> steps =
        new ArrayList<>(
            matching(segments.stream().filter(segment -> !miscut.contains(segment)).toList())
                .map((segment, rows) -> new RewriteStep(rewriter.without(segment, rows))));
    if (!miscut.isEmpty()) {
      steps.add(recut(List.copyOf(miscut), into));
    }
    return steps;
  }

  private RowPositions matching(List<Segment> segments) {
    List<Segment> overlapping =
        segments.stream().filter(segment -> interval.overlaps(segment.interval())).toList();
    return RowPositions.amongStored(
        table, definition, overlapping, List.of(), rows -> rows.filter(removes));
  }

  private List<Segment> miscut(List<Segment> segments) {
    return segments.stream()
        .filter(segment -> interval.overlaps(segment.interval()))
        .filter(segment -> granularity != null && !granularity.isChunk(segment.interval()))
        .toList();
  }

  /** The removed rows are counted by a query of their own, so that the swap has a sum to check. */
  private RewriteStep recut(List<Segment> inputs, Directory into) {
    long removed = matching(inputs).count().stream().mapToLong(MatchCount::rows).sum();
    Column stays = functions.not(removes.eqNullSafe(true));
    List<SegmentData> outputs =
        table.format(into).reencode(layout, inputs, rows -> rows.filter(stays));
    return new RewriteStep(new Replacement(inputs, outputs, removed));
  }
}
