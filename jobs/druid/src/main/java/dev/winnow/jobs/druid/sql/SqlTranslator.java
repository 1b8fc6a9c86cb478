package dev.winnow.jobs.druid.sql;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.WinnowException;
import dev.winnow.core.model.TableState;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.execution.SparkErrors;
import dev.winnow.spark.read.StrictSession;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.table.StoredTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedHaving;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.expressions.CurrentUser;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.WindowSpecDefinition;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LateralJoin;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedWith;
import org.apache.spark.sql.catalyst.plans.logical.WithWindowDefinition;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.internal.SQLConf;
import scala.PartialFunction;
import scala.Tuple3;
import scala.jdk.javaapi.CollectionConverters;

/** Plans the parts of one Druid SQL statement, in a session of its own. */
final class SqlTranslator {
  private final SparkSession session;
  private final QueryContext context;
  private final Relations relations;
  private final SqlSyntax syntax;

  SqlTranslator(
      Warehouse warehouse,
      StoredTable target,
      TableState targetState,
      Map<String, String> settings) {
    // Druid's zone is UTC unless a query says otherwise; Spark's would be the machine's.
    String key = SQLConf.SESSION_LOCAL_TIMEZONE().key();
    String zone =
        warehouse.spark().sessionState().conf().contains(key)
            ? warehouse.spark().conf().get(key)
            : "UTC";
    this.context = QueryContext.of(settings, DateTimeUtils.getZoneId(zone), target.now());
    this.session = StrictSession.inUtc(warehouse.spark());
    session.conf().set(key, context.zone().getId());
    session.conf().set(SQLConf.VARIABLE_SUBSTITUTE_ENABLED().key(), false);
    session.conf().set(SQLConf.ESCAPED_STRING_LITERALS().key(), false);
    // Or the parser would work out VALUES by Spark's rules.
    session.conf().set("spark.sql.parser.eagerEvalOfUnresolvedInlineTable", false);
    // Each level of an expression can take the analyser a round or two.
    session.conf().set(SQLConf.ANALYZER_MAX_ITERATIONS().key(), 2000);
    new SqlFunctions(new SqlValues(context.zone())).register(session);
    this.relations = new Relations(warehouse, session, target, targetState);
    this.syntax = new SqlSyntax(context, relations::extern);
  }

  SparkSession session() {
    return session;
  }

  QueryContext context() {
    return context;
  }

  /** Whether any SQL translated so far reads the target table. */
  boolean readsTarget() {
    return relations.readsTarget();
  }

  Dataset<Row> query(List<Token> tokens) {
    String sql = syntax.translate(tokens);
    Dataset<Row> rows =
        Catalyst.frame(
            session, parsed(() -> rewrite(session.sessionState().sqlParser().parseQuery(sql))));
    boolean callsCurrentUser = tokens.stream().anyMatch(token -> token.is("CURRENT_USER"));
    if (!callsCurrentUser
        && Catalyst.nodes(rows.queryExecution().analyzed())
            .anyMatch(CurrentUser.class::isInstance)) {
      throw new InvalidInputException(
          "Unknown column 'user'",
          "Spark would read it as current_user()",
          "Check the columns of the query's tables");
    }
    return rows;
  }

  Column expression(List<Token> tokens) {
    String sql = syntax.translate(tokens);
    return Catalyst.column(
        parsed(() -> deferred(session.sessionState().sqlParser().parseExpression(sql))));
  }

  private static Expression deferred(Expression expression) {
    return expression
        .transformUp(PartialFunction.fromFunction(Operators::withFilterClause))
        .transformUp(PartialFunction.fromFunction(Operators::deferred));
  }

  /** Gives Spark's objections to a query without its plan, and without the calls made here. */
  static <T> T analysed(Supplier<T> step) {
    try {
      return step.get();
    } catch (Exception e) {
      // Spark's checked exceptions come through Scala undeclared. A caller can say more of a table.
      if (e instanceof AnalysisException analysis
          && !"TABLE_OR_VIEW_NOT_FOUND".equals(analysis.getCondition())
          && WinnowException.findIn(e).isEmpty()) {
        String cause =
            SparkErrors.message(e)
                .replaceAll("^\\[[\\w.]+] |\\.$", "")
                .replaceAll("\"[^\"]*(invoke|" + SqlFunctions.FUNCTION + ")\\([^\"]*\"", "a call");
        throw new InvalidInputException("Cannot run the statement", cause, "Mend it");
      }
      throw e;
    }
  }

  private interface Parsing<T> {
    T get() throws ParseException;
  }

  /** Spark's own message would quote the translation, and not what was written. */
  private <T> T parsed(Parsing<T> parsing) {
    return session.withActive(
        () -> {
          try {
            return parsing.get();
          } catch (ParseException e) {
            Map<String, String> parts = e.getMessageParameters();
            String cause =
                "PARSE_SYNTAX_ERROR".equals(e.getCondition())
                    ? "there is a syntax error at "
                        + parts
                            .getOrDefault("error", "")
                            .replace('`', '"')
                            .replace(SqlFunctions.FUNCTION, "a function")
                    : e.getSimpleMessage().replaceAll("(?s)^\\[[\\w.]+] |\\.? SQLSTATE.*", "");
            throw new InvalidInputException("Cannot read the query", cause, "Mend it");
          }
        });
  }

  private LogicalPlan rewrite(LogicalPlan plan) {
    return plan.transformUpWithSubqueries(PartialFunction.fromFunction(this::rewriteNode));
  }

  private LogicalPlan rewriteNode(LogicalPlan node) {
    if (node instanceof UnresolvedRelation table) {
      return relations.resolve(table);
    }
    if (node instanceof WithWindowDefinition named) {
      // Named windows are not among its expressions.
      Map<String, WindowSpecDefinition> windows =
          new HashMap<>(CollectionConverters.asJava(named.windowDefinitions()));
      windows.replaceAll((name, window) -> (WindowSpecDefinition) deferred(window));
      return new WithWindowDefinition(
          scala.collection.immutable.Map.from(CollectionConverters.asScala(windows)),
          named.child(),
          named.forPipeSQL());
    }
    if (!(node instanceof UnresolvedWith with)) {
      boolean filters =
          node instanceof Filter
              || node instanceof UnresolvedHaving
              || node instanceof Join
              || node instanceof LateralJoin;
      LogicalPlan step = filters ? (LogicalPlan) node.mapExpressions(Operators::asFilter) : node;
      return (LogicalPlan) step.mapExpressions(SqlTranslator::deferred);
    }
    // The queries of a WITH are not among its children.
    var queries =
        Catalyst.list(with.cteRelations()).stream()
            .map(named -> new Tuple3<>(named._1(), (SubqueryAlias) rewrite(named._2()), named._3()))
            .toList();
    return new UnresolvedWith(with.child(), Catalyst.seq(queries), with.allowRecursion());
  }
}
