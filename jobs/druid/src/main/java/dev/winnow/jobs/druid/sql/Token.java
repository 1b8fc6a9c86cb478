package dev.winnow.jobs.druid.sql;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A word, a quoted name, a string or a symbol of Druid's SQL, with its depth in brackets. */
public record Token(String text, int depth) {
  private static final Pattern NEXT =
      Pattern.compile(
          "\\s++|--[^\\n"
              + "]*+|/\\*.*?\\*/|(?<token>'(?:[^']++|'')*+'|\"(?:[^\"]++|\"\")*+\"|`(?:[^`]++|``)*+`|\\d++\\.?\\d*+(?:[eE][+-]?\\d++)?\\w*+|\\.\\d++|[\\p{L}\\p{N}_]++|<=>|[<>!=]=|<>|\\|\\||->|=>|::|.)",
          Pattern.DOTALL);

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
                  case "(" -> new Token(text, depth.getAndIncrement());
                  case ")" -> new Token(text, depth.decrementAndGet());
                  default -> new Token(text, depth.get());
                });
  }

  public boolean is(String word) {
    return text.equalsIgnoreCase(word);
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

  /** Splits at each separator that has the same depth in parentheses as the first token. */
  public static List<List<Token>> split(List<Token> tokens, String separator) {
    List<List<Token>> parts = new ArrayList<>(List.of(new ArrayList<>()));
    for (Token token : tokens) {
      if (token.is(separator) && token.depth == tokens.get(0).depth) {
        parts.add(new ArrayList<>());
      } else {
        parts.get(parts.size() - 1).add(token);
      }
    }
    return parts;
  }
}
