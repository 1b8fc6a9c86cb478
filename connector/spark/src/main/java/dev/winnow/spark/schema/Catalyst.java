package dev.winnow.spark.schema;

import static org.apache.spark.sql.functions.lit;

import dev.winnow.spark.version.SparkInternals;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Between;
import org.apache.spark.sql.catalyst.expressions.BindReferences;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedLambdaVariable;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.ObjectType;
import org.apache.spark.sql.types.StructType;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Spark's expression trees, from Java. Users' text enters them as names and values, never as SQL.
 */
public final class Catalyst {
  private Catalyst() {}

  /** A column, or a field inside one, whatever characters its names hold. */
  public static Column column(String... path) {
    return column(new UnresolvedAttribute(seq(List.of(path))));
  }

  public static Column column(Expression expression) {
    return ExpressionUtils.column(expression);
  }

  /** A balanced tree, because Spark recurses into a chain of thousands. */
  public static Column anyOf(List<Column> conditions) {
    return conditions.isEmpty() ? lit(false) : balanced(conditions, Column::or);
  }

  public static Column allOf(List<Column> conditions) {
    return conditions.isEmpty() ? lit(true) : balanced(conditions, Column::and);
  }

  private static Column balanced(List<Column> parts, BinaryOperator<Column> join) {
    int half = parts.size() / 2;
    return half == 0
        ? parts.get(0)
        : join.apply(
            balanced(parts.subList(0, half), join),
            balanced(parts.subList(half, parts.size()), join));
  }

  /** A condition as Spark's analyser leaves it, with the columns that it refers to. */
  public static Filter analyse(SparkSession spark, StructType schema, Column condition) {
    return (Filter)
        spark.createDataFrame(List.<Row>of(), schema).filter(condition).queryExecution().analyzed();
  }

  /** A condition that a task can evaluate on rows of a schema. */
  public static Expression bind(SparkSession spark, StructType schema, Column condition) {
    Filter analysed = analyse(spark, schema, condition);
    return bind(analysed.condition(), analysed.child());
  }

  private static Expression bind(Expression expression, LogicalPlan input) {
    return BindReferences.bindReference(
        expression,
        org.apache.spark.sql.catalyst.expressions.package$.MODULE$.AttributeSeq(input.output()),
        false);
  }

  /**
   * What makes a table's columns from rows of another schema, by name and with the checks of an
   * INSERT.
   */
  public static List<Expression> projection(
      SparkSession spark, String table, StructType from, StructType to) {
    LogicalPlan input = spark.createDataFrame(List.<Row>of(), from).queryExecution().analyzed();
    var expected =
        seq(
            list(org.apache.spark.sql.catalyst.types.DataTypeUtils.toAttributes(to)).stream()
                .map(Attribute.class::cast)
                .toList());
    LogicalPlan resolved = SparkInternals.fitColumns(spark, table, expected, input);
    LogicalPlan analysed =
        org.apache.spark.sql.catalyst.optimizer.ReplaceExpressions.apply(
            frame(spark, resolved).queryExecution().analyzed());
    return analysed instanceof Project project
        ? list(project.projectList()).stream()
            .map(column -> bind((Expression) column, input))
            .toList()
        : List.of();
  }

  /**
   * Works out the parts of a condition that are the same for every row, so that they can prune by
   * time.
   */
  public static Expression fold(SparkSession spark, Expression expression) {
    if (expression instanceof Between between) {
      Expression value = fold(spark, between.input());
      return new org.apache.spark.sql.catalyst.expressions.And(
          new org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual(
              value, fold(spark, between.lower())),
          new org.apache.spark.sql.catalyst.expressions.LessThanOrEqual(
              value, fold(spark, between.upper())));
    }
    if (expression instanceof Cast cast && cast.child() instanceof Literal) {
      return new Literal(cast.eval(InternalRow.empty()), cast.dataType());
    }
    boolean isFixedTime =
        TimeColumn.accepts(expression.dataType())
            && nodes(expression)
                .allMatch(
                    node ->
                        node.deterministic()
                            && !(node instanceof Attribute
                                || node instanceof NamedLambdaVariable
                                || node instanceof SubqueryExpression));
    if (isFixedTime && !(expression instanceof Literal)) {
      InternalRow row =
          frame(spark, new OneRowRelation())
              .select(column(expression))
              .queryExecution()
              .executedPlan()
              .executeCollect()[0];
      return new Literal(row.get(0, expression.dataType()), expression.dataType());
    }
    boolean isLogic = expression instanceof org.apache.spark.sql.catalyst.expressions.Predicate;
    return isLogic && !SubqueryExpression.hasSubquery(expression)
        ? expression.mapChildren(child -> fold(spark, child))
        : expression;
  }

  public static Dataset<Row> frame(SparkSession spark, LogicalPlan plan) {
    return org.apache.spark.sql.classic.Dataset.ofRows(
        (org.apache.spark.sql.classic.SparkSession) spark, plan);
  }

  /** A subquery as a query of its own, unless it refers to the rows outside it. */
  public static Optional<Dataset<Row>> standalone(SparkSession spark, LogicalPlan plan) {
    try {
      return Optional.of(frame(spark, plan));
    } catch (Exception e) {
      // Spark's checked exceptions come through Scala undeclared.
      if (e instanceof AnalysisException) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** An expression and all below it. */
  public static Stream<Expression> nodes(Expression root) {
    List<Expression> nodes = new ArrayList<>();
    root.foreach(
        node -> {
          nodes.add(node);
          return scala.runtime.BoxedUnit.UNIT;
        });
    return nodes.stream();
  }

  /** The same, and every expression in the plans of its subqueries. */
  public static Stream<Expression> nodesWithSubqueries(Expression root) {
    return nodes(root)
        .flatMap(
            node ->
                Stream.concat(
                    Stream.of(node),
                    node instanceof SubqueryExpression subquery
                        ? nodes(subquery.plan())
                        : Stream.empty()));
  }

  /** Every expression in a plan. */
  public static Stream<Expression> nodes(LogicalPlan plan) {
    return Stream.concat(
        list(plan.expressions()).stream().flatMap(Catalyst::nodesWithSubqueries),
        list(plan.children()).stream().flatMap(Catalyst::nodes));
  }

  /** A plan and all below it, those of its subqueries included. */
  public static Stream<LogicalPlan> plans(LogicalPlan root) {
    return Stream.concat(
        Stream.of(root),
        Stream.concat(
                list(root.children()).stream(),
                list(root.expressions()).stream()
                    .flatMap(Catalyst::nodes)
                    .flatMap(
                        node ->
                            node instanceof SubqueryExpression subquery
                                ? Stream.of(subquery.plan())
                                : Stream.empty()))
            .flatMap(Catalyst::plans));
  }

  /** Replaces the outermost nodes for which a function has a result. */
  public static Expression replace(
      Expression root, Function<Expression, Optional<Expression>> replacement) {
    return replacement
        .apply(root)
        .orElseGet(() -> root.mapChildren(child -> replace(child, replacement)));
  }

  /**
   * A call of a public object's method, which is null if its argument is. A plan shows only the
   * object's {@code toString}, so the object can hold what no log may.
   */
  public static Column call(Serializable target, String method, DataType result, Column argument) {
    return column(
        SparkInternals.invoke(
            new Literal(target, new ObjectType(target.getClass())),
            method,
            result,
            ExpressionUtils.expression(argument)));
  }

  public static <T> scala.collection.immutable.Seq<T> seq(List<T> list) {
    return CollectionConverters.asScala(list).toSeq();
  }

  public static <T> List<T> list(scala.collection.Seq<T> seq) {
    return CollectionConverters.asJava(seq);
  }
}
