package dev.winnow.spark.source;

import static org.apache.spark.sql.functions.lit;

import dev.winnow.spark.schema.Catalyst;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.expressions.V2ExpressionUtils;
import org.apache.spark.sql.connector.expressions.filter.Predicate;

/** The predicates that Spark hands to an overwrite or a delete, as a condition to query by. */
final class Conditions {
  private Conditions() {}

  static boolean canConvert(Predicate[] predicates) {
    return Stream.of(predicates)
        .allMatch(predicate -> V2ExpressionUtils.toCatalyst(predicate).isDefined());
  }

  static Column allOf(Predicate[] predicates) {
    return Stream.of(predicates)
        .map(predicate -> Catalyst.column(V2ExpressionUtils.toCatalyst(predicate).get()))
        .reduce(lit(true), Column::and);
  }
}
