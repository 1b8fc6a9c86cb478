package dev.winnow.core.people;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.testing.Bytes;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Identifiers inside text and JSON. */
class TextSearchTest {
  private static final TicketIndex.Lookup SOUGHT =
      new TicketIndex(
              List.of(
                  Ticket.of(
                      "T1",
                      Stream.of(
                              "brien@example.org",
                              "user-1234",
                              "+49 170 123456",
                              "10.0.0.12",
                              "tom.smith",
                              "20240115",
                              "Zo\u00eb Marsh",
                              "short")
                          .map(value -> new Identifier("kind", value))
                          .toList())),
              null)
          .lookup();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "brien@example.org|[erased]",
        "_brien@example.org_ brien@example.org.Thanks|_[erased]_ [erased].Thanks",
        "brien@example.org-he said, brien&#64;example.org|[erased]-he said, [erased]",
        "{\"a\":20240115,\"b\":-20240115,\"c\":\"n"
            + " 20240115\"}|{\"a\":null,\"b\":-20240115,\"c\":\"n [erased]\"}",
        "Ask BRIEN@example.org. Or 'brien@example.org's desk|Ask [erased]. Or '[erased]'s desk",
        "<brien@example.org>,user-1234/x|<[erased]>,[erased]/x",
        "call +49 170 123456, from 10.0.0.12:80|call [erased], from [erased]:80",
        "/img/user-1234.png|/img/[erased].png",
        "\u8bf7\u8054\u7cfbbrien@example.org\u8c22\u8c22|\u8bf7\u8054\u7cfb[erased]\u8c22\u8c22",
        "\u201cZoe\u0308 Marsh\u201d|\u201c[erased]\u201d",
        "?to=brien%40example.org&next=%2F%3Fto%3Dbrien%2540example.org|?to=[erased]&next=%2F%3Fto%3D[erased]",
        "?q=from+brien%40example.org+today|?q=from+[erased]+today",
        "{\"a\":\"hi\\nbrien\\u0040example.org\\n\"}|{\"a\":\"hi\\n[erased]\\n\"}",
        "CORP\\tom.smith|CORP\\[erased]"
      })
  void aWholeIdentifierIsErased(String text, String left) {
    assertThat(SOUGHT.redact(text)).isEqualTo(left);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "obrien@example.org",
        "pat_brien@example.org",
        "user-1234_b",
        "@user-1234-b",
        "@tom.smith_2",
        "_user-1234_",
        "pat__brien@example.org",
        "_brien@example.org",
        "Brien@Example.Org.Uk",
        "o'brien@example.org",
        "pat.brien@example.org",
        "pat+brien@example.org",
        "\u00f6brien@example.org",
        "brien@example.org.uk",
        "brien@example.org-mail.com",
        "user-12345",
        "user-1234-b",
        "USER-1234",
        "user-1234@example.org",
        "110.0.0.12",
        "10.0.0.12.5",
        "tom.smith.jr@example.org",
        "a short text",
        "?to=pat%2Bbrien%40example.org"
      })
  void partOfALongerWordOrAddressStays(String text) {
    assertThat(SOUGHT.redact(text)).isEqualTo(text);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "{ \"a\" : {\"b\" :  \"sh\\u006frt\" , \"c\": \"short\"} }|{ \"a\" : {\"b\" :  null ,"
            + " \"c\": \"short\"} }",
        "[{\"\u00e9\":1.0,\"a\":[{\"b\":[17,\"short\",170]},{\"b\":17.0}]}]|[{\"\u00e9\":1.0,\"a\":[{\"b\":[null,null,170]},{\"b\":null}]}]",
        "{\"a\":{\"b\":\"short\",\"b\":{\"c\":\"short\"}},\"x\":[1,|{\"a\":{\"b\":null,\"b\":{\"c\":\"short\"}},\"x\":[1,",
        "short|short"
      })
  void onlyTheValuesAtAPathOfJsonChange(String json, String left) {
    Seeker seeker = value -> value.text().equals(value.isNumber() ? "17" : "short");

    assertThat(
            new String(JsonValues.redact(json.getBytes(UTF_8), List.of("a", "b"), seeker), UTF_8))
        .isEqualTo(left);
  }

  @Test
  void jsonInAnotherEncodingIsOnlyBytes() {
    byte[] json = "{\"n\":1,\"c\":\"#fff\"}".getBytes(java.nio.charset.StandardCharsets.UTF_16LE);

    assertThat(TextSearch.redact(json, value -> false)).isSameAs(json);
    assertThat(JsonValues.redact(json, List.of("n"), value -> true)).isSameAs(json);
  }

  @Test
  void anyJumbleOfJsonAndEscapesCanBeSearched() {
    Random random = new Random(18);
    String[] parts =
        "{ } [ ] \" : , \\ \\u \\ud83d %2 %40 &# &#64; ; @ . _ - + 1 20240115 1e5 a \u00e9 \u0000 user-1234"
            .split(" ");
    for (int round = 0; round < 50_000; round++) {
      byte[] text =
          random
              .ints(random.nextInt(14), 0, parts.length)
              .mapToObj(i -> parts[i])
              .collect(Collectors.joining())
              .getBytes(UTF_8);

      assertThat(TextSearch.redact(text, value -> false)).isSameAs(text);
      assertThat(JsonValues.redact(text, List.of("a"), value -> false)).isSameAs(text);
      assertThat(TextSearch.redact(text, value -> random.nextBoolean()))
          .hasSizeLessThanOrEqualTo(text.length);
    }
  }

  @Test
  void theBytesAroundAMatchStayWhateverTheyAre() {
    Random random = new Random(17);
    byte[] key = " brien@example.org ".getBytes(UTF_8);
    for (int round = 0; round < 5000; round++) {
      byte[] noise = new byte[random.nextInt(40)];
      random.nextBytes(noise);
      byte[] text =
          ByteBuffer.allocate(2 * noise.length + key.length).put(noise).put(key).put(noise).array();

      assertThat(Bytes.latin(TextSearch.redact(text, value -> !SOUGHT.find(value).isEmpty())))
          .isEqualTo(Bytes.latin(noise) + " [erased] " + Bytes.latin(noise));
    }
  }
}
