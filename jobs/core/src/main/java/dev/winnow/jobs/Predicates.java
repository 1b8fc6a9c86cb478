package dev.winnow.jobs;

import dev.winnow.core.InvalidInputException;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.CurrentUser;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ListQuery;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.OuterReference;
import org.apache.spark.sql.catalyst.expressions.Predicate;
import org.apache.spark.sql.catalyst.expressions.ScalarSubquery;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.unsafe.types.UTF8String;

/** Reads a job's predicate, which is Spark SQL but for one rule: a bare name is always a column. */
public final class Predicates {
  /** The functions that Spark calls when a column of their name is missing. */
  private static final Set<String> BARE_FUNCTIONS =
      Set.of(
          "user",
          "current_user",
          "session_user",
          "current_date",
          "current_time",
          "current_timestamp");

  private static final int MOST_CHARACTERS = 1_000_000;

  private Predicates() {}

  /** Reads a predicate and checks it against a table's columns. */
  public static Column parse(SparkSession spark, String text, Columns columns) {
    Expression parsed = syntax(spark, text);
    for (String name : columnsIn(parsed)) {
      if (columns.find(name).isEmpty()
          && BARE_FUNCTIONS.contains(name.toLowerCase(Locale.ROOT))
          && !name.equalsIgnoreCase("user")) {
        throw new InvalidInputException(
            "Unknown column '" + name + "'",
            "a bare name in a predicate is always a column",
            "Write " + name + "() for the function");
      }
      columns.require(name);
    }
    Catalyst.nodes(parsed).forEach(node -> refuseQuotedColumn(node, columns));
    Column condition = Catalyst.column(parsed);
    Expression analysed = Catalyst.analyse(spark, columns.schema(), condition).condition();
    List<Expression> nodes = Catalyst.nodesWithSubqueries(analysed).toList();
    if (!nodes.stream().allMatch(Expression::deterministic)) {
      throw new InvalidInputException(
          "Cannot use the predicate",
          "it is not deterministic, so a retried task would choose other rows",
          "Leave out functions such as rand() and uuid()");
    }
    if (nodes.stream().anyMatch(CurrentUser.class::isInstance)
        && !text.matches("(?is).*user\\s*\\(.*")) {
      throw new InvalidInputException(
          "Unknown column 'user' in a subquery",
          "Spark would read it as current_user()",
          "Check the subquery's columns");
    }
    nodes.forEach(Predicates::refuseOuterAlone);
    return condition;
  }

  /**
   * Spark takes a name that a subquery's table lacks for the outer table's. Then {@code u IN
   * (SELECT u FROM asked)} is true of every row.
   */
  private static void refuseOuterAlone(Expression node) {
    boolean comparesRowWithItself =
        node instanceof BinaryComparison comparison
            ? comparison.left().semanticEquals(comparison.right()) && readsOuter(comparison)
            : (node instanceof ListQuery || node instanceof ScalarSubquery)
                && Catalyst.plans(((SubqueryExpression) node).plan())
                    .anyMatch(Predicates::selectsOuterAlone);
    if (comparesRowWithItself) {
      throw new InvalidInputException(
          "Cannot use the predicate",
          "a subquery names a column that its own table lacks, so it compares each row with itself",
          "Check the names of the subquery's columns");
    }
  }

  private static boolean selectsOuterAlone(LogicalPlan plan) {
    return plan instanceof Project select
        && !(select.child() instanceof OneRowRelation)
        && Catalyst.list(select.expressions()).stream()
            .anyMatch(column -> column.references().isEmpty() && readsOuter(column));
  }

  private static boolean readsOuter(Expression expression) {
    return Catalyst.nodes(expression).anyMatch(OuterReference.class::isInstance);
  }

  public static Expression syntax(SparkSession spark, String text) {
    if (text.isBlank() || text.length() > MOST_CHARACTERS) {
      throw new InvalidInputException(
          "Cannot use the predicate",
          text.isBlank() ? "it is empty" : "it is longer than " + MOST_CHARACTERS + " characters",
          "Write a condition, with a subquery for a long list of values");
    }
    // With reserved keywords enforced, the parser itself turns a bare "user" into the function.
    SQLConf settings = spark.sessionState().conf().clone();
    settings.setConfString(SQLConf.ENFORCE_RESERVED_KEYWORDS().key(), "false");
    return SQLConf.withExistingConf(settings, () -> parseExpression(spark, text));
  }

  private static Expression parseExpression(SparkSession spark, String text) {
    try {
      return spark.sessionState().sqlParser().parseExpression(text);
    } catch (ParseException e) {
      throw new InvalidInputException(
          "Cannot read the predicate",
          e.getSimpleMessage().replaceAll("\\.? SQLSTATE.*", ""),
          "Write it as a Spark SQL condition");
    }
  }

  /** The top-level columns that a predicate names outside its subqueries. */
  public static List<String> columnsIn(Expression parsed) {
    return Catalyst.nodes(parsed)
        .filter(UnresolvedAttribute.class::isInstance)
        .map(node -> ((UnresolvedAttribute) node).nameParts().apply(0))
        .distinct()
        .toList();
  }

  /** "user" is a column in Druid's SQL. In Spark's it is a string, so all rows or none match. */
  private static void refuseQuotedColumn(Expression node, Columns columns) {
    List<Expression> operands = Catalyst.list(node.children());
    boolean isTest = node instanceof Predicate;
    if (isTest && !operands.isEmpty() && operands.stream().allMatch(Literal.class::isInstance)) {
      for (Expression operand : operands) {
        if (((Literal) operand).value() instanceof UTF8String text
            && columns.find(text.toString()).isPresent()) {
          throw new InvalidInputException(
              "Cannot use the predicate",
              "the column %s is in quotes, which makes it a string that is the same for every row"
                  .formatted(text),
              "Write it bare or in backticks");
        }
      }
    }
  }
}
