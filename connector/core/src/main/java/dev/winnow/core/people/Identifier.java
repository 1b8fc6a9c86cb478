package dev.winnow.core.people;

import dev.winnow.core.secret.KeyedHash;
import dev.winnow.core.secret.LetterCase;
import java.io.Serializable;
import java.math.BigInteger;
import java.text.Normalizer;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One value that names a person, such as an e-mail address. It never prints the value.
 *
 * @param kind means the same in every table of a warehouse
 */
public record Identifier(String kind, String value) implements Serializable {
  /** A shorter value turns up in other people's text by chance. */
  public static final int DISTINCTIVE_LENGTH = 8;

  private static final String PRIVATE = "subject of ";
  private static final Pattern WHOLE_NUMBER = Pattern.compile("([+-]?\\d{1,38})([.,]0{1,2})?");
  private static final Pattern PLACEHOLDER =
      Pattern.compile("(?i)[0-]+|-1|0\\.0+|\\\\N|null|none|nil|nan|unknown|undefined|#?n/a");

  /**
   * One way in which a row may hold an identifier.
   *
   * @param isNumber whether the row has it as a number, which 007 and 7 are alike
   */
  public record Spelling(String text, boolean isNumber) implements Serializable {
    /** An address or a UUID is put in lower case. */
    public static Spelling of(String text, boolean isNumber) {
      return new Spelling(isNumber ? text : LetterCase.fold(text), isNumber);
    }

    /** Whether it is sought inside texts. */
    public boolean isDistinctive() {
      return !isNumber && text.codePointCount(0, text.length()) >= DISTINCTIVE_LENGTH;
    }
  }

  /** The kind of a table's subject that it has not declared as an identifier. */
  public static String privateKind(String table) {
    return PRIVATE + table;
  }

  public static boolean isPrivate(String kind) {
    return kind.startsWith(PRIVATE);
  }

  /** Whether it is what systems store for nobody, and so would match many people's rows. */
  public boolean isPlaceholder() {
    return PLACEHOLDER.matcher(value).matches();
  }

  /** The same for every spelling that finds the same rows. */
  public String canonical() {
    return kind + "\0" + LetterCase.fold(Normalizer.normalize(value, Normalizer.Form.NFC));
  }

  public boolean isDistinctive() {
    return new Spelling(value, false).isDistinctive();
  }

  /** As a column of whole numbers would print it. */
  public Optional<String> number() {
    Matcher digits = WHOLE_NUMBER.matcher(value);
    return digits.matches()
        ? Optional.of(new BigInteger(digits.group(1)).toString())
        : Optional.empty();
  }

  /**
   * Its own spelling first, then with other accents, as a number, and as {@code strip} hashes it.
   */
  public List<Spelling> spellings(@Nullable KeyedHash hash) {
    Set<Spelling> all = new LinkedHashSet<>();
    for (String text :
        new LinkedHashSet<>(
            List.of(
                value,
                Normalizer.normalize(value, Normalizer.Form.NFC),
                Normalizer.normalize(value, Normalizer.Form.NFD),
                value.replace('\u00a0', ' ')))) {
      all.add(Spelling.of(text, false));
      if (hash != null) {
        hash.forms(text).forEach(form -> all.add(new Spelling(form, false)));
      }
    }
    number().ifPresent(digits -> all.add(new Spelling(digits, true)));
    return List.copyOf(all);
  }

  @Override
  public String toString() {
    return kind;
  }
}
