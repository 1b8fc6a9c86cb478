package dev.winnow.spark.read;

import dev.winnow.core.model.Segment;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.GeneratedColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.connector.read.SupportsRuntimeV2Filtering;
import org.apache.spark.sql.connector.read.streaming.MicroBatchStream;
import org.apache.spark.sql.execution.datasources.FilePartition;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.LongAccumulator;
import org.jspecify.annotations.Nullable;

/** A scan of the segments left after pruning, split and packed into tasks as Spark does files. */
public final class SegmentScan
    implements FilteredScan, SupportsReportStatistics, SupportsRuntimeV2Filtering {
  private final SegmentReaderFactory readers;
  private final SegmentChoice choice;
  private final Columns columns;
  private final List<Expression> conditions;

  /** What a stream reads in its place; null unless the table can be followed. */
  private final @Nullable AppendScan stream;

  /**
   * Spark asks for a batch right after it gives a join's filter, which is not for other users of
   * the scan.
   */
  @SuppressWarnings("ThreadLocalUsage")
  private final ThreadLocal<@Nullable SegmentChoice> filtered = new ThreadLocal<>();

  private volatile @Nullable LongAccumulator goneFiles;

  /** The splits that one task reads. */
  record Task(List<Split> splits) implements InputPartition {}

  SegmentScan(
      SegmentReaderFactory readers,
      SegmentChoice choice,
      Columns columns,
      List<Expression> conditions,
      @Nullable AppendScan stream) {
    this.readers = readers;
    this.choice = choice;
    this.columns = columns;
    this.conditions = conditions;
    this.stream = stream;
  }

  /**
   * Makes a task stop at a file that a later commit has given up, and count it. The caller must
   * then throw the query's result away.
   */
  public void countGoneFiles(LongAccumulator count) {
    goneFiles = count;
  }

  @Override
  public List<Expression> conditions() {
    return conditions;
  }

  @Override
  public StructType readSchema() {
    PartialAggregate aggregate = readers.aggregate();
    return aggregate == null ? readers.schema() : aggregate.output();
  }

  @Override
  public String description() {
    List<String> filtered =
        readers.allFilters().stream()
            .flatMap(filter -> Stream.of(filter.references()))
            .distinct()
            .toList();
    return "segments: %d of %d, filters pushed on: %s%s"
        .formatted(
            choice.chosen().size(),
            choice.all().size(),
            filtered,
            readers.aggregate() == null ? "" : ", aggregated in part");
  }

  @Override
  public String toString() {
    return description();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof SegmentScan that
        && readers.equals(that.readers)
        && Objects.equals(stream, that.stream)
        && batchOf(choice).equals(that.batchOf(that.choice));
  }

  @Override
  public int hashCode() {
    return readers.hashCode();
  }

  /**
   * The time, and the columns that are made from it. A scan that gives row ids is of a change,
   * which reads all that it planned to.
   */
  @Override
  public NamedReference[] filterAttributes() {
    List<String> read = List.of(readSchema().fieldNames());
    if (readers.time() == null
        || readers.aggregate() != null
        || read.stream().anyMatch(RowIdColumn::isOne)) {
      return new NamedReference[0];
    }
    return Stream.concat(
            Stream.of(columns.time().name()),
            columns.generated().stream().map(GeneratedColumn::name))
        .filter(read::contains)
        .map(name -> Expressions.column(QuotingUtils.quoteIdentifier(name)))
        .toArray(NamedReference[]::new);
  }

  @Override
  public void filter(Predicate[] predicates) {
    SegmentChoice left = choice;
    for (Predicate predicate : predicates) {
      if (predicate.name().equals("IN")
          && predicate.children()[0] instanceof NamedReference column) {
        left = left.where(readers.dialect().pruning(in(column, predicate), columns)::mayMatch);
      }
    }
    filtered.set(left);
  }

  private Expression in(NamedReference column, Predicate predicate) {
    StructField field = columns.require(column.fieldNames()[0]);
    List<Expression> values =
        Stream.of(predicate.children())
            .skip(1)
            .map(child -> ((org.apache.spark.sql.connector.expressions.Literal<?>) child).value())
            .filter(Objects::nonNull)
            .<Expression>map(value -> new Literal(value, field.dataType()))
            .toList();
    return new In(DataTypeUtils.toAttribute(field), Catalyst.seq(values));
  }

  @Override
  public Batch toBatch() {
    SegmentChoice left = Objects.requireNonNullElse(filtered.get(), choice);
    filtered.remove();
    return batchOf(left);
  }

  private Batch batchOf(SegmentChoice left) {
    return new SplitBatch(readers, left.splits(), conditions, () -> goneFiles);
  }

  /** Spark reuses a batch that equals another, whatever streams they could have been. */
  private record SplitBatch(
      SegmentReaderFactory readers,
      List<Split> splits,
      List<Expression> conditions,
      Supplier<@Nullable LongAccumulator> goneFiles)
      implements Batch {
    @Override
    public InputPartition[] planInputPartitions() {
      return pack(splits, true).toArray(InputPartition[]::new);
    }

    @Override
    public PartitionReaderFactory createReaderFactory() {
      LongAccumulator count = goneFiles.get();
      return count == null ? readers : new GivingUpReaders(readers, count);
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof SplitBatch that
          && readers.equals(that.readers)
          && splits.equals(that.splits)
          && conditions.equals(that.conditions);
    }

    @Override
    public int hashCode() {
      return readers.hashCode();
    }
  }

  @Override
  public MicroBatchStream toMicroBatchStream(String checkpointLocation) {
    if (stream == null || !conditions.isEmpty()) {
      throw new UnsupportedOperationException("This scan cannot be a stream");
    }
    stream.pruneColumns(readSchema());
    return stream.toMicroBatchStream(checkpointLocation);
  }

  @Override
  public ColumnarSupportMode columnarSupportMode() {
    return ColumnarSupportMode.SUPPORTED;
  }

  /** Gathers small segments into tasks, and may cut large ones. */
  static List<Task> pack(List<Split> segments, boolean cuts) {
    SparkSession spark = SparkSession.active();
    long openCost = SQLConf.get().filesOpenCostInBytes();
    long total = segments.stream().mapToLong(split -> split.bytes() + openCost).sum();
    long most = FilePartition.maxSplitBytes(spark, () -> total);
    List<Task> tasks = new ArrayList<>();
    long bytes = 0;
    for (Split split :
        segments.stream()
            .flatMap(segment -> cuts ? segment.cut(most) : Stream.of(segment))
            .toList()) {
      if (tasks.isEmpty() || bytes + split.bytes() > most) {
        tasks.add(new Task(new ArrayList<>()));
        bytes = 0;
      }
      tasks.get(tasks.size() - 1).splits.add(split);
      bytes += split.bytes() + openCost;
    }
    return tasks;
  }

  @Override
  public Statistics estimateStatistics() {
    long rows = choice.segments().mapToLong(Segment::rows).sum();
    long fileBytes = choice.segments().mapToLong(Segment::bytes).sum();
    int width = readSchema().defaultSize();
    // Spark's widths miss long strings, and file sizes miss compression: take the larger.
    long bytes =
        Math.max(
            rows * width, (long) ((double) fileBytes * width / columns.schema().defaultSize()));
    return new ScanStatistics(OptionalLong.of(Math.max(bytes, rows)), OptionalLong.of(rows));
  }
}
