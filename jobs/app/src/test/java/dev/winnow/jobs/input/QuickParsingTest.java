package dev.winnow.jobs.input;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.TextNode;
import java.time.DateTimeException;
import java.util.OptionalLong;
import java.util.Random;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** The quick ways to read the usual spellings agree with the general ones. */
class QuickParsingTest {
  private final Random random = new Random(22);

  @Test
  void times() {
    int read = 0;
    for (int i = 0; i < 20_000; i++) {
      String whole = "2024-02-28T23:59:58.1234567891".substring(0, 17 + random.nextInt(14));
      String text = garbled(whole + (random.nextBoolean() ? "Z" : ""), "0123456789 T:-.Z+");
      OptionalLong quick = orNothing(() -> IsoTime.micros(text));
      read += quick.isPresent() ? 1 : 0;

      assertThat(TimeText.micros(text, TimeText.Reading.PLAIN))
          .as(text)
          .isEqualTo(orNothing(() -> TimeText.byPatterns(text.strip())));
    }
    assertThat(read).isGreaterThan(5_000);
  }

  @Test
  void numbers() {
    for (int i = 0; i < 20_000; i++) {
      String text = garbled("1234".substring(random.nextInt(4)), "0.-x");

      assertThat(Scalars.number(TextNode.valueOf(text)).isPresent())
          .as(text)
          .isEqualTo(text.matches("-?(0|[1-9]\\d*)(\\.\\d+)?"));
    }
  }

  private String garbled(String text, String letters) {
    char[] garbled = text.toCharArray();
    for (int changes = random.nextInt(3); changes > 0; changes--) {
      garbled[random.nextInt(garbled.length)] = letters.charAt(random.nextInt(letters.length()));
    }
    return new String(garbled);
  }

  private static OptionalLong orNothing(Supplier<OptionalLong> parse) {
    try {
      return parse.get();
    } catch (DateTimeException noSuchTime) {
      return OptionalLong.empty();
    }
  }
}
