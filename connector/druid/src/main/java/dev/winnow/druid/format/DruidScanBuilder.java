package dev.winnow.druid.format;

import dev.winnow.core.model.Segment;
import dev.winnow.core.time.Interval;
import dev.winnow.spark.read.RedactedInSet;
import dev.winnow.spark.read.TimeFilter;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.internal.connector.SupportsPushDownCatalystFilters;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Seq;

/**
 * Narrows a scan by time, by bitmap indexes and to the columns that are asked for. Spark still
 * applies every filter.
 */
final class DruidScanBuilder
    implements SupportsPushDownCatalystFilters, SupportsPushDownRequiredColumns {
  private final DeepStorage storage;
  private final Columns columns;
  private final List<Segment> segments;
  private final boolean narrows;
  private final List<IndexLookup> lookups = new ArrayList<>();
  private TimeFilter times = TimeFilter.UNKNOWN;
  private StructType requested;

  /** One that does not narrow reads every row, whatever the filters. */
  DruidScanBuilder(DeepStorage storage, Columns columns, List<Segment> segments, boolean narrows) {
    this.storage = storage;
    this.columns = columns;
    this.segments = segments;
    this.narrows = narrows;
    this.requested = columns.schema();
  }

  @Override
  public Seq<Expression> pushFilters(Seq<Expression> filters) {
    for (Expression filter : narrows ? Catalyst.list(filters) : List.<Expression>of()) {
      times = times.and(TimeFilter.of(filter, columns.time()));
      IndexLookup.of(RedactedInSet.revealed(filter)).ifPresent(lookups::add);
    }
    return filters;
  }

  /** None, because Spark prints them. */
  @Override
  public org.apache.spark.sql.connector.expressions.filter.Predicate[] pushedFilters() {
    return new org.apache.spark.sql.connector.expressions.filter.Predicate[0];
  }

  @Override
  public void pruneColumns(StructType required) {
    requested = required;
  }

  @Override
  public Scan build() {
    List<DruidScan.Task> tasks =
        IntStream.range(0, segments.size())
            .filter(
                index ->
                    !narrows
                        || times.may().contains(Interval.ETERNITY)
                        || times.mayMatch(segments.get(index)))
            .mapToObj(index -> new DruidScan.Task(index, segments.get(index).content()))
            .toList();
    return new DruidScan(
        new DruidScan.Readers(storage, requested, List.copyOf(lookups)), tasks, segments.size());
  }
}
