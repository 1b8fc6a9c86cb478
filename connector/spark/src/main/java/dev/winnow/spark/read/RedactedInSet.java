package dev.winnow.spark.read;

import dev.winnow.spark.schema.Catalyst;
import java.io.Serializable;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.objects.Invoke;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import scala.jdk.javaapi.CollectionConverters;

/** An IN list whose values query plans do not print, and that Winnow's scans still push down. */
public final class RedactedInSet implements Serializable {
  private static final long serialVersionUID = 1;
  private final Set<Object> values;

  private RedactedInSet(Collection<Object> values) {
    this.values = new HashSet<>(values);
  }

  /** Whether a type is supported: {@code equals} on its internal values must be SQL's equality. */
  public static boolean takes(DataType type) {
    return List.of(DataTypes.StringType, DataTypes.LongType, DataTypes.IntegerType).contains(type);
  }

  /** {@code column IN (values)}, where the values are in Catalyst's internal form. */
  public static Column isIn(Column column, Collection<Object> values) {
    return Catalyst.call(new RedactedInSet(values), "contains", DataTypes.BooleanType, column);
  }

  /** Replaces each key set in a filter by Catalyst's {@link InSet}, for pushdown. */
  public static Expression revealed(Expression filter) {
    if (filter instanceof Invoke call
        && call.targetObject() instanceof Literal target
        && target.value() instanceof RedactedInSet keys) {
      return new InSet(
          call.arguments().apply(0), CollectionConverters.asScala(keys.values).toSet());
    }
    return filter.mapChildren(RedactedInSet::revealed);
  }

  /** For generated code to call. */
  public boolean contains(Object value) {
    return values.contains(value);
  }

  @Override
  public String toString() {
    return values.size() + " keys";
  }
}
