package dev.winnow.druid.segment;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;

/**
 * A Druid segment's row count, size, schema and metadata.
 *
 * @param columns the dimensions and then the metrics, without the time
 * @param bytes its size unzipped, which is what Druid's records hold
 */
public record SegmentHeader(
    int rows, long bytes, List<ColumnFormat> columns, SegmentMetadata metadata)
    implements Serializable {
  public Optional<ColumnFormat> column(String name) {
    return columns.stream().filter(column -> column.name().equals(name)).findFirst();
  }
}
