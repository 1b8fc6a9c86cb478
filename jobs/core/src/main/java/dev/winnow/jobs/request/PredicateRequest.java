package dev.winnow.jobs.request;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.secret.KeyedHash;
import dev.winnow.core.secret.LetterCase;
import dev.winnow.jobs.Predicates;
import dev.winnow.spark.read.StrictSession;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.Declarations;
import dev.winnow.spark.table.StoredTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.ExpressionWithUnresolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.Star;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A request by predicate. Spark evaluates the predicate as it was written, as in a query. */
public final class PredicateRequest implements Request {
  private final SparkSession spark;
  private final String text;
  private final Expression parsed;
  private final Set<String> words;
  private final IdentityHashMap<Equality, Map<DataType, List<Key>>> constants =
      new IdentityHashMap<>();
  private final IdentityHashMap<Expression, Optional<Equality>> equalities =
      new IdentityHashMap<>();
  private final Set<StructType> checked = new HashSet<>();
  private @Nullable Expression fixed;

  public PredicateRequest(SparkSession spark, String text) {
    this.spark = spark;
    this.text = text;
    this.parsed = Predicates.syntax(spark, text);
    this.words = PredicateFields.wordsIn(parsed);
    if (Catalyst.nodes(parsed)
        .anyMatch(
            node -> node instanceof Star || node instanceof ExpressionWithUnresolvedIdentifier)) {
      throw new InvalidInputException(
          "Cannot use * or IDENTIFIER in the predicate",
          "the columns that it reads must be known, to find them in older files and behind hashes",
          "Name the columns");
    }
  }

  /**
   * The predicate with each subquery run once, unless it refers to the row. One on the table itself
   * would otherwise change its answer as the rows go.
   */
  private Expression fixed() {
    if (fixed == null) {
      fixed = Catalyst.replace(parsed, this::materialized);
    }
    return fixed;
  }

  private Optional<Expression> materialized(Expression node) {
    if (!(node instanceof SubqueryExpression subquery)) {
      return Optional.empty();
    }
    return Catalyst.standalone(spark, subquery.plan())
        .map(StrictSession::adopt)
        .map(rows -> subquery.withNewPlan(rows.localCheckpoint().queryExecution().analyzed()));
  }

  @Override
  public String identity() {
    return "where " + text.strip();
  }

  @Override
  public boolean uses(String name) {
    return words.contains(name);
  }

  @Override
  public void check(TableMetadata definition) {
    Columns columns = Columns.of(definition);
    if (!checked.contains(columns.annotated())) {
      Predicates.parse(spark, text, columns);
      // A subquery that fails is the request's fault, and no reason to pass over a table.
      fixed();
      checked.add(columns.annotated());
    }
  }

  /**
   * Only a subquery that refers to the row is still run anew for each search. None can hide in a
   * function, since {@link Catalyst#analyse} refuses those that are defined in SQL.
   */
  @Override
  public void requireStable(StoredTable table, TableMetadata definition) {
    if (Catalyst.nodes(fixed()).noneMatch(SubqueryExpression.class::isInstance)) {
      return;
    }
    Expression analysed =
        Catalyst.analyse(spark, Columns.of(definition).schema(), Catalyst.column(fixed()))
            .condition();
    if (Catalyst.nodes(analysed)
        .filter(SubqueryExpression.class::isInstance)
        .flatMap(subquery -> Catalyst.plans(((SubqueryExpression) subquery).plan()))
        .anyMatch(
            plan ->
                plan instanceof DataSourceV2Relation relation
                    && relation.table().name().equals(table.name()))) {
      throw new InvalidInputException(
          "Cannot use the predicate",
          "a subquery that refers to each row reads the table itself, so its answer would change as"
              + " the rows go",
          "Write it as IN (SELECT ...) without that reference, or make a view of the keys");
    }
  }

  @Override
  public List<List<StructField>> fields(TableMetadata definition) {
    Columns columns = Columns.of(definition);
    Predicates.columnsIn(parsed).forEach(columns::require);
    return PredicateFields.paths(fixed(), columns);
  }

  @Override
  public MatchConditions test(TableMetadata definition, Dataset<Row> rows, LostValues lost) {
    return new Tests(Columns.of(definition), rows, lost).of(fixed(), true);
  }

  /** Treats each comparison separately, so that a lost value in one does not weaken the others. */
  private final class Tests {
    private final Columns columns;
    private final Dataset<Row> rows;
    private final LostValues lost;
    private final Map<Expression, StructField> operands = new HashMap<>();

    Tests(Columns columns, Dataset<Row> rows, LostValues lost) {
      this.columns = columns;
      this.rows = rows;
      this.lost = lost;
    }

    /** The test for an expression's being TRUE, or for its being FALSE. */
    MatchConditions of(Expression test, boolean truth) {
      if (test instanceof Not not) {
        return of(not.child(), !truth);
      }
      if (test instanceof And || test instanceof Or) {
        List<Expression> sides = Catalyst.list(test.children());
        return of(sides.get(0), truth)
            .join(
                of(sides.get(1), truth), (test instanceof And) == truth ? Column::and : Column::or);
      }
      return ofComparison(test, truth);
    }

    private MatchConditions ofComparison(Expression test, boolean truth) {
      Expression signed = truth ? test : new Not(test);
      Column plain = Catalyst.column(lost.isForeign() ? new TryEval(signed) : signed);
      Optional<Column> byHash = equality(test).flatMap(this::byHash);
      Column selected = plain;
      if (byHash.isPresent()) {
        selected =
            truth ? plain.or(byHash.get()) : plain.and(MatchConditions.isNotTrue(byHash.get()));
      }

      List<List<String>> paths =
          PredicateFields.paths(test, columns).stream().map(Columns::names).toList();
      boolean isExact = equality(test).isPresent() && !(test instanceof EqualNullSafe);
      boolean seesHashes = byHash.isPresent() || isNullTest(test) || isAboutHashes(test);
      PartReads parts = new PartReads(test, columns, rows.schema(), lost);
      Map<List<String>, Column> opaque =
          parts.hashed(seesHashes, isNullTest(test) || isAboutHashes(test));
      Optional<Column> hashed = MatchConditions.anyOf(opaque);
      // Without the secret, a hash is still not equal to a plain string, and needs no guard.
      boolean isGuarded = !(isExact && truth && holdsText(equality(test).orElseThrow()));
      Column readable = isGuarded ? MatchConditions.unless(hashed, selected) : selected;
      Optional<Column> stripped =
          NestedValues.anyOf(
              Stream.of(
                  lost.inAny(paths, rows.schema(), !isExact, !isNullTest(test)),
                  parts.stripped(!isExact)));
      Column certain = MatchConditions.unless(stripped, readable);
      Optional<Column> ifTrusted =
          stripped.filter(some -> !lost.inAll(paths)).map(some -> readable);
      return new MatchConditions(
          certain, ifTrusted, hashed.map(some -> some.or(ifTrusted.orElse(certain))), opaque);
    }

    /** True where a row has one of the values in hashed form; empty if that cannot be told. */
    private Optional<Column> byHash(Equality equality) {
      if (lost.hashSecret() == null || !holdsText(equality)) {
        return Optional.empty();
      }
      StructField field =
          DataTypes.createStructField(
              equality.column(), DataTypes.StringType, true, operand(equality).metadata());
      Column operand = Catalyst.column(equality.operand());
      List<Column> tests = new ArrayList<>();
      for (KeyRequest keys : keys(equality)) {
        KeyMatch match = keys.spellings().against(List.of(field), lost.hashSecret(), true);
        tests.add(
            equality.inElements()
                ? functions.exists(operand, element -> match.test(List.of(element)))
                : match.test(List.of(operand)));
      }
      return Optional.of(Catalyst.anyOf(tests));
    }

    /** Whether both sides are strings, compared byte for byte. */
    private boolean holdsText(Equality equality) {
      DataType type = operand(equality).dataType();
      return DataTypes.StringType.equals(
              equality.inElements() && type instanceof ArrayType array ? array.elementType() : type)
          && areTexts(equality);
    }

    /** A whole column's type is known without Spark's analyser, which takes milliseconds. */
    private StructField operand(Equality equality) {
      return Columns.find(rows.schema(), equality.column())
          .filter(column -> equality.isOf(column.name()))
          .orElseGet(
              () ->
                  operands.computeIfAbsent(
                      equality.operand(),
                      operand -> rows.select(Catalyst.column(operand)).schema().apply(0)));
    }
  }

  private static boolean isNullTest(Expression test) {
    return (test instanceof IsNull || test instanceof IsNotNull)
        && Equality.isAccess(test.children().apply(0));
  }

  /** Whether a test compares a column only with hash literals, as {@code e LIKE 'hmac:%'} does. */
  private static boolean isAboutHashes(Expression test) {
    List<Expression> operands = Catalyst.list(test.children());
    return operands.size() > 1
        && Equality.isAccess(operands.get(0))
        && operands.stream().skip(1).allMatch(PredicateRequest::isHashLiteral);
  }

  private static boolean isHashLiteral(Expression operand) {
    return operand instanceof Literal literal
        && String.valueOf(literal.value()).startsWith(KeyedHash.PREFIX);
  }

  private Optional<Equality> equality(Expression test) {
    return equalities.computeIfAbsent(test, Equality::of);
  }

  private Map<DataType, List<Key>> constants(Equality equality) {
    return constants.computeIfAbsent(equality, same -> equality.evaluate(spark));
  }

  private boolean areTexts(Equality equality) {
    return constants(equality).keySet().stream()
        .allMatch(List.of(DataTypes.StringType, DataTypes.BinaryType)::contains);
  }

  private List<KeyRequest> keys(Equality equality) {
    return constants(equality).entrySet().stream()
        .map(typed -> KeyRequest.exact(spark, equality.column(), typed.getKey(), typed.getValue()))
        .toList();
  }

  private static Stream<Expression> parts(Expression expression, Predicate<Expression> joins) {
    return joins.test(expression)
        ? Catalyst.list(expression.children()).stream().flatMap(child -> parts(child, joins))
        : Stream.of(expression);
  }

  /** The leaves of the predicate's tree of AND and OR. */
  private Stream<Expression> comparisons() {
    return parts(fixed(), node -> node instanceof And || node instanceof Or);
  }

  /**
   * Each arm of an OR, if it names subjects. A string that is compared with a number has more
   * spellings than a ledger could list.
   */
  private Stream<Optional<Equality>> arms(TableMetadata definition) {
    Optional<StructField> subject =
        Declarations.subjectColumn(definition).map(Columns.of(definition)::require);
    Predicate<Equality> namesSubjects =
        found ->
            subject.isPresent()
                && found.isOf(subject.get().name())
                && (!(subject.get().dataType() instanceof StringType) || areTexts(found));
    return parts(fixed(), Or.class::isInstance).map(arm -> equality(arm).filter(namesSubjects));
  }

  @Override
  public List<KeyRequest> subjects(TableMetadata definition) {
    return arms(definition).flatMap(Optional::stream).flatMap(arm -> keys(arm).stream()).toList();
  }

  @Override
  public boolean exceedsSubjects(TableMetadata definition) {
    return arms(definition).anyMatch(Optional::isEmpty);
  }

  @Override
  public Map<String, Set<String>> values(TableMetadata definition) {
    Columns columns = Columns.of(definition);
    Map<String, Set<String>> values = new HashMap<>();
    for (Equality equality : comparisons().flatMap(test -> ofStoredValue(test).stream()).toList()) {
      StructField column = columns.require(equality.column());
      StructField field =
          equality.isOf(column.name())
              ? column
              : DataTypes.createStructField(column.name(), DataTypes.StringType, true);
      for (KeyRequest keys : keys(equality)) {
        Set<String> texts = values.computeIfAbsent(column.name(), name -> new HashSet<>());
        texts.addAll(keys.spellings().textsFor(0, field));
      }
    }
    return values;
  }

  @Override
  public boolean seeksOnlyValuesIn(String column) {
    return comparisons()
        .filter(test -> PredicateFields.wordsIn(test).contains(column))
        .allMatch(test -> ofStoredValue(test).isPresent());
  }

  /** Empty for a value in JSON, which no file has as a value of its own. */
  private Optional<Equality> ofStoredValue(Expression test) {
    return equality(test).filter(found -> Equality.isStored(found.operand()));
  }

  @Override
  public Set<String> texts(TableMetadata definition) {
    Set<String> texts = new HashSet<>(Request.super.texts(definition));
    // Without the wildcards and anchors of a pattern.
    PredicateFields.strings(parsed)
        .map(literal -> literal.replaceAll("^[%^]+|[%$]+$|\\\\", ""))
        .filter(literal -> !uses(literal))
        .map(LetterCase::fold)
        .forEach(texts::add);
    return texts;
  }
}
