package dev.winnow.jobs.druid.sql;

import dev.winnow.spark.schema.Catalyst;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedFunction$;
import org.apache.spark.sql.catalyst.expressions.Divide;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IntegralDivide;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedWith;
import org.apache.spark.sql.types.IntegralType;
import scala.PartialFunction;
import scala.Tuple3;

/**
 * In Druid, one whole number divided by another is a whole number. Types are not known when a query
 * is parsed, so each division becomes a call that is resolved once they are.
 */
final class IntegerDivision {
  static final String FUNCTION = "winnow_divide";

  private IntegerDivision() {}

  static Expression of(Expression left, Expression right) {
    return (left.dataType() instanceof IntegralType && right.dataType() instanceof IntegralType)
        ? new IntegralDivide(left, right)
        : new Divide(left, right);
  }

  static Dataset<Row> query(SparkSession session, String sql) {
    return Catalyst.frame(session, session.withActive(() -> rewrite(parse(session, sql))));
  }

  private static LogicalPlan parse(SparkSession session, String sql) {
    try {
      return session.sessionState().sqlParser().parseQuery(sql);
    } catch (ParseException e) {
      throw DruidStatement.malformed(e.getSimpleMessage());
    }
  }

  private static LogicalPlan rewrite(LogicalPlan plan) {
    return plan.transformUpWithSubqueries(
        PartialFunction.fromFunction(IntegerDivision::rewriteNode));
  }

  private static LogicalPlan rewriteNode(LogicalPlan node) {
    if (!(node instanceof UnresolvedWith with)) {
      return (LogicalPlan)
          node.transformExpressionsUp(PartialFunction.fromFunction(IntegerDivision::call));
    }
    // The queries of a WITH are not among its children.
    var queries =
        Catalyst.list(with.cteRelations()).stream()
            .map(named -> new Tuple3<>(named._1(), (SubqueryAlias) rewrite(named._2()), named._3()))
            .toList();
    return new UnresolvedWith(with.child(), Catalyst.seq(queries), with.allowRecursion());
  }

  private static Expression call(Expression expression) {
    return expression instanceof Divide divide
        ? UnresolvedFunction$.MODULE$.apply(
            FUNCTION, Catalyst.seq(List.of(divide.left(), divide.right())), false)
        : expression;
  }
}
