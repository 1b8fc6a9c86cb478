package dev.winnow.druid.segment;

import org.apache.druid.query.monomorphicprocessing.RuntimeShapeInspector;
import org.apache.druid.segment.ColumnValueSelector;
import org.jspecify.annotations.Nullable;

/** A selector over one settable value, to feed Druid's column serialisers. */
final class SingleValueSelector implements ColumnValueSelector<Object> {
  private @Nullable Object value;

  SingleValueSelector holding(@Nullable Object newValue) {
    value = newValue;
    return this;
  }

  private Number number() {
    return value instanceof Number number ? number : 0;
  }

  @Override
  public @Nullable Object getObject() {
    return value;
  }

  @Override
  public Class<Object> classOfObject() {
    return Object.class;
  }

  @Override
  public boolean isNull() {
    return value == null;
  }

  @Override
  public long getLong() {
    return number().longValue();
  }

  @Override
  public float getFloat() {
    return number().floatValue();
  }

  @Override
  public double getDouble() {
    return number().doubleValue();
  }

  @Override
  public void inspectRuntimeShape(RuntimeShapeInspector inspector) {
    // Only Druid's queries specialise on a selector's shape.
  }
}
