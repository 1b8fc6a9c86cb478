package dev.winnow.jobs.request;

import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.SchemaMappings;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.analysis.UnresolvedExtractValue;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.expressions.UnresolvedNamedLambdaVariable;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.unsafe.types.UTF8String;

/** The columns and fields that a parsed predicate names, before Spark has resolved it. */
final class PredicateFields {
  private PredicateFields() {}

  /**
   * The innermost fields that an expression names. A name in a lambda or a subquery may be
   * something else's, and is taken for the table's to be safe.
   */
  static List<List<StructField>> paths(Expression expression, Columns columns) {
    Set<String> named = wordsIn(expression);
    List<List<StructField>> paths = new ArrayList<>();
    collectPaths(expression, columns, paths);
    Set<List<StructField>> innermost = new LinkedHashSet<>();
    for (List<StructField> path : paths) {
      // A lambda or an index reaches the fields inside an array or a map.
      List<List<StructField>> inner =
          Columns.pathsBelow(path)
              .filter(whole -> !SchemaMappings.isInStructs(whole))
              .filter(whole -> named.contains(Columns.last(whole).name()))
              .toList();
      innermost.addAll(inner.isEmpty() ? List.of(path) : inner);
    }
    return List.copyOf(innermost);
  }

  private static void collectPaths(
      Expression node, Columns columns, List<List<StructField>> paths) {
    List<StructField> path = columns.follow(names(node));
    if (!path.isEmpty()) {
      paths.add(path);
      return;
    }
    Catalyst.list(node.children()).forEach(child -> collectPaths(child, columns, paths));
    if (node instanceof SubqueryExpression subquery) {
      Catalyst.nodes(subquery.plan())
          .map(inner -> columns.follow(names(inner)))
          .filter(inner -> !inner.isEmpty())
          .forEach(paths::add);
    }
  }

  private static List<String> names(Expression node) {
    if (node instanceof UnresolvedExtractValue field
        && field.extraction() instanceof Literal name
        && name.value() instanceof UTF8String text) {
      List<String> parents = names(field.child());
      return parents.isEmpty()
          ? parents
          : Stream.concat(parents.stream(), Stream.of(text.toString())).toList();
    }
    if (node instanceof UnresolvedNamedLambdaVariable variable) {
      return Catalyst.list(variable.nameParts());
    }
    return node instanceof UnresolvedAttribute column
        ? Catalyst.list(column.nameParts())
        : List.of();
  }

  /** Whatever an expression may use as the name of a column or a field, in any letter case. */
  static Set<String> wordsIn(Expression expression) {
    return Catalyst.nodesWithSubqueries(expression)
        .flatMap(
            node ->
                node instanceof UnresolvedExtractValue field
                    ? strings(field.extraction())
                    : names(node).stream())
        .collect(Collectors.toCollection(() -> new TreeSet<>(String.CASE_INSENSITIVE_ORDER)));
  }

  static Stream<String> strings(Expression expression) {
    return Catalyst.nodesWithSubqueries(expression)
        .flatMap(
            node ->
                node instanceof Literal literal && literal.value() instanceof UTF8String text
                    ? Stream.of(text.toString())
                    : Stream.empty());
  }
}
