package dev.winnow.core.splice;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.schema.MessageType;

/** A row group of new rows, in memory, as Parquet's record writers fill it. */
public final class RowGroupWriter implements ColumnWriteStore {
  private final Map<ColumnDescriptor, ColumnEncoder> columns = new LinkedHashMap<>();
  private long rows;

  RowGroupWriter(MessageType schema, Set<String> bloomFiltered, PageCodec codec) {
    DeltaPolicy deltas = DeltaPolicy.ofNewRows();
    for (ColumnDescriptor column : schema.getColumns()) {
      boolean hasBloomFilter = bloomFiltered.contains(column.getPath()[0]);
      columns.put(
          column,
          new ColumnEncoder(
              ChunkFormat.ofSegment(column, codec),
              hasBloomFilter ? BloomBuilder.sizedToFit() : BloomBuilder.of(null),
              deltas));
    }
  }

  public long rows() {
    return rows;
  }

  void writeTo(ParquetOutput out) throws IOException {
    List<WrittenChunk> chunks = new ArrayList<>();
    for (ColumnEncoder column : columns.values()) {
      chunks.add(column.finish(new ChunkWriter(out, column.format())));
    }
    out.endRowGroup(DeltaPolicy.withSafeIndexes(chunks), rows, List.of());
  }

  @Override
  public ColumnEncoder getColumnWriter(ColumnDescriptor column) {
    return requireNonNull(columns.get(column));
  }

  @Override
  public void endRecord() {
    rows++;
  }

  @Override
  public long getBufferedSize() {
    return columns.values().stream().mapToLong(ColumnEncoder::getBufferedSizeInMemory).sum();
  }

  @Override
  public long getAllocatedSize() {
    return getBufferedSize();
  }

  @Override
  public String memUsageString() {
    return getBufferedSize() + " bytes";
  }

  @Override
  public void flush() {
    // Each column ends its own pages.
  }

  @Override
  public void close() {
    // Nothing is held but the heap.
  }
}
