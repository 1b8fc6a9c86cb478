package dev.winnow.spark.read;

import java.util.HashMap;
import java.util.Map;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.types.UTF8String;

/** A view of a column vector through a selection vector. */
final class SelectedVector extends ColumnVector {
  private final ColumnVector source;
  private final int[] rows;
  private final Map<Integer, ColumnVector> children = new HashMap<>();

  /** The array is shared with the reader, which fills it for each batch. */
  SelectedVector(ColumnVector source, int[] rows) {
    super(source.dataType());
    this.source = source;
    this.rows = rows;
  }

  ColumnVector source() {
    return source;
  }

  int sourceRow(int row) {
    return rows[row];
  }

  @Override
  public void close() {
    // The reader owns the source.
  }

  @Override
  public boolean hasNull() {
    return source.hasNull();
  }

  /** An upper bound, which is all that Spark uses it for. */
  @Override
  public int numNulls() {
    return source.numNulls();
  }

  @Override
  public boolean isNullAt(int row) {
    return source.isNullAt(rows[row]);
  }

  @Override
  public boolean getBoolean(int row) {
    return source.getBoolean(rows[row]);
  }

  @Override
  public byte getByte(int row) {
    return source.getByte(rows[row]);
  }

  @Override
  public short getShort(int row) {
    return source.getShort(rows[row]);
  }

  @Override
  public int getInt(int row) {
    return source.getInt(rows[row]);
  }

  @Override
  public long getLong(int row) {
    return source.getLong(rows[row]);
  }

  @Override
  public float getFloat(int row) {
    return source.getFloat(rows[row]);
  }

  @Override
  public double getDouble(int row) {
    return source.getDouble(rows[row]);
  }

  @Override
  public ColumnarArray getArray(int row) {
    return source.getArray(rows[row]);
  }

  @Override
  public ColumnarMap getMap(int row) {
    return source.getMap(rows[row]);
  }

  @Override
  public Decimal getDecimal(int row, int precision, int scale) {
    return source.getDecimal(rows[row], precision, scale);
  }

  @Override
  public UTF8String getUTF8String(int row) {
    return source.getUTF8String(rows[row]);
  }

  @Override
  public byte[] getBinary(int row) {
    return source.getBinary(rows[row]);
  }

  @Override
  public ColumnVector getChild(int ordinal) {
    return children.computeIfAbsent(
        ordinal, index -> new SelectedVector(source.getChild(index), rows));
  }
}
