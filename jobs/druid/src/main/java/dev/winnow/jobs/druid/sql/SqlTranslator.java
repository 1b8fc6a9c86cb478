package dev.winnow.jobs.druid.sql;

import static org.apache.spark.sql.catalyst.util.QuotingUtils.quoteIdentifier;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.json.JsonSpec;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.TableState;
import dev.winnow.jobs.Predicates;
import dev.winnow.jobs.StrictSession;
import dev.winnow.jobs.druid.ExternTable;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.read.RowIdColumn;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.MetadataChanges;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.version.SparkInternals;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.CurrentUser;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.MetadataBuilder;

/**
 * Translates one Druid SQL statement to Spark SQL, in a session of its own. Names and strings are
 * unquoted and quoted again by Spark's rules, so none can change the statement's structure.
 */
final class SqlTranslator {
  private static final Set<String> TIME_TRAVEL =
      Set.of("VERSION", "TIMESTAMP", "FOR", "SYSTEM_VERSION", "SYSTEM_TIME");

  /** A metadata key that marks {@code __time} as an alias of the target's time column. */
  static final String ALIAS = "winnow.alias";

  private final Warehouse warehouse;
  private final StoredTable target;
  private final TableState targetState;
  private final SparkSession session;
  private final long now;
  private final Map<String, String> views = new HashMap<>();

  SqlTranslator(Warehouse warehouse, StoredTable target, TableState targetState) {
    this.warehouse = warehouse;
    this.target = target;
    this.targetState = targetState;
    this.now = target.now();
    // Druid's zone is UTC unless a query says otherwise; Spark's would be the machine's.
    String key = SQLConf.SESSION_LOCAL_TIMEZONE().key();
    String zone =
        warehouse.spark().sessionState().conf().contains(key)
            ? warehouse.spark().conf().get(key)
            : "UTC";
    this.session = StrictSession.inUtc(warehouse.spark());
    session.conf().set(key, zone);
    session.conf().set(SQLConf.VARIABLE_SUBSTITUTE_ENABLED().key(), false);
    session.conf().set(SQLConf.ESCAPED_STRING_LITERALS().key(), false);
    SqlFunctions.register(session, zone);
  }

  SparkSession session() {
    return session;
  }

  /** Resolves a name to a table of the warehouse. Empty if it is not a table name there. */
  static Optional<StoredTable> table(Warehouse warehouse, List<String> name) {
    SparkSession spark = warehouse.spark();
    boolean namesCatalog = name.size() > 1 && SparkInternals.isCatalog(spark, name.get(0));
    if (!(namesCatalog ? name.get(0) : SparkInternals.currentCatalog(spark).name())
        .equalsIgnoreCase(warehouse.catalog().name())) {
      return Optional.empty();
    }
    List<String> parts = new ArrayList<>(name.subList(namesCatalog ? 1 : 0, name.size()));
    if (parts.size() == 1 && !namesCatalog) {
      parts.addAll(0, SparkInternals.currentNamespace(spark));
    }
    String quoted =
        parts.stream().map(QuotingUtils::quoteIdentifier).collect(Collectors.joining("."));
    return warehouse.canName(quoted) ? Optional.of(warehouse.table(quoted)) : Optional.empty();
  }

  Dataset<Row> query(List<Token> tokens) {
    Dataset<Row> rows = IntegerDivision.query(session, translate(tokens));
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

  /** Whether any SQL translated so far reads the target table. */
  boolean readsTarget() {
    return views.containsKey(target.name());
  }

  Column expression(List<Token> tokens) {
    return Catalyst.column(Predicates.syntax(session, translate(tokens)));
  }

  private String translate(List<Token> tokens) {
    StringJoiner sql = new StringJoiner(" ");
    for (int at = 0; at < tokens.size(); ) {
      at = translate(tokens, at, sql);
    }
    return sql.toString();
  }

  /** Translates the construct that starts at a token, and returns the index after it. */
  private int translate(List<Token> tokens, int at, StringJoiner sql) {
    Token token = tokens.get(at);
    boolean isCall = is(tokens, at + 1, "(");
    boolean isField = is(tokens, at - 1, ".");
    if ((token.is("FLOOR") || token.is("CEIL")) && isCall) {
      int end = closing(tokens, at + 1);
      if (is(tokens, end - 2, "TO")) {
        String function = token.is("FLOOR") ? "TIME_FLOOR(" : "TIME_CEIL(";
        String time = translate(tokens.subList(at + 2, end - 2));
        sql.add(function + time + ", " + string(tokens.get(end - 1).text()) + ")");
        return end + 1;
      }
    }
    if (!isField
        && (token.is("CURRENT_TIMESTAMP")
            || token.is("CURRENT_DATE")
            || (token.is("NOW") && isCall))) {
      String time = "timestamp_millis(" + now + ")";
      sql.add(token.is("CURRENT_DATE") ? "date_trunc('DAY', " + time + ")" : time);
      return isCall ? closing(tokens, at + 1) + 1 : at + 1;
    }
    if (token.is("CAST") && isCall && is(tokens, at - 1, "WHEN")) {
      // Druid's console tests whether a time is a number by casting it.
      sql.add("TRY_CAST");
      return at + 1;
    }
    if (token.is("TABLE") && isCall && is(tokens, at + 2, "EXTERN")) {
      return external(tokens, at, sql);
    }
    if ((is(tokens, at - 1, "FROM") || is(tokens, at - 1, "JOIN")) && token.isName() && !isCall) {
      List<String> name = Token.name(tokens, at);
      int end = at + 2 * name.size() - 1;
      boolean travels =
          end < tokens.size()
              && TIME_TRAVEL.contains(tokens.get(end).text().toUpperCase(Locale.ROOT));
      Optional<String> view = travels ? Optional.empty() : view(name);
      if (view.isPresent()) {
        sql.add(quoteIdentifier(view.get()));
        return end;
      }
    }
    if (token.isString()) {
      sql.add(string(token.value()));
    } else if (token.isQuotedName()) {
      sql.add(quoteIdentifier(token.value()));
    } else {
      sql.add(token.is("VARCHAR") && !isCall ? "STRING" : token.text());
    }
    return at + 1;
  }

  private static boolean is(List<Token> tokens, int at, String word) {
    return at >= 0 && at < tokens.size() && tokens.get(at).is(word);
  }

  private static int closing(List<Token> tokens, int opening) {
    for (int at = opening + 1; at < tokens.size(); at++) {
      if (tokens.get(at).is(")") && tokens.get(at).depth() == tokens.get(opening).depth()) {
        return at;
      }
    }
    throw DruidStatement.malformed("a bracket is never closed");
  }

  /** A backslash is an ordinary character in Druid's strings. */
  private static String string(String value) {
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'";
  }

  /**
   * A view of a Winnow table in which {@code __time} is its time column. The target is read from
   * the very state that the overwrite is checked against.
   */
  private Optional<String> view(List<String> name) {
    if (warehouse.spark().sessionState().catalog().isTempView(Catalyst.seq(name))) {
      return Optional.empty();
    }
    StoredTable table = table(warehouse, name).orElse(null);
    if (table == null) {
      return Optional.empty();
    }
    TableState state = table.name().equals(target.name()) ? targetState : table.state();
    if (state.definition().isEmpty()) {
      return Optional.empty();
    }
    String alias = name.get(name.size() - 1);
    return Optional.of(
        views.computeIfAbsent(table.name(), key -> register(alias, rows(table, state.snapshot()))));
  }

  private Dataset<Row> rows(StoredTable table, Snapshot snapshot) {
    Columns columns = Columns.of(snapshot.definition());
    Dataset<Row> rows =
        table
            .in(session)
            .format()
            .read(snapshot.definition(), snapshot.segments())
            .drop(RowIdColumn.SEGMENT.name(), RowIdColumn.ROW.name());
    MetadataBuilder mark = new MetadataBuilder();
    if (table.name().equals(target.name())) {
      mark.putBoolean(ALIAS, true);
    }
    return rows.withColumn(MetadataChanges.DEFAULT_TIME_COLUMN, columns.time().column())
        .withMetadata(MetadataChanges.DEFAULT_TIME_COLUMN, mark.build());
  }

  private String register(String wanted, Dataset<Row> rows) {
    String name =
        session.sessionState().catalog().isTempView(Catalyst.seq(List.of(wanted)))
            ? wanted + "_" + UUID.randomUUID()
            : wanted;
    rows.createOrReplaceTempView(quoteIdentifier(name));
    return name;
  }

  /** {@code TABLE(EXTERN('source', 'format'[, 'columns'])) [EXTEND] [(name type, ...)]}. */
  private int external(List<Token> tokens, int at, StringJoiner sql) {
    List<Token> arguments =
        tokens.subList(at + 3, closing(tokens, at + 1)).stream().filter(Token::isString).toList();
    int end = closing(tokens, at + 1) + 1;
    Map<String, String> types = new LinkedHashMap<>();
    int open = is(tokens, end, "EXTEND") ? end + 1 : end;
    if (is(tokens, open, "(")) {
      end = closing(tokens, open) + 1;
      for (List<Token> column : Token.split(tokens.subList(open + 1, end - 1), ",")) {
        if (!column.isEmpty()) {
          types.put(column.get(0).value(), declaredType(column));
        }
      }
    } else if (arguments.size() == 3) {
      JsonSpec.parse("EXTERN's columns", arguments.get(2).value())
          .list()
          .forEach(column -> types.put(column.get("name").text(), column.get("type").text()));
    }
    if (arguments.size() < 2 || types.isEmpty()) {
      throw DruidStatement.malformed(
          "EXTERN needs an input source, an input format and the columns");
    }
    Dataset<Row> rows =
        ExternTable.read(
            session,
            warehouse.directory(),
            JsonSpec.parse("EXTERN's source", arguments.get(0).value()),
            JsonSpec.parse("EXTERN's format", arguments.get(1).value()),
            types);
    sql.add(quoteIdentifier(register(Columns.RESERVED_PREFIX + "extern", rows)));
    return end;
  }

  /** The type in {@code name TYPE('type')} or {@code name type}. */
  private static String declaredType(List<Token> column) {
    String words = column.stream().skip(1).map(Token::text).collect(Collectors.joining(" "));
    return column.stream().filter(Token::isString).map(Token::value).findFirst().orElse(words);
  }
}
