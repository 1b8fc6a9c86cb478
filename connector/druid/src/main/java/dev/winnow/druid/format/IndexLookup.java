package dev.winnow.druid.format;

import dev.winnow.spark.schema.Catalyst;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.ArrayContains;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DataTypes;
import scala.jdk.javaapi.CollectionConverters;

/** A filter that a bitmap index can narrow by: a column has one of some strings. */
record IndexLookup(String column, List<String> strings) implements Serializable {
  static Optional<IndexLookup> of(Expression filter) {
    List<Expression> operands = new ArrayList<>(Catalyst.list(filter.children()));
    if (filter instanceof EqualTo && operands.get(0) instanceof Literal) {
      Collections.reverse(operands);
    }
    if (filter instanceof InSet in
        && in.child() instanceof AttributeReference column
        && column.dataType().equals(DataTypes.StringType)) {
      return Optional.of(of(column, CollectionConverters.asJava(in.hset()).stream()));
    }
    if ((filter instanceof EqualTo || filter instanceof In || filter instanceof ArrayContains)
        && operands.get(0) instanceof AttributeReference column
        && operands.stream().skip(1).allMatch(IndexLookup::isString)) {
      return Optional.of(
          of(column, operands.stream().skip(1).map(operand -> ((Literal) operand).value())));
    }
    return Optional.empty();
  }

  private static boolean isString(Expression operand) {
    return operand instanceof Literal && operand.dataType().equals(DataTypes.StringType);
  }

  private static IndexLookup of(AttributeReference column, Stream<Object> values) {
    return new IndexLookup(
        column.name(), values.filter(Objects::nonNull).map(Object::toString).toList());
  }

  /** Without the strings, which may be the very ones to forget. */
  @Override
  public String toString() {
    return column;
  }
}
