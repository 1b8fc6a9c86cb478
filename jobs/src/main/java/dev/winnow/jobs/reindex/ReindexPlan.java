package dev.winnow.jobs.reindex;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.change.Replacement;
import dev.winnow.core.model.Content;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableKind;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.time.Granularity;
import dev.winnow.core.time.IntervalSet;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.Definitions;
import dev.winnow.spark.table.Matches;
import dev.winnow.spark.table.Rewrite;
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
public final class ReindexPlan implements Rewrite.Plan {
  private final StoredTable table;
  private final Definition definition;
  private final IntervalSet interval;
  private final Definition layout;
  private final Column removes;
  private final @Nullable Granularity granularity;

  /**
   * If the overrides of the table's properties name a granularity, segments that are not of it are
   * cut anew as well.
   */
  public ReindexPlan(
      StoredTable table,
      Definition definition,
      Column condition,
      IntervalSet interval,
      Map<String, String> overrides) {
    definition.settings().kind().requireMutable("reindex");
    this.table = table;
    this.definition = definition;
    this.interval = interval;
    this.layout = Definitions.overridden(definition, overrides);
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
  public List<Matches.Count> preview(List<Segment> segments) {
    Map<String, Matches.Count> counts = new LinkedHashMap<>();
    miscut(segments).forEach(segment -> counts.put(segment.id(), new Matches.Count(segment, 0, 0)));
    find(segments).count().forEach(count -> counts.put(count.segment().id(), count));
    return List.copyOf(counts.values());
  }

  @Override
  public List<Rewrite.Step> rewrite(List<Segment> segments) {
    SegmentFormat.Rewriter rewriter = table.format().rewriter(definition);
    Set<Segment> miscut = new LinkedHashSet<>(miscut(segments));
    if (!miscut.isEmpty() && definition.settings().kind() == TableKind.RING) {
      throw ringCannotBeRecut();
    }
    List<Rewrite.Step> steps =
        new ArrayList<>(
            find(segments.stream().filter(segment -> !miscut.contains(segment)).toList())
                .map((segment, rows) -> new Rewrite.Step(rewriter.without(segment, rows))));
    if (!miscut.isEmpty()) {
      steps.add(recut(List.copyOf(miscut)));
    }
    return steps;
  }

  private Matches find(List<Segment> segments) {
    List<Segment> overlapping =
        segments.stream().filter(segment -> interval.overlaps(segment.interval())).toList();
    return Matches.amongStored(
        table, definition, overlapping, List.of(), rows -> rows.filter(removes));
  }

  private List<Segment> miscut(List<Segment> segments) {
    return segments.stream()
        .filter(
            segment ->
                granularity != null
                    && interval.overlaps(segment.interval())
                    && !granularity.isChunk(segment.interval()))
        .toList();
  }

  /** The removed rows are counted by a query of their own, so that the swap has a sum to check. */
  private Rewrite.Step recut(List<Segment> inputs) {
    long removed = find(inputs).count().stream().mapToLong(Matches.Count::rows).sum();
    List<Content> outputs =
        table
            .format()
            .reencode(layout, inputs, rows -> rows.filter(functions.not(removes.eqNullSafe(true))));
    return new Rewrite.Step(new Replacement(inputs, outputs, removed));
  }
}
