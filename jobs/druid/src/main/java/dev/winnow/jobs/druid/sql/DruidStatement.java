package dev.winnow.jobs.druid.sql;

import dev.winnow.core.InvalidInputException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * {@code REPLACE INTO t OVERWRITE ... query PARTITIONED BY ... [CLUSTERED BY ...]}, or the same
 * with {@code INSERT INTO} and no OVERWRITE.
 *
 * @param where the condition of OVERWRITE WHERE; empty for OVERWRITE ALL and for INSERT
 */
record DruidStatement(
    boolean isExplained,
    boolean replaces,
    List<String> table,
    List<Token> where,
    List<Token> query,
    List<Token> partitionedBy,
    List<Token> clusteredBy) {

  /** The procedure that runs such a statement. */
  public static final String PROCEDURE = "druid_sql";

  /** Empty if the text is not Druid's SQL, and so is for Spark's parser. */
  public static Optional<DruidStatement> parse(String sql) {
    String opening = Token.of(sql).limit(5).map(Token::text).collect(Collectors.joining(" "));
    if (!opening.matches("(?is)(EXPLAIN (PLAN FOR )?)?(REPLACE|INSERT) INTO\\b.*")) {
      return Optional.empty();
    }
    List<Token> tokens = new ArrayList<>(Token.of(sql).toList());
    while (tokens.get(tokens.size() - 1).is(";")) {
      tokens.remove(tokens.size() - 1);
    }
    int into = find(tokens, 0, "INTO");
    boolean replaces = tokens.get(into - 1).is("REPLACE");
    int partitioned = find(tokens, into, "PARTITIONED", "BY");
    if (!replaces && partitioned == tokens.size()) {
      return Optional.empty();
    }
    List<String> table = Token.name(tokens, into + 1);
    int next = into + 2 * table.size();
    if (table.isEmpty() || partitioned + 2 >= tokens.size()) {
      throw malformed(table.isEmpty() ? "it names no table" : "it has no PARTITIONED BY");
    }
    if (tokens.get(next).is("(") && !startsQuery(tokens, next)) {
      throw malformed("it lists the target's columns, which are bound by name");
    }
    boolean overwritesAll = find(tokens, next, "OVERWRITE", "ALL") == next;
    boolean overwritesWhere = find(tokens, next, "OVERWRITE", "WHERE") == next;
    if (replaces != (overwritesAll || overwritesWhere)) {
      throw malformed(
          replaces
              ? "it has no OVERWRITE ALL or OVERWRITE WHERE after the table"
              : "only REPLACE can OVERWRITE");
    }
    int clause = replaces ? next + 2 : next;
    int query =
        IntStream.range(clause, partitioned)
            .filter(at -> tokens.get(at).depth() == 0 && startsQuery(tokens, at))
            .findFirst()
            .orElseThrow(() -> malformed("it has no SELECT"));
    if ((query > clause) != overwritesWhere) {
      throw malformed(
          overwritesWhere
              ? "OVERWRITE WHERE has no condition"
              : "'" + tokens.get(clause).text() + "' stands where SELECT should");
    }
    int clustered = find(tokens, into, "CLUSTERED", "BY");
    if (clustered < partitioned) {
      throw malformed("CLUSTERED BY comes before PARTITIONED BY");
    }
    return Optional.of(
        new DruidStatement(
            into > 1,
            replaces,
            table,
            tokens.subList(clause, query),
            tokens.subList(query, partitioned),
            tokens.subList(partitioned + 2, clustered),
            tokens.subList(Math.min(clustered + 2, tokens.size()), tokens.size())));
  }

  private static boolean startsQuery(List<Token> tokens, int at) {
    return tokens.subList(at, tokens.size()).stream()
        .dropWhile(token -> token.is("("))
        .limit(1)
        .anyMatch(token -> token.is("SELECT") || token.is("WITH"));
  }

  /** The index of the next such words outside parentheses, or the number of tokens. */
  private static int find(List<Token> tokens, int from, String... words) {
    for (int at = from; at + words.length <= tokens.size(); at++) {
      List<Token> next = tokens.subList(at, at + words.length);
      if (next.get(0).depth() == 0
          && IntStream.range(0, words.length).allMatch(i -> next.get(i).is(words[i]))) {
        return at;
      }
    }
    return tokens.size();
  }

  public static InvalidInputException malformed(String cause) {
    return new InvalidInputException(
        "Cannot read the statement",
        cause,
        "Write REPLACE INTO table OVERWRITE ALL | WHERE condition SELECT ... PARTITIONED BY"
            + " granularity [CLUSTERED BY ...]");
  }
}
