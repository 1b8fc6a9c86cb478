package dev.winnow.druid.format;

import dev.winnow.core.model.SegmentData;
import dev.winnow.spark.read.ScanStatistics;
import java.util.List;
import java.util.OptionalLong;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.Batch;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.Statistics;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.types.StructType;

/** A scan with one task for each segment. */
record DruidScan(Readers readers, List<Task> tasks, int segmentsInTable)
    implements Scan, Batch, SupportsReportStatistics {
  /** A segment, with its index among those that the scan was given. */
  record Task(int segment, SegmentData content) implements InputPartition {}

  record Readers(DeepStorage storage, StructType schema, List<IndexLookup> lookups)
      implements PartitionReaderFactory {
    @Override
    public PartitionReader<InternalRow> createReader(InputPartition partition) {
      return new RowReader(this, (Task) partition);
    }
  }

  @Override
  public StructType readSchema() {
    return readers.schema();
  }

  @Override
  public String description() {
    return "segments: %d of %d, indexes used on: %s"
        .formatted(tasks.size(), segmentsInTable, readers.lookups());
  }

  @Override
  public String toString() {
    return description();
  }

  @Override
  public Batch toBatch() {
    return this;
  }

  @Override
  public InputPartition[] planInputPartitions() {
    return tasks.toArray(InputPartition[]::new);
  }

  @Override
  public PartitionReaderFactory createReaderFactory() {
    return readers;
  }

  /** A query does not open every segment to count its rows. */
  @Override
  public Statistics estimateStatistics() {
    long bytes = tasks.stream().mapToLong(task -> task.content.file().bytes()).sum();
    return new ScanStatistics(OptionalLong.of(bytes), OptionalLong.empty());
  }
}
