package dev.winnow.spark.read;

import static org.apache.spark.sql.functions.col;

import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/** The metadata columns that identify a row. They are valid only within one query. */
public record RowIdColumn(String name, DataType dataType) implements MetadataColumn {
  /** The index of the row's segment among those that the scan was given. */
  public static final RowIdColumn SEGMENT =
      new RowIdColumn(Columns.RESERVED_PREFIX + "segment", DataTypes.IntegerType);

  /** The row's position in its file. */
  public static final RowIdColumn ROW =
      new RowIdColumn(Columns.RESERVED_PREFIX + "row", DataTypes.LongType);

  public static MetadataColumn[] both() {
    return new MetadataColumn[] {SEGMENT, ROW};
  }

  public static boolean isOne(String name) {
    return name.equals(SEGMENT.name) || name.equals(ROW.name);
  }

  /** Whether an expression refers to either column. */
  public static boolean isUsedBy(Expression expression) {
    return Catalyst.nodes(expression)
        .anyMatch(node -> node instanceof AttributeReference column && isOne(column.name()));
  }

  public Column column() {
    return col(name);
  }

  @Override
  public boolean isNullable() {
    return false;
  }
}
