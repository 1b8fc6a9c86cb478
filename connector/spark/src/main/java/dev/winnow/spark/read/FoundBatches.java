package dev.winnow.spark.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.core.splice.ColumnLookup;
import java.nio.IntBuffer;
import java.util.List;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.roaringbitmap.IntIterator;

/**
 * The rows that a lookup has found, for a scan that reads no other column, as that of a DELETE or a
 * purge by key does. Each has its value and its position, and nothing is read a second time.
 */
final class FoundBatches implements Batches {
  private final List<Object> sought;
  private final IntIterator rows;
  private final IntBuffer indexes;
  private final OnHeapColumnVector values;
  private final OnHeapColumnVector positions;
  private final ColumnarBatch batch;

  /** Takes the strings, longs or ints that were sought, and the column's type. */
  FoundBatches(ColumnLookup.Found found, List<Object> sought, DataType type) {
    this.sought = sought;
    this.rows = found.rows().getIntIterator();
    this.indexes = found.values().duplicate();
    int capacity = Math.min(ROWS, indexes.remaining());
    this.values = new OnHeapColumnVector(capacity, type);
    this.positions = new OnHeapColumnVector(capacity, DataTypes.LongType);
    this.batch = new ColumnarBatch(new ColumnVector[] {values, positions});
  }

  @Override
  public ColumnarBatch batch() {
    return batch;
  }

  @Override
  public boolean next() {
    values.reset();
    int count = 0;
    for (long bytes = 0; count < ROWS && bytes < BYTES && rows.hasNext(); count++) {
      positions.putLong(count, rows.next());
      Object value = sought.get(indexes.get());
      if (value instanceof String text) {
        values.putByteArray(count, text.getBytes(UTF_8));
        bytes += text.length();
      } else if (value instanceof Long number) {
        values.putLong(count, number);
      } else {
        values.putInt(count, (Integer) value);
      }
    }
    batch.setNumRows(count);
    return count > 0;
  }

  @Override
  public void close() {
    // The file is closed already.
  }
}
