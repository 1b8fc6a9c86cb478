package dev.winnow.spark.table;

import dev.winnow.core.model.Content;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Provenance;
import dev.winnow.core.model.Segment;
import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IntervalIndex;
import dev.winnow.spark.read.Position;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Writes the rows of segments afresh through Spark, for what the splicer cannot do: sort them, or
 * cut them by time.
 */
final class Reencoding {
  private Reencoding() {}

  /**
   * Returns new content with the provenance of the inputs that it may have rows of.
   *
   * @param layout the table's definition, with the properties to write by
   */
  static List<Content> of(
      StoredTable table,
      Definition layout,
      List<Segment> inputs,
      UnaryOperator<Dataset<Row>> filter) {
    Dataset<Row> rows =
        filter
            .apply(table.format().read(layout, inputs))
            .drop(Position.SEGMENT.name(), Position.ROW.name());
    SegmentFormat.Rewriter rewriter = table.format().rewriter(layout);
    Map<Interval, Provenance> byChunk = new HashMap<>();
    IntervalIndex<Segment> sources = new IntervalIndex<>(inputs, Segment::interval);
    Function<Interval, Provenance> mix =
        chunk -> rewriter.withoutDropped(Provenance.ofMix(sources.overlapping(chunk)));
    return table.format().write(table.format().writers(layout, null), rows).contents().stream()
        .map(
            content ->
                content.with(
                    byChunk
                        .computeIfAbsent(content.interval(), mix)
                        .sortedBy(content.provenance().sortedBy())))
        .toList();
  }
}
