package dev.winnow.spark.schema;

import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.InvalidInputException;
import dev.winnow.spark.version.SparkInternals;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Between;
import org.apache.spark.sql.catalyst.expressions.BindReferences;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GreaterThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.LessThanOrEqual;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedLambdaVariable;
import org.apache.spark.sql.catalyst.expressions.Predicate;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.optimizer.ReplaceExpressions;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.types.DataTypeUtils;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.ObjectType;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;
import scala.runtime.BoxedUnit;

/** Catalyst's trees, from Java. Users' text enters them as names and values, never as SQL. */
public final class Catalyst {
  private Catalyst() {}

  /** A column, or a field inside one, whatever characters its names hold. */
  public static Column column(String... path) {
    return column(attribute(path));
  }

  public static Expression attribute(String... path) {
    return new UnresolvedAttribute(seq(List.of(path)));
  }

  /** Splits a dotted name, in which backticks quote a part. */
  public static List<String> nameParts(String name) {
    return list(UnresolvedAttribute.parseAttributeName(name));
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
    LogicalPlan analysed =
        spark.createDataFrame(List.<Row>of(), schema).filter(condition).queryExecution().analyzed();
    if (analysed instanceof Filter filter) {
      return filter;
    }
    // Spark puts steps of their own around a filter that calls a function defined in SQL.
    throw new InvalidInputException(
        "Cannot use the predicate",
        "it calls a function that is defined in SQL",
        "Write the function's body in its place");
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

  /** Expressions that fit rows to a table's columns, by name and with the checks of an INSERT. */
  public static List<Expression> projection(
      SparkSession spark, String table, StructType from, StructType to) {
    LogicalPlan input = spark.createDataFrame(List.<Row>of(), from).queryExecution().analyzed();
    Seq<Attribute> expected = seq(List.<Attribute>copyOf(list(DataTypeUtils.toAttributes(to))));
    LogicalPlan resolved = SparkInternals.fitColumns(spark, table, expected, input);
    LogicalPlan analysed =
        ReplaceExpressions.apply(frame(spark, resolved).queryExecution().analyzed());
    return analysed instanceof Project project
        ? list(project.projectList()).stream()
            .map(column -> bind((Expression) column, input))
            .toList()
        : List.of();
  }

  /** Folds the constants of a condition, so that it can prune by time. */
  public static Expression fold(SparkSession spark, Expression expression) {
    if (expression instanceof Between between) {
      Expression value = fold(spark, between.input());
      return new And(
          new GreaterThanOrEqual(value, fold(spark, between.lower())),
          new LessThanOrEqual(value, fold(spark, between.upper())));
    }
    if (expression instanceof Cast cast && cast.child() instanceof Literal) {
      return new Literal(cast.eval(InternalRow.empty()), cast.dataType());
    }
    boolean isFixedTime =
        TimeColumn.accepts(expression.dataType())
            && nodes(expression).allMatch(Catalyst::isConstant);
    if (isFixedTime && !(expression instanceof Literal)) {
      Dataset<Row> query = frame(spark, new OneRowRelation()).select(column(expression));
      InternalRow row = query.queryExecution().executedPlan().executeCollect()[0];
      return new Literal(row.get(0, expression.dataType()), expression.dataType());
    }
    boolean isLogic = expression instanceof Predicate;
    return isLogic && !SubqueryExpression.hasSubquery(expression)
        ? expression.mapChildren(child -> fold(spark, child))
        : expression;
  }

  private static boolean isConstant(Expression node) {
    return node.deterministic()
        && !(node instanceof Attribute
            || node instanceof NamedLambdaVariable
            || node instanceof SubqueryExpression);
  }

  public static Dataset<Row> frame(SparkSession spark, LogicalPlan plan) {
    return org.apache.spark.sql.classic.Dataset.ofRows(
        (org.apache.spark.sql.classic.SparkSession) spark, plan);
  }

  /** A query's rows as Spark holds them. */
  public static JavaRDD<InternalRow> rdd(Dataset<Row> rows) {
    return execute(rows.queryExecution(), QueryExecution::toRdd).toJavaRDD();
  }

  /**
   * Starts a query under its own session's settings. Outside a Dataset's actions, Spark takes some
   * from the thread's session, such as whether to skip damaged files.
   */
  public static <T> T execute(QueryExecution query, Function<QueryExecution, T> start) {
    return query.sparkSession().withActive(() -> start.apply(query));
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
          return BoxedUnit.UNIT;
        });
    return nodes.stream();
  }

  /** The same, and every expression in the plans of its subqueries. */
  public static Stream<Expression> nodesWithSubqueries(Expression root) {
    return nodes(root)
        .flatMap(node -> Stream.concat(Stream.of(node), planOf(node).flatMap(Catalyst::nodes)));
  }

  private static Stream<LogicalPlan> planOf(Expression node) {
    return node instanceof SubqueryExpression query ? Stream.of(query.plan()) : Stream.empty();
  }

  /** Every expression in a plan. */
  public static Stream<Expression> nodes(LogicalPlan plan) {
    return Stream.concat(
        list(plan.expressions()).stream().flatMap(Catalyst::nodesWithSubqueries),
        list(plan.children()).stream().flatMap(Catalyst::nodes));
  }

  /** A plan and all below it, those of its subqueries included. */
  public static Stream<LogicalPlan> plans(LogicalPlan root) {
    Stream<LogicalPlan> subqueries =
        list(root.expressions()).stream().flatMap(Catalyst::nodes).flatMap(Catalyst::planOf);
    Stream<LogicalPlan> below = Stream.concat(list(root.children()).stream(), subqueries);
    return Stream.concat(Stream.of(root), below.flatMap(Catalyst::plans));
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
    Literal object = new Literal(target, new ObjectType(target.getClass()));
    return column(
        SparkInternals.invoke(object, method, result, ExpressionUtils.expression(argument)));
  }

  public static <T> Seq<T> seq(List<T> list) {
    return CollectionConverters.asScala(list).toSeq();
  }

  public static <T> List<T> list(scala.collection.Seq<T> seq) {
    return CollectionConverters.asJava(seq);
  }
}
