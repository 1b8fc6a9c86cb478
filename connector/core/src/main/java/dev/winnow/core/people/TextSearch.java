package dev.winnow.core.people;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.lang.Character.UnicodeScript;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds identifiers anywhere in a text, but never as part of a longer word or address. It works on
 * UTF-8, so that the bytes around a match stay as they are even if they are not valid.
 *
 * <p>A seeker may know only digests. So the text is cut at the edges of words, and the seeker is
 * asked about each stretch whose first eight bytes could start something that it seeks.
 */
public final class TextSearch {
  public static final String ERASED = "[erased]";

  /** The longest e-mail address. */
  public static final int MOST_BYTES = 320;

  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  /** Set in a byte, it makes a letter lower case. */
  private static final long CASE_BITS = 0x2020202020202020L;

  /** In these scripts no space stands between a word and an address. */
  private static final Set<UnicodeScript> UNSPACED =
      Set.of(
          UnicodeScript.HAN,
          UnicodeScript.HIRAGANA,
          UnicodeScript.KATAKANA,
          UnicodeScript.HANGUL,
          UnicodeScript.THAI,
          UnicodeScript.LAO,
          UnicodeScript.KHMER,
          UnicodeScript.MYANMAR);

  /** No domain has an underscore, or ends in a part with a hyphen. */
  private static final Pattern NO_DOMAIN =
      Pattern.compile("_|-[\\p{L}\\p{N}-]*+(?!\\.[\\p{L}\\p{N}])");

  private static final Pattern SENTENCE = Pattern.compile("\\.\\p{Lu}");

  private static final byte WORD = 1;
  private static final byte ESCAPE = 2;
  private static final byte[] CLASSES = new byte[256];

  static {
    for (int ascii = 0; ascii < 128; ascii++) {
      CLASSES[ascii] = Character.isLetterOrDigit(ascii) ? WORD : 0;
    }
    CLASSES['\\'] = ESCAPE;
    CLASSES['%'] = ESCAPE;
    CLASSES['#'] = ESCAPE;
  }

  private TextSearch() {}

  /** Stands for the first eight bytes of a distinctive value, in any letter case. */
  public static long prefix(String value) {
    return prefix(value.getBytes(UTF_8), 0);
  }

  private static long prefix(byte[] text, int at) {
    return (long) LONGS.get(text, at) | CASE_BITS;
  }

  public static String redact(String text, Seeker seeker) {
    return new String(redact(text.getBytes(UTF_8), seeker), UTF_8);
  }

  /**
   * Puts {@link #ERASED} in the place of each stretch that a seeker takes, also where JSON or a URL
   * has escaped it. Returns the very same array if there is none.
   */
  public static byte[] redact(byte[] text, Seeker seeker) {
    if (text.length < Long.BYTES || !mayHoldAny(text, seeker)) {
      return text;
    }
    List<Splice> numbers = JsonValues.numbersIn(text);
    return numbers.isEmpty() ? inProse(text, seeker) : inJson(text, numbers, seeker);
  }

  /**
   * A number of JSON is taken whole or not at all, and becomes null, so that the text stays JSON.
   */
  private static byte[] inJson(byte[] text, List<Splice> numbers, Seeker seeker) {
    ByteArrayOutputStream out = new ByteArrayOutputStream(text.length);
    int copied = 0;
    for (Splice number : numbers) {
      out.writeBytes(inProse(Arrays.copyOfRange(text, copied, number.start()), seeker));
      Identifier.Spelling digits =
          new Identifier.Spelling(
              new String(text, number.start(), number.end() - number.start(), UTF_8), false);
      out.writeBytes(
          (digits.isDistinctive() && seeker.takes(digits) ? "null" : digits.text())
              .getBytes(UTF_8));
      copied = number.end();
    }
    out.writeBytes(inProse(Arrays.copyOfRange(text, copied, text.length), seeker));
    return Arrays.equals(out.toByteArray(), text) ? text : out.toByteArray();
  }

  private static byte[] inProse(byte[] text, Seeker seeker) {
    Unescaped plain = Unescaped.of(text, false).orElse(null);
    if (plain == null) {
      return Splice.apply(text, find(text, seeker), ERASED);
    }
    byte[] rest = plain.redact(text, find(plain.bytes(), seeker));
    Unescaped form = Unescaped.of(rest, true).orElse(null);
    rest = form == null ? rest : form.redact(rest, find(form.bytes(), seeker));
    // What looks like an escape may be none, as in DOMAIN\tom.smith.
    return Splice.apply(rest, find(rest, seeker), ERASED);
  }

  /** One quick pass, which nearly every text fails. */
  private static boolean mayHoldAny(byte[] text, Seeker seeker) {
    int seen = 0;
    int before = 0;
    for (int at = 0; at < text.length; at++) {
      if (before != WORD
          && at <= text.length - Long.BYTES
          && seeker.mayStartWith(prefix(text, at))) {
        return true;
      }
      before = CLASSES[text[at] & 0xff];
      seen |= before;
    }
    return (seen & ESCAPE) != 0;
  }

  private static List<Splice> find(byte[] text, Seeker seeker) {
    List<Splice> found = new ArrayList<>(0);
    for (int start = 0; start <= text.length - Long.BYTES; start++) {
      if ((start == 0 || CLASSES[text[start - 1] & 0xff] != WORD)
          && seeker.mayStartWith(prefix(text, start))
          && (isEdge(text, start, -1) || opensEmphasis(text, start))) {
        int end = longestTaken(text, start, seeker);
        if (end > start) {
          found.add(new Splice(start, end));
          start = end - 1;
        }
      }
    }
    return found;
  }

  private static int longestTaken(byte[] text, int start, Seeker seeker) {
    boolean isEmphasised = opensEmphasis(text, start);
    for (int end = Math.min(text.length, start + MOST_BYTES); end >= start + Long.BYTES; end--) {
      if (isEdge(text, end, 1) && (!isEmphasised || (end < text.length && text[end] == '_'))) {
        Identifier.Spelling stretch =
            Identifier.Spelling.of(new String(text, start, end - start, UTF_8), false);
        if (stretch.isDistinctive() && seeker.takes(stretch)) {
          return end;
        }
      }
    }
    return start;
  }

  /** An address may start with an underscore, so one is Markdown's only if another closes it. */
  private static boolean opensEmphasis(byte[] text, int start) {
    return start > 0 && text[start - 1] == '_' && isEdge(text, start - 1, -1);
  }

  /**
   * Whether a match may start or end between two bytes.
   *
   * @param outwards -1 for a start, and 1 for an end
   */
  private static boolean isEdge(byte[] text, int at, int outwards) {
    int next = outwards < 0 ? at - 1 : at;
    if (next < 0 || next == text.length) {
      return true;
    }
    if (outwards > 0 && isAfterAddress(text, next)) {
      return true;
    }
    if (isContinuation(text[at]) || isWord(text, next)) {
      return false;
    }
    if (!isWord(text, next + outwards) || !isWord(text, next - outwards)) {
      return true;
    }
    return switch (text[next]) {
      case '-', '@' -> false;
      case '.' -> !isInAddress(text, next) && !(isDigit(text[next - 1]) && isDigit(text[next + 1]));
      case '+', '\'' -> !leadsToAt(text, next, 1) || leadsToAt(text, next, -1);
      default -> true;
    };
  }

  /** Whether a mark that could join words follows an address, whose domain it cannot continue. */
  private static boolean isAfterAddress(byte[] text, int at) {
    if ((text[at] != '_' && text[at] != '-' && text[at] != '.') || !leadsToAt(text, at, -1)) {
      return false;
    }
    int sign = at;
    while (text[sign] != '@') {
      sign--;
    }
    String domain = new String(text, sign + 1, at - sign - 1, UTF_8);
    String rest = new String(text, at, Math.min(MOST_BYTES, text.length - at), UTF_8);
    return isWord(text, sign - 1)
        && domain.contains(".")
        && (NO_DOMAIN.matcher(rest).lookingAt()
            || (domain.equals(domain.toLowerCase(Locale.ROOT))
                && SENTENCE.matcher(rest).lookingAt()));
  }

  private static boolean isInAddress(byte[] text, int at) {
    return leadsToAt(text, at, -1) || leadsToAt(text, at, 1);
  }

  /** Whether only an address's characters lie between a byte and an @ on one side of it. */
  private static boolean leadsToAt(byte[] text, int from, int step) {
    int at = from + step;
    while (at >= 0
        && at < text.length
        && Math.abs(at - from) < MOST_BYTES
        && (isWord(text, at)
            || text[at] == '.'
            || text[at] == '-'
            || (step > 0 && text[at] == '+'))) {
      at += step;
    }
    return at >= 0 && at < text.length && text[at] == '@';
  }

  /** Whether the character that a byte belongs to can be part of a word. */
  private static boolean isWord(byte[] text, int at) {
    if (at < 0 || at >= text.length || text[at] >= 0) {
      return at >= 0 && at < text.length && (CLASSES[text[at]] == WORD || text[at] == '_');
    }
    int first = at;
    while (first > Math.max(0, at - 3) && isContinuation(text[first])) {
      first--;
    }
    int character = new String(text, first, Math.min(4, text.length - first), UTF_8).codePointAt(0);
    return (Character.isLetterOrDigit(character)
            || Character.getType(character) == Character.NON_SPACING_MARK)
        && !UNSPACED.contains(UnicodeScript.of(character));
  }

  private static boolean isContinuation(byte unit) {
    return (unit & 0xc0) == 0x80;
  }

  private static boolean isDigit(byte unit) {
    return unit >= '0' && unit <= '9';
  }
}
