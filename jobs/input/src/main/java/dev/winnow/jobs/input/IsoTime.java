package dev.winnow.jobs.input;

import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.OptionalLong;

/**
 * Reads the spelling that programs write, {@code 2024-01-31T23:59:59.123Z}, several times as fast
 * as {@link TimeText}'s patterns do. The fraction and the zone are optional, and a space may stand
 * for the T.
 */
final class IsoTime {
  private static final String SHAPE = "0000-00-00T00:00:00.000000000";
  private static final int SECONDS_END = SHAPE.indexOf('.');

  private IsoTime() {}

  /** Nothing for any other spelling. Throws {@code DateTimeException} if there is no such time. */
  static OptionalLong micros(String text) {
    int end = text.length() - (text.endsWith("Z") ? 1 : 0);
    if (end < SECONDS_END || end == SECONDS_END + 1 || end > SHAPE.length()) {
      return OptionalLong.empty();
    }
    for (int i = 0; i < end; i++) {
      if (!fits(text.charAt(i), SHAPE.charAt(i))) {
        return OptionalLong.empty();
      }
    }
    long time =
        LocalDateTime.of(
                number(text, 0, 4),
                number(text, 5, 7),
                number(text, 8, 10),
                number(text, 11, 13),
                number(text, 14, 16),
                number(text, 17, 19))
            .toEpochSecond(ZoneOffset.UTC);
    for (int i = SECONDS_END + 1; i <= SECONDS_END + 6; i++) {
      time = 10 * time + (i < end ? text.charAt(i) - '0' : 0);
    }
    return OptionalLong.of(time);
  }

  private static boolean fits(char found, char shape) {
    return shape == '0'
        ? found >= '0' && found <= '9'
        : found == shape || (shape == 'T' && found == ' ');
  }

  private static int number(String text, int start, int end) {
    return Integer.parseInt(text, start, end, 10);
  }
}
