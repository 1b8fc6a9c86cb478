package dev.winnow.spark.table;

import dev.winnow.core.change.Replacement;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Segment;
import dev.winnow.spark.read.TimeFilter;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Expression;

/**
 * The plan of a soft delete. Segments that the time alone settles go whole; in the others, the
 * format hides the rows that match.
 *
 * @param search narrows rows to those to hide
 */
public record Hiding(
    StoredTable table, Definition definition, TimeFilter times, UnaryOperator<Dataset<Row>> search)
    implements Rewrite.Plan {

  public Hiding {
    definition.settings().kind().requireMutable("delete rows");
  }

  public static Hiding where(StoredTable table, Definition definition, Column condition) {
    Columns columns = Columns.of(definition);
    Expression analysed = Catalyst.analyse(table.spark(), columns.schema(), condition).condition();
    // The present moves on between folding a condition and running it.
    boolean readsClock =
        Catalyst.nodes(analysed)
            .anyMatch(
                node ->
                    node.containsPattern(
                        org.apache.spark.sql.catalyst.trees.TreePattern.CURRENT_LIKE()));
    TimeFilter times =
        TimeFilter.of(
            readsClock ? analysed : Catalyst.fold(table.spark(), analysed), columns.time());
    return new Hiding(table, definition, times, rows -> rows.filter(condition));
  }

  @Override
  public List<Matches.Count> preview(List<Segment> segments) {
    return Stream.concat(
            covered(segments).map(segment -> new Matches.Count(segment, segment.rows(), 0)),
            partly(segments).count().stream())
        .toList();
  }

  @Override
  public List<Rewrite.Step> rewrite(List<Segment> segments) {
    SegmentFormat.Rewriter rewriter = table.format().rewriter(definition);
    return Stream.concat(
            covered(segments).map(Replacement::byNothing),
            partly(segments).map(rewriter::hide).stream())
        .map(Rewrite.Step::new)
        .toList();
  }

  private Stream<Segment> covered(List<Segment> segments) {
    return segments.stream().filter(times::matchesAll);
  }

  private Matches partly(List<Segment> segments) {
    List<Segment> searched =
        segments.stream()
            .filter(segment -> times.mayMatch(segment) && !times.matchesAll(segment))
            .toList();
    return Matches.amongVisible(table, definition, searched, search);
  }
}
