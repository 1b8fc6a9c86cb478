package dev.winnow.spark.read;

import dev.winnow.core.splice.ColumnLookup;
import dev.winnow.core.splice.SegmentEncoding;
import dev.winnow.core.splice.SourceFile;
import dev.winnow.core.storage.ParquetFiles;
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
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.apache.parquet.filter2.predicate.FilterPredicate;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.SeekableInputStream;
import org.apache.spark.sql.sources.EqualTo;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.sources.In;
import org.apache.spark.sql.sources.IsNotNull;
import org.apache.spark.sql.sources.Or;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.roaringbitmap.RoaringBitmap;

/**
 * Late materialisation for a selective {@code =} or {@code IN} filter. The matching rows are found
 * from the filter's own column, so that of the other columns only their pages are read.
 *
 * @param skipped the other rows of the row groups with a match, which are all that the footer lists
 * @param pages true for at least the pages that have a match. The reader takes no list of pages, so
 *     they are named by their bounds in the time column, by which most segments are sorted
 * @param filters those of the scan's by which the reader may yet skip pages
 * @param matches the matching rows, if the scan needs no more of them than has been found
 */
record LateMaterialization(
    ParquetMetadata footer,
    RoaringBitmap skipped,
    StructType columns,
    Optional<FilterPredicate> pages,
    List<Filter> filters,
    Optional<Batches> matches) {
  /** If more rows match than one in this many, reading them all is as quick. */
  private static final int SELECTIVE = 16;

  private static final int MOST_RANGES = 200;

  /**
   * With a match in a larger share of the pages, reading them all costs less than choosing among
   * them.
   */
  private static final double MOST_PAGES = 0.75;

  static Optional<LateMaterialization> of(
      SegmentReaderFactory scan,
      InputFile input,
      SeekableInputStream stream,
      ParquetMetadata footer,
      ParquetReadOptions options)
      throws IOException {
    List<Filter> filters =
        scan.allFilters().stream().filter(LateMaterialization::isEquality).toList();
    StructField timeField = scan.time();
    if (filters.isEmpty() || timeField == null || !ParquetFiles.isSealed(stream)) {
      return Optional.empty();
    }
    SourceFile file = SourceFile.of(input, stream, footer, options);
    for (Filter filter : filters) {
      Map<String, List<Object>> sought = new HashMap<>();
      collect(filter, sought);
      List<ColumnLookup.Found> found = fewMatches(file, sought).orElse(null);
      if (found == null) {
        continue;
      }
      RoaringBitmap rows =
          RoaringBitmap.or(found.stream().map(ColumnLookup.Found::rows).iterator());
      Optional<Batches> matches = matches(scan.stored(), sought, found);
      List<BlockMetaData> groups = new ArrayList<>(file.rowGroups());
      groups.removeIf(group -> !rows.intersects(group.getRowIndexOffset(), end(group)));
      long end = groups.stream().mapToLong(LateMaterialization::end).max().orElse(0);
      String time = timeField.name();
      StructType stored = scan.stored();
      boolean isEverywhere = isInMostPages(rows, groups);
      Optional<FilterPredicate> pages =
          isEverywhere || matches.isPresent()
              ? Optional.empty()
              : file.boundsOfPages(time, groups, rows).flatMap(bounds -> within(time, bounds));
      List<Filter> useful =
          scan.filters().stream()
              .filter(
                  other -> !isEverywhere || !(other.equals(filter) || other instanceof IsNotNull))
              .toList();
      return Optional.of(
          new LateMaterialization(
              new ParquetMetadata(footer.getFileMetaData(), groups),
              RoaringBitmap.flip(rows, 0L, end),
              // Parquet treats a filter's column as null unless it is also read.
              pages.isPresent() && stored.getFieldIndex(time).isEmpty()
                  ? stored.add(timeField)
                  : stored,
              pages,
              useful,
              matches));
    }
    return Optional.empty();
  }

  /** Goes by pages of the usual size. */
  private static boolean isInMostPages(RoaringBitmap rows, List<BlockMetaData> groups) {
    long pages = rows.stream().map(row -> row / SegmentEncoding.PAGE_ROWS).distinct().count();
    long all = groups.stream().mapToLong(BlockMetaData::getRowCount).sum();
    return pages * SegmentEncoding.PAGE_ROWS > MOST_PAGES * all;
  }

  /** The predicate that skips the other pages, and those that its {@link #filters} rule out. */
  Optional<FilterPredicate> predicate(Calendars calendars) {
    return Stream.concat(FileFilters.translate(filters, footer, calendars).stream(), pages.stream())
        .reduce(FilterApi::and);
  }

  private static long end(BlockMetaData rowGroup) {
    return rowGroup.getRowIndexOffset() + rowGroup.getRowCount();
  }

  private static boolean isEquality(Filter filter) {
    return filter instanceof EqualTo
        || filter instanceof In
        || (filter instanceof Or or && isEquality(or.left()) && isEquality(or.right()));
  }

  private static Optional<List<ColumnLookup.Found>> fewMatches(
      SourceFile file, Map<String, List<Object>> sought) throws IOException {
    long left = file.rowGroups().stream().mapToLong(BlockMetaData::getRowCount).sum() / SELECTIVE;
    List<ColumnLookup.Found> all = new ArrayList<>();
    for (Map.Entry<String, List<Object>> column : sought.entrySet()) {
      List<String> path = Catalyst.nameParts(column.getKey());
      Optional<ColumnLookup.Found> found =
          path.size() == 1
              ? ColumnLookup.find(file, path.get(0), column.getValue(), left)
              : Optional.empty();
      if (found.isEmpty()) {
        return Optional.empty();
      }
      all.add(found.get());
      left -= found.get().rows().getLongCardinality();
    }
    return Optional.of(all);
  }

  private static Optional<Batches> matches(
      StructType read, Map<String, List<Object>> sought, List<ColumnLookup.Found> found) {
    if (read.size() != 1 || sought.size() != 1) {
      return Optional.empty();
    }
    StructField column = read.apply(0);
    Map.Entry<String, List<Object>> only = sought.entrySet().iterator().next();
    return Catalyst.nameParts(only.getKey()).equals(List.of(column.name()))
            && RedactedInSet.takes(column.dataType())
        ? Optional.of(new FoundBatches(found.get(0), only.getValue(), column.dataType()))
        : Optional.empty();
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

  private static Optional<FilterPredicate> within(String column, IntervalSet bounds) {
    var time = FilterApi.longColumn(column);
    return bounds.intervals().size() > MOST_RANGES
        ? Optional.empty()
        : bounds.intervals().stream()
            .map(t -> FilterApi.and(FilterApi.gtEq(time, t.start()), FilterApi.lt(time, t.end())))
            .reduce(FilterApi::or);
  }
}
