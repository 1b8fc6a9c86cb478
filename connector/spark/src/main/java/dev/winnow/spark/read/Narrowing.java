package dev.winnow.spark.read;

import dev.winnow.core.splice.Lookup;
import dev.winnow.core.splice.SourceFile;
import dev.winnow.core.time.IntervalSet;
import dev.winnow.spark.schema.Catalyst;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.apache.parquet.filter2.predicate.FilterPredicate;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.sources.EqualTo;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.sources.In;
import org.apache.spark.sql.sources.Or;
import org.roaringbitmap.RoaringBitmap;

/**
 * The few rows of a split that a filter by {@code =} or {@code IN} leaves. They are found from the
 * filter's own column, so that of the other columns only the pages that hold them are read.
 *
 * @param rowGroups those that have any of the rows
 * @param pages true for at least the pages that have them. Parquet's reader takes no list of pages,
 *     so they are named by their bounds in the time column, by which most segments are sorted
 */
record Narrowing(
    RoaringBitmap rows, List<BlockMetaData> rowGroups, Optional<FilterPredicate> pages) {
  /** If more rows match than one in this many, reading them all is as quick. */
  private static final int SELECTIVE = 16;

  private static final int MOST_RANGES = 200;

  static boolean mayApply(Filter filter) {
    return filter instanceof EqualTo
        || filter instanceof In
        || (filter instanceof Or or && mayApply(or.left()) && mayApply(or.right()));
  }

  static Optional<Narrowing> of(SourceFile file, List<Filter> filters, String timeColumn)
      throws IOException {
    long all = file.rowGroups().stream().mapToLong(BlockMetaData::getRowCount).sum();
    for (Filter filter : filters) {
      Optional<RoaringBitmap> found =
          rows(file, filter).filter(rows -> rows.getLongCardinality() * SELECTIVE <= all);
      if (found.isPresent()) {
        RoaringBitmap rows = found.get();
        List<BlockMetaData> holding =
            file.rowGroups().stream()
                .filter(
                    group ->
                        rows.intersects(
                            group.getRowIndexOffset(),
                            group.getRowIndexOffset() + group.getRowCount()))
                .toList();
        return Optional.of(new Narrowing(rows, holding, pages(file, holding, rows, timeColumn)));
      }
    }
    return Optional.empty();
  }

  /** The other rows of those row groups. */
  RoaringBitmap leftOut() {
    return RoaringBitmap.flip(
        rows,
        0L,
        rowGroups.stream()
            .mapToLong(group -> group.getRowIndexOffset() + group.getRowCount())
            .max()
            .orElse(0));
  }

  private static Optional<RoaringBitmap> rows(SourceFile file, Filter filter) throws IOException {
    Map<String, List<Object>> wanted = new HashMap<>();
    if (!mayApply(filter)) {
      return Optional.empty();
    }
    collect(filter, wanted);
    RoaringBitmap rows = new RoaringBitmap();
    for (Map.Entry<String, List<Object>> column : wanted.entrySet()) {
      List<String> path = Catalyst.list(UnresolvedAttribute.parseAttributeName(column.getKey()));
      Optional<RoaringBitmap> found =
          path.size() == 1 ? Lookup.rows(file, path.get(0), column.getValue()) : Optional.empty();
      if (found.isEmpty()) {
        return found;
      }
      rows.or(found.get());
    }
    return Optional.of(rows);
  }

  private static void collect(Filter filter, Map<String, List<Object>> wanted) {
    if (filter instanceof Or or) {
      collect(or.left(), wanted);
      collect(or.right(), wanted);
    } else {
      Stream<Object> values =
          filter instanceof In in ? Stream.of(in.values()) : Stream.of(((EqualTo) filter).value());
      values
          .filter(Objects::nonNull)
          .forEach(wanted.computeIfAbsent(filter.references()[0], name -> new ArrayList<>())::add);
    }
  }

  private static Optional<FilterPredicate> pages(
      SourceFile file, List<BlockMetaData> rowGroups, RoaringBitmap rows, String timeColumn)
      throws IOException {
    return file.boundsOfPages(timeColumn, rowGroups, rows)
        .map(IntervalSet::intervals)
        .filter(ranges -> ranges.size() <= MOST_RANGES)
        .flatMap(
            ranges ->
                ranges.stream()
                    .map(
                        range -> {
                          var time = FilterApi.longColumn(timeColumn);
                          return FilterApi.and(
                              FilterApi.gtEq(time, range.start()), FilterApi.lt(time, range.end()));
                        })
                    .reduce(FilterApi::or));
  }
}
