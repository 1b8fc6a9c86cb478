package dev.winnow.spark.read;

import java.io.Closeable;
import java.io.IOException;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * The rows of an open file, in batches. Each lies within one row group, except in {@link
 * FoundBatches}.
 */
interface Batches extends Closeable {
  int ROWS = 4096;
  long BYTES = 16 << 20;

  /** Fewer than usual in a file whose rows are large. */
  static int rowsFor(ParquetMetadata footer) {
    long rows = ROWS;
    for (BlockMetaData group : footer.getBlocks()) {
      long bytes =
          group.getColumns().stream()
              .mapToLong(ColumnChunkMetaData::getTotalUncompressedSize)
              .sum();
      if (bytes > BYTES) {
        rows = Math.min(rows, Math.max(1, group.getRowCount() * BYTES / bytes));
      }
    }
    return (int) rows;
  }

  /** The same one throughout, which each call of {@link #next} fills. */
  ColumnarBatch batch();

  boolean next() throws IOException;
}
