package dev.winnow.core.people;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A text with the escapes of JSON, URLs and HTML undone, which knows where each byte came from.
 *
 * @param origins for each byte, and for the end, its offset in the text as it was
 */
@SuppressWarnings("ArrayRecordComponent")
record Unescaped(byte[] bytes, int[] origins) {
  /**
   * JSON inside a JSON string doubles its backslashes, and a URL inside a URL its percent signs.
   */
  private static final Pattern ESCAPE =
      Pattern.compile(
          "\\\\{1,4}(?:u(\\p{XDigit}{4})|([nrtbf/\"]))|%(?:25)?(\\p{XDigit}{2})|&#(\\d{2,3}|x\\p{XDigit}{2});");

  /** Empty if it has no escape. In the fields of a form, a plus sign stands for a space. */
  static Optional<Unescaped> of(byte[] text, boolean isForm) {
    Matcher escape = ESCAPE.matcher(new String(text, ISO_8859_1));
    if (!escape.find()) {
      return Optional.empty();
    }
    byte[] bytes = new byte[text.length];
    int[] origins = new int[text.length + 1];
    int length = 0;
    boolean hasNext = true;
    for (int at = 0; at < text.length; ) {
      if (hasNext && escape.start() == at) {
        for (byte unit : meaning(escape)) {
          origins[length] = at;
          bytes[length++] = unit;
        }
        at = escape.end();
        hasNext = escape.find();
      } else {
        origins[length] = at;
        bytes[length++] = isForm && text[at] == '+' ? (byte) ' ' : text[at];
        at++;
      }
    }
    origins[length] = text.length;
    return Optional.of(new Unescaped(Arrays.copyOf(bytes, length), origins));
  }

  private static byte[] meaning(Matcher escape) {
    if (escape.group(1) != null) {
      return Character.toString(HexFormat.fromHexDigits(escape.group(1))).getBytes(UTF_8);
    }
    if (escape.group(4) != null) {
      return Character.toString(
              Integer.decode(escape.group(4).replaceFirst("^0+(?=.)", "").replace("x", "0x")))
          .getBytes(UTF_8);
    }
    return escape.group(3) != null
        ? HexFormat.of().parseHex(escape.group(3))
        : escape.group(2).replaceAll("[a-z]", "\n").getBytes(UTF_8);
  }

  /** Erases from the text as it was what has been found in this one. */
  byte[] redact(byte[] original, List<Splice> found) {
    List<Splice> moved =
        found.stream()
            .map(splice -> new Splice(origins[splice.start()], origins[splice.end()]))
            .toList();
    return Splice.apply(original, moved, TextSearch.ERASED);
  }
}
