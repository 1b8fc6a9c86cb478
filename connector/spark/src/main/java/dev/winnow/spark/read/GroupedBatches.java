package dev.winnow.spark.read;

import java.io.IOException;
import java.util.Arrays;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * Computes a {@link PartialAggregate} of each batch by its dictionaries' ids, so that Spark hashes
 * the strings of a group once for a batch. Where that cannot be done, each row is a group of its
 * own.
 */
final class GroupedBatches implements PartitionReader<ColumnarBatch> {
  /** The most combinations of ids that have a place in {@link #groupOfKey}. */
  private static final int MOST_KEYS = 1 << 16;

  private final PartitionReader<ColumnarBatch> rows;
  private final PartialAggregate aggregate;
  private final OnHeapColumnVector[] measures;

  /** For each row, its ids as the digits of one number. */
  private final int[] keyOfRow = new int[Batches.ROWS];

  private final int[] digits = new int[Batches.ROWS];

  /** A group's number plus one; all zero between batches. */
  private final int[] groupOfKey = new int[MOST_KEYS];

  private final int[] groupOfRow = new int[Batches.ROWS];
  private final int[] firstRowOfGroup = new int[Batches.ROWS];
  private final long[] sums = new long[Batches.ROWS];
  private final boolean[] hasValue = new boolean[Batches.ROWS];
  private int groups;

  GroupedBatches(PartitionReader<ColumnarBatch> rows, PartialAggregate aggregate) {
    this.rows = rows;
    this.aggregate = aggregate;
    this.measures = new OnHeapColumnVector[aggregate.measures().size()];
    Arrays.setAll(measures, any -> new OnHeapColumnVector(Batches.ROWS, DataTypes.LongType));
  }

  @Override
  public boolean next() throws IOException {
    if (!rows.next()) {
      return false;
    }
    ColumnarBatch batch = rows.get();
    if (!groupByIds(batch) || !addUp(batch)) {
      // This also leaves it to Spark what a sum that overflows is to give.
      groups = batch.numRows();
      Arrays.setAll(groupOfRow, row -> row);
      Arrays.setAll(firstRowOfGroup, group -> group);
      addUp(batch);
    }
    return true;
  }

  /** Returns false if a key has no dictionary, or if there are too many combinations. */
  private boolean groupByIds(ColumnarBatch batch) {
    int count = batch.numRows();
    Arrays.fill(keyOfRow, 0);
    long combinations = 1;
    for (int key = 0; key < aggregate.keys(); key++) {
      int base = readDigits(batch.column(key), count);
      combinations *= base;
      if (base == 0 || combinations > MOST_KEYS) {
        return false;
      }
      for (int row = 0; row < count; row++) {
        keyOfRow[row] = keyOfRow[row] * base + digits[row];
      }
    }
    groups = 0;
    for (int row = 0; row < count; row++) {
      if (groupOfKey[keyOfRow[row]] == 0) {
        firstRowOfGroup[groups] = row;
        groupOfKey[keyOfRow[row]] = ++groups;
      }
      groupOfRow[row] = groupOfKey[keyOfRow[row]] - 1;
    }
    for (int group = 0; group < groups; group++) {
      groupOfKey[keyOfRow[firstRowOfGroup[group]]] = 0;
    }
    return true;
  }

  /**
   * Takes each id plus one, and 0 for a null. Returns a number above them all, or 0 if there are no
   * ids.
   */
  private int readDigits(ColumnVector column, int count) {
    SelectedVector visible = column instanceof SelectedVector some ? some : null;
    if (!((visible == null ? column : visible.source()) instanceof WritableColumnVector values)
        || !values.hasDictionary()) {
      return 0;
    }
    WritableColumnVector ids = values.getDictionaryIds();
    int greatest = 0;
    for (int row = 0; row < count; row++) {
      int stored = visible == null ? row : visible.sourceRow(row);
      digits[row] = values.isNullAt(stored) ? 0 : ids.getDictId(stored) + 1;
      greatest = Math.max(greatest, digits[row]);
    }
    return greatest + 1;
  }

  /** Returns false if a sum overflows. */
  private boolean addUp(ColumnarBatch batch) {
    for (int measure = 0; measure < measures.length; measure++) {
      Arrays.fill(sums, 0, groups, 0);
      int ordinal = aggregate.measures().get(measure);
      Arrays.fill(hasValue, 0, groups, ordinal == PartialAggregate.COUNT);
      if (ordinal == PartialAggregate.COUNT) {
        for (int row = 0; row < batch.numRows(); row++) {
          sums[groupOfRow[row]]++;
        }
      } else if (!sum(
          batch.column(ordinal), aggregate.input().apply(ordinal).dataType(), batch.numRows())) {
        return false;
      }
      measures[measure].reset();
      measures[measure].putLongs(0, groups, sums, 0);
      for (int group = 0; group < groups; group++) {
        if (!hasValue[group]) {
          measures[measure].putNull(group);
        }
      }
    }
    return true;
  }

  private boolean sum(ColumnVector values, DataType type, int count) {
    boolean isLong = type.equals(DataTypes.LongType);
    try {
      for (int row = 0; row < count; row++) {
        if (!values.isNullAt(row)) {
          int group = groupOfRow[row];
          sums[group] =
              Math.addExact(sums[group], isLong ? values.getLong(row) : values.getInt(row));
          hasValue[group] = true;
        }
      }
      return true;
    } catch (ArithmeticException overflow) {
      return false;
    }
  }

  @Override
  public ColumnarBatch get() {
    ColumnVector[] columns = new ColumnVector[aggregate.keys() + measures.length];
    Arrays.setAll(
        columns,
        i ->
            i < aggregate.keys()
                ? new SelectedVector(rows.get().column(i), firstRowOfGroup)
                : measures[i - aggregate.keys()]);
    return new ColumnarBatch(columns, groups);
  }

  @Override
  public void close() throws IOException {
    rows.close();
  }
}
