package dev.winnow.core.secret;

import java.util.UUID;
import java.util.regex.Pattern;

/** E-mail addresses and UUIDs, which name the same person in any ASCII letter case. */
public final class LetterCase {
  private static final int UUID_LENGTH = 36;
  private static final Pattern UUID =
      Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

  private LetterCase() {}

  /** Whether a value is shaped like one. */
  public static boolean isIgnoredIn(String value) {
    int at = value.indexOf('@');
    if (at < 0) {
      return value.length() == UUID_LENGTH && UUID.matcher(value).matches();
    }
    int dot = value.indexOf('.', at + 2);
    return at > 0
        && at == value.lastIndexOf('@')
        && dot > 0
        && dot < value.length() - 1
        && value.strip().indexOf(' ') < 0;
  }

  /** Such a value in lower case, and any other as it is. */
  public static String fold(String value) {
    if (!isIgnoredIn(value)) {
      return value;
    }
    char[] lower = null;
    for (int i = 0; i < value.length(); i++) {
      char letter = value.charAt(i);
      if (letter >= 'A' && letter <= 'Z') {
        lower = lower == null ? value.toCharArray() : lower;
        lower[i] = Character.toLowerCase(letter);
      }
    }
    return lower == null ? value : new String(lower);
  }
}
