package dev.winnow.druid.format;

import dev.winnow.core.model.Segment;
import dev.winnow.core.time.Interval;
import dev.winnow.spark.read.RedactedInSet;
import dev.winnow.spark.read.TimeFilter;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.internal.connector.SupportsPushDownCatalystFilters;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Seq;

/** Prunes by time, by bitmap indexes and by column. Spark still applies every filter. */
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
  public Predicate[] pushedFilters() {
    return new Predicate[0];
  }

  @Override
  public void pruneColumns(StructType required) {
    requested = required;
  }

  @Override
  public Scan build() {
    boolean takesAll = !narrows || times.may().contains(Interval.ETERNITY);
    List<DruidScan.Task> tasks = new ArrayList<>();
    for (int i = 0; i < segments.size(); i++) {
      if (takesAll || times.mayMatch(segments.get(i))) {
        tasks.add(new DruidScan.Task(i, segments.get(i).content()));
      }
    }
    return new DruidScan(
        new DruidScan.Readers(storage, requested, List.copyOf(lookups)), tasks, segments.size());
  }
}
