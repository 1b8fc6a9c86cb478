package dev.winnow.druid.segment;

import org.jspecify.annotations.Nullable;

/**
 * One column's values by row, fastest in ascending order. A value is a String, Long, Float or
 * Double; a List for a multi-value row; an Object[] for an array; a Map or List for JSON; or a
 * sketch's bytes.
 */
@FunctionalInterface
public interface ColumnValues {
  ColumnValues NULLS = row -> null;

  @Nullable Object get(int row);
}
