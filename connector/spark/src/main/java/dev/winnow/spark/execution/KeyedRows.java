package dev.winnow.spark.execution;

import static org.apache.spark.sql.functions.col;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.store.Replacement;
import dev.winnow.spark.read.RowIdColumn;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.table.StoredTable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.functions;

/**
 * One row for each key: the one with the greatest {@code key.latest-by}, and of those the last
 * written.
 */
record KeyedRows(StoredTable table, TableMetadata definition) {
  private static final String RANK = Columns.RESERVED_PREFIX + "rank";

  private List<String> keys() {
    return definition.settings().key().stream()
        .map(name -> Columns.of(definition).require(name).name())
        .toList();
  }

  private Column[] keyColumns() {
    return keys().stream().map(Catalyst::column).toArray(Column[]::new);
  }

  /** Ranks rows within their key. Later segments, and later rows in them, were written later. */
  private Dataset<Row> ranked(Dataset<Row> rows) {
    List<Column> order = new ArrayList<>();
    definition
        .settings()
        .columns(TableProperties.LATEST_BY)
        .forEach(
            name ->
                order.add(
                    Catalyst.column(Columns.of(definition).require(name).name())
                        .desc_nulls_last()));
    order.addAll(List.of(RowIdColumn.SEGMENT.column().desc(), RowIdColumn.ROW.column().desc()));
    return rows.withColumn(
        RANK,
        functions
            .row_number()
            .over(Window.partitionBy(keyColumns()).orderBy(order.toArray(Column[]::new))));
  }

  /** The rows of one write without those that others of it supersede. */
  Dataset<Row> winners(List<Segment> staged) {
    Dataset<Row> rows = table.format().read(definition, staged);
    requireKeys(rows, "Cannot write a row");
    return ranked(rows)
        .filter(col(RANK).equalTo(1))
        .drop(RANK, RowIdColumn.SEGMENT.name(), RowIdColumn.ROW.name());
  }

  private void requireKeys(Dataset<Row> rows, String problem) {
    if (!rows.filter(Catalyst.anyOf(Stream.of(keyColumns()).map(Column::isNull).toList()))
        .isEmpty()) {
      throw new InvalidInputException(
          problem,
          "it has a null in the key (" + String.join(", ", keys()) + ")",
          "Give every row a key");
    }
  }

  /** Hides the rows, standing or arriving, that an arriving row supersedes. */
  List<Replacement> hide(List<Segment> standing, List<Segment> arriving, Directory into) {
    if (standing.isEmpty() || arriving.isEmpty()) {
      return List.of();
    }
    Dataset<Row> written = table.format().read(definition, arriving).select(keyColumns());
    return RowPositions.amongVisible(
            table,
            definition,
            Stream.concat(standing.stream(), arriving.stream()).toList(),
            rows ->
                ranked(rows.join(written, keys().toArray(String[]::new), "left_semi"))
                    .filter(col(RANK).gt(1)))
        .map((segment, rows) -> Replacement.hiding(segment, rows, into));
  }

  void requireMet(List<Segment> segments) {
    Dataset<Row> rows = table.format().read(definition, segments);
    requireKeys(rows, "Cannot make the table keyed");
    long duplicates = Segment.rows(segments) - rows.select(keyColumns()).distinct().count();
    if (duplicates > 0) {
      throw new InvalidInputException(
          "Cannot make the table keyed",
          duplicates + " of its rows repeat a key",
          "Remove them first, with reindex and distinct_on");
    }
  }
}
