package dev.winnow.spark.read;

import dev.winnow.core.model.SegmentData;
import java.io.Serializable;
import java.util.List;
import java.util.function.ObjIntConsumer;
import java.util.function.Predicate;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;

/** Reads one file inside a task, with no query around it. */
public interface FileRows extends Serializable {
  /** A test of a row that reads one top-level column, and is false where that is null. */
  record ColumnTest(int ordinal, Predicate<InternalRow> test) {}

  /**
   * Gives stored rows, hidden or not, with their positions. A row is good only during its call.
   *
   * @param columns some of the table's top-level columns, whole
   * @param anyOf if there are any, a row that passes none of them may be left out
   */
  void forEach(
      SegmentData content,
      StructType columns,
      List<ColumnTest> anyOf,
      ObjIntConsumer<InternalRow> action);
}
