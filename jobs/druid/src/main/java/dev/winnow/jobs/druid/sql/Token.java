package dev.winnow.jobs.druid.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A word, a quoted name, a string or a symbol of Druid's SQL, with its depth in brackets. */
public record Token(String text, int depth) {
  private static final Pattern NEXT =
      Pattern.compile(
          "\\s++|--[^\\n"
              + "]*+|/\\*.*?\\*/|(?<token>(?:[uU]&)?(?:'(?:[^']++|'')*+'|\"(?:[^\"]++|\"\")*+\")|`(?:[^`]++|``)*+`|\\d++\\.?\\d*+(?:[eE][+-]?\\d++)?\\w*+|\\.\\d++|[\\p{L}\\p{N}_]++|<=>|[<>!=]=|<>|\\|\\||->|=>|::|.)",
          Pattern.DOTALL);

  /** In {@code U&'...'}, as the web console writes unusual characters. */
  private static final Pattern ESCAPE = Pattern.compile("\\\\(\\p{XDigit}{4}|\\\\)");

  /** Tokenises lazily, so that a statement for Spark costs only its first words. */
  public static Stream<Token> of(String sql) {
    AtomicInteger depth = new AtomicInteger();
    return NEXT.matcher(sql)
        .results()
        .map(match -> match.group(1))
        .filter(Objects::nonNull)
        .map(
            text ->
                switch (text) {
                  case "(", "[" -> new Token(text, depth.getAndIncrement());
                  case ")", "]" -> new Token(text, depth.decrementAndGet());
                  default ->
                      new Token(
                          text.matches("(?s)[uU]&.+") ? unescaped(text.substring(2)) : text,
                          depth.get());
                });
  }

  private static String unescaped(String quoted) {
    String quote = quoted.substring(0, 1);
    return ESCAPE
        .matcher(quoted)
        .replaceAll(
            escape ->
                Matcher.quoteReplacement(
                    escape.group(1).equals("\\")
                        ? "\\"
                        : Character.toString(Integer.parseInt(escape.group(1), 16))
                            .replace(quote, quote + quote)));
  }

  public boolean is(String word) {
    return text.equalsIgnoreCase(word);
  }

  /** Whether it is that name, with or without quotes. */
  boolean isName(String name) {
    return isName() && value().equalsIgnoreCase(name);
  }

  /** False outside the list. */
  static boolean is(List<Token> tokens, int at, String word) {
    return at >= 0 && at < tokens.size() && tokens.get(at).is(word);
  }

  public boolean isString() {
    return text.length() > 1 && text.startsWith("'");
  }

  public boolean isQuotedName() {
    return text.length() > 1 && (text.startsWith("\"") || text.startsWith("`"));
  }

  public boolean isName() {
    return isQuotedName() || Character.isLetter(text.codePointAt(0)) || text.startsWith("_");
  }

  /** A name or a string without its quotes. */
  public String value() {
    String quote = text.substring(0, 1);
    return isString() || isQuotedName()
        ? text.substring(1, text.length() - 1).replace(quote + quote, quote)
        : text;
  }

  /** The parts of the dotted name that starts at some token, if one does. */
  public static List<String> name(List<Token> tokens, int from) {
    List<String> parts = new ArrayList<>();
    for (int at = from;
        at < tokens.size() && tokens.get(at).isName() && (at == from || tokens.get(at - 1).is("."));
        at += 2) {
      parts.add(tokens.get(at).value());
    }
    return parts;
  }

  /** The index of the bracket that closes the one at some index. */
  static int closing(List<Token> tokens, int opening) {
    for (int at = opening + 1; at < tokens.size(); at++) {
      if (tokens.get(at).depth == tokens.get(opening).depth) {
        return at;
      }
    }
    throw DruidStatement.malformed("a bracket is never closed");
  }

  /**
   * Splits at each separator that is as deep in brackets as the first token. No tokens make no
   * parts.
   */
  public static List<List<Token>> split(List<Token> tokens, String... separators) {
    List<List<Token>> parts =
        new ArrayList<>(tokens.isEmpty() ? List.of() : List.of(new ArrayList<>()));
    for (Token token : tokens) {
      if (token.depth == tokens.get(0).depth && Stream.of(separators).anyMatch(token::is)) {
        parts.add(new ArrayList<>());
      } else {
        parts.get(parts.size() - 1).add(token);
      }
    }
    return parts;
  }
}
