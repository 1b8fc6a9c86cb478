package dev.winnow.spark.read;

import dev.winnow.core.model.Segment;
import dev.winnow.core.storage.Directory;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.SortDirection;
import org.apache.spark.sql.connector.expressions.SortOrder;
import org.apache.spark.sql.connector.expressions.aggregate.AggregateFunc;
import org.apache.spark.sql.connector.expressions.aggregate.Aggregation;
import org.apache.spark.sql.connector.expressions.aggregate.Avg;
import org.apache.spark.sql.connector.expressions.aggregate.CountStar;
import org.apache.spark.sql.connector.expressions.aggregate.Max;
import org.apache.spark.sql.connector.expressions.aggregate.Min;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.SupportsPushDownAggregates;
import org.apache.spark.sql.connector.read.SupportsPushDownLimit;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.connector.read.SupportsPushDownTopN;
import org.apache.spark.sql.execution.datasources.DataSourceStrategy$;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.internal.connector.SupportsPushDownCatalystFilters;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.OptionConverters;

/**
 * Pushes down filters, column pruning, {@code COUNT(*)} and a {@link PartialAggregate}. A limit, an
 * order by time, and the least or greatest time rule out segments, and Spark still applies them to
 * the rest.
 */
public final class SegmentScanBuilder
    implements SupportsPushDownCatalystFilters,
        SupportsPushDownRequiredColumns,
        SupportsPushDownAggregates,
        SupportsPushDownLimit,
        SupportsPushDownTopN {
  private final Directory directory;
  private final FileDialect dialect;
  private final Columns columns;

  private final List<Filter> fileFilters = new ArrayList<>();
  private final List<Filter> keyFilters = new ArrayList<>();
  private List<Expression> conditions = List.of();
  private SegmentChoice choice;
  private StructType requested;
  private int counts;
  private @Nullable PartialAggregate partial;

  /**
   * Spark offers an average again as a sum and a count, and that sum may overflow where the average
   * does not.
   */
  private boolean hasAverage;

  private @Nullable AppendScan stream;

  public SegmentScanBuilder(
      Directory directory, FileDialect dialect, Columns columns, List<Segment> segments) {
    this.dialect = dialect;
    this.directory = directory;
    this.columns = columns;
    this.choice = SegmentChoice.ofAll(segments);
    this.requested = columns.schema();
  }

  /** Says what to read if Spark makes a stream of the scan. */
  public SegmentScanBuilder orAsStream(AppendScan appended) {
    stream = appended;
    return this;
  }

  /** Prunes segments. Spark keeps every filter that their records do not guarantee. */
  @Override
  public Seq<Expression> pushFilters(Seq<Expression> filters) {
    conditions = Catalyst.list(filters);
    List<FileDialect.Pruning> prunings =
        conditions.stream().map(filter -> dialect.pruning(filter, columns)).toList();
    for (FileDialect.Pruning pruning : prunings) {
      choice = choice.where(pruning::mayMatch);
    }
    List<Expression> residual = new ArrayList<>();
    for (int i = 0; i < conditions.size(); i++) {
      if (!choice.segments().allMatch(prunings.get(i)::matchesAll)) {
        Expression filter = conditions.get(i);
        residual.add(filter);
        Expression revealed = RedactedInSet.revealed(filter);
        forFiles(revealed).ifPresent((revealed.equals(filter) ? fileFilters : keyFilters)::add);
      }
    }
    return Catalyst.seq(residual);
  }

  private Optional<Filter> forFiles(Expression filter) {
    if (!dialect.trustsIndexes()
        || Catalyst.nodes(filter).anyMatch(SegmentScanBuilder::differsInParquet)
        || RowIdColumn.isUsedBy(filter)
        || SubqueryExpression.hasSubquery(filter)) {
      return Optional.empty();
    }
    // Otherwise dates and times become java.sql's, whose calendar lacks ten days of 1582.
    SQLConf proleptic = new SQLConf();
    proleptic.setConfString(SQLConf.DATETIME_JAVA8API_ENABLED().key(), "true");
    return OptionConverters.toJava(
        SQLConf.withExistingConf(
            proleptic,
            () -> DataSourceStrategy$.MODULE$.translateFilter(withStoredNames(filter), true)));
  }

  /** Parquet's statistics and dictionaries tell -0.0 from 0.0 and leave out NaN; SQL does not. */
  private static boolean differsInParquet(Expression node) {
    return node.dataType() instanceof FloatType
        || node.dataType() instanceof DoubleType
        || (node instanceof Literal literal && isMangled(literal.value()))
        || (node instanceof InSet in && in.hset().exists(SegmentScanBuilder::isMangled));
  }

  /** Invalid UTF-8 would be changed by a pushed filter, which holds Java strings. */
  private static boolean isMangled(Object value) {
    return value instanceof UTF8String text && !text.isValid();
  }

  private Expression withStoredNames(Expression expression) {
    if (expression instanceof AttributeReference column) {
      StructField stored = columns.stored(column.name(), column.dataType());
      return column.withName(stored.name()).withDataType(stored.dataType());
    }
    return expression.mapChildren(this::withStoredNames);
  }

  /** None, because Spark prints them, and their values may be the keys of an erasure. */
  @Override
  public Predicate[] pushedFilters() {
    return new Predicate[0];
  }

  @Override
  public void pruneColumns(StructType required) {
    requested = required;
  }

  @Override
  public boolean supportCompletePushDown(Aggregation aggregation) {
    hasAverage |= Stream.of(aggregation.aggregateExpressions()).anyMatch(Avg.class::isInstance);
    return aggregation.groupByExpressions().length == 0
        && Stream.of(aggregation.aggregateExpressions()).allMatch(CountStar.class::isInstance);
  }

  @Override
  public boolean pushAggregation(Aggregation aggregation) {
    counts = supportCompletePushDown(aggregation) ? aggregation.aggregateExpressions().length : 0;
    if (aggregation.groupByExpressions().length == 0) {
      chooseForBounds(List.of(aggregation.aggregateExpressions()));
    }
    partial = hasAverage ? null : PartialAggregate.of(aggregation, columns).orElse(null);
    return counts > 0 || partial != null;
  }

  private void chooseForBounds(List<AggregateFunc> functions) {
    if (functions.stream()
        .allMatch(
            function ->
                (function instanceof Min || function instanceof Max)
                    && isTime(function.children()[0]))) {
      var earliest =
          choice.mayHaveEarliest(functions.stream().anyMatch(Min.class::isInstance) ? 1 : 0);
      choice =
          choice.where(
              earliest.or(
                  choice.mayHaveLatest(
                      functions.stream().anyMatch(Max.class::isInstance) ? 1 : 0)));
    }
  }

  /** Spark offers a limit only if it has no filter left to apply. */
  @Override
  public boolean pushLimit(int limit) {
    if (counts > 0 || partial != null || !dialect.equals(FileDialect.OWN)) {
      return false;
    }
    choice = choice.first(limit);
    return true;
  }

  @Override
  public boolean pushTopN(SortOrder[] orders, int limit) {
    if (counts > 0 || partial != null || orders.length == 0 || !isTime(orders[0].expression())) {
      return false;
    }
    choice =
        choice.where(
            orders[0].direction() == SortDirection.ASCENDING
                ? choice.mayHaveEarliest(limit)
                : choice.mayHaveLatest(limit));
    return true;
  }

  @Override
  public boolean isPartiallyPushed() {
    return true;
  }

  /** Only in Winnow's own files is every row known to lie in its segment's chunk. */
  private boolean isTime(org.apache.spark.sql.connector.expressions.Expression expression) {
    return dialect.equals(FileDialect.OWN)
        && columns.time().exists()
        && expression instanceof NamedReference column
        && Arrays.equals(column.fieldNames(), new String[] {columns.time().name()});
  }

  @Override
  public Scan build() {
    return counts == 0 ? scanOfFiles() : countsFromMetadata();
  }

  private Scan scanOfFiles() {
    SegmentReaderFactory readers =
        SegmentReaderFactory.of(
                directory,
                dialect,
                columns,
                partial == null ? requested : partial.input(),
                fileFilters,
                keyFilters)
            .with(partial);
    return new SegmentScan(readers, choice, columns, conditions, stream);
  }

  private Scan countsFromMetadata() {
    Object[] row = new Object[counts];
    Arrays.fill(row, Segment.rows(choice.segments().toList()));
    StructField[] fields = new StructField[counts];
    Arrays.setAll(fields, i -> DataTypes.createStructField("count" + i, DataTypes.LongType, false));
    return new LocalRowsScan(
        new StructType(fields), new InternalRow[] {new GenericInternalRow(row)});
  }
}
