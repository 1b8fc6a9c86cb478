package dev.winnow.jobs.request;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.testing.Bytes;
import dev.winnow.jobs.JobTest;
import dev.winnow.jobs.ingest.ExampleParquet;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KeysTest extends JobTest {
  private long matched(String keys) {
    return (Long) call("purge", "keys => " + keys).get("rows_matched");
  }

  private String file(String name, String text) {
    return "'"
        + write(name, text.replace("\\n", "\n").replace("\\r", "\r").replace("BOM", "\uFEFF"))
        + "'";
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      quoteCharacter = '~',
      textBlock =
          """
          keys.txt#user1\\nuser2
          keys#BOMuser1 \\r\\n\\r\\n user2\\r\\nuser1
          keys.csv#USER\\n"user1"\\nuser2\\n
          keys.csv#~# Requests for May\\n\\nuser,\\nuser1,\\n,\\nuser2,~

          keys.json#{"user":"user1"}\\n{"user":"user2"}
          """)
  void filesAsPeopleSaveThemNameTheSameRows(String name, String text) {
    createEvents("'subject' = 'user'");

    assertThat(matched(file(name, text))).isEqualTo(24);
  }

  @Test
  void anAccentMatchesHoweverTheFileSpellsIt() {
    createEvents("'subject' = 'user'");
    sql("UPDATE events SET user = 'Zo\u00eb' WHERE id = 1");

    assertThat(matched(file("keys.txt", "Zoe\u0308"))).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {"purge|key_columns => 'user', keys", "erase|requests"})
  void aDamagedParquetFileDoesNotNameSomeoneElse(String job, String parameter) throws IOException {
    createEvents("'subject' = 'user', 'identifier.user' = 'user'");
    Path file =
        ExampleParquet.write(
            root.resolve("the keys.parquet"),
            "required binary ticket (STRING); required binary user (STRING);",
            row -> row.append("ticket", "T1").append("user", "user1"));
    Bytes.replaceFirst(file, "user1", "user3");
    spark.conf().set("spark.sql.files.ignoreCorruptFiles", true);

    assertThat(refusal(job, parameter + " => '" + file + "', no_regrets => true"))
        .contains("the keys.parquet", "its column 'user'", "checksum");
    assertThat(number("SELECT count(id) FROM events")).isEqualTo(72);
  }

  @Test
  void takesTablesViewsAndLists() {
    createEvents("'subject' = 'user'");
    sql("CREATE TEMP VIEW some AS SELECT explode(array(1, 2, 500)) AS id");
    sql("CREATE TABLE db.one AS SELECT __time, email FROM events WHERE id = 3");
    spark.table("some").write().parquet(root + "/keys");

    assertThat(
            Stream.of(
                    "'some'",
                    "'db.one'",
                    "'" + root + "/keys'",
                    "array('user1')",
                    "'user1'",
                    "'user1, user2'")
                .map(this::matched))
        .containsExactly(2L, 1L, 2L, 12L, 12L, 24L);
  }

  @Test
  void joinsManyKeysAndFindsTheirHashedForms() {
    createEvents();
    call("strip", "columns => 'email', method => 'hash', where => 'id < 30'");
    sql(
        "CREATE TEMP VIEW many AS SELECT concat('mail', id * 2, '@example.org') AS email FROM"
            + " range(5000)");

    assertThat(call("purge", "keys => 'many', no_regrets => true"))
        .containsEntry("visible_rows", 36L);
    assertThat(rows("SELECT DISTINCT id % 2 FROM events")).containsExactly("1");
  }

  @Test
  void badRequestsChangeNothing() {
    createEvents("'subject' = 'user'");
    sql("CREATE TEMP VIEW with_null AS SELECT explode(array('user1', NULL)) AS user");
    sql("CREATE TEMP VIEW nobody AS SELECT 'x' AS user WHERE false");
    Map<String, String> refusals =
        Map.ofEntries(
            Map.entry("keys => array()", "the list is empty"),
            Map.entry("keys => 'nobody'", "the list is empty"),
            Map.entry("keys => " + file("header.csv", "user\n"), "the list is empty"),
            Map.entry("keys => 'with_null'", "key 2 is null"),
            Map.entry("keys => array('user1', NULL)", "holds NULL"),
            Map.entry("keys => array(7)", "they are numbers"),
            Map.entry("keys => " + file("ids.csv", "id\n1\nabc"), "key 2 is not of that type"),
            Map.entry(
                "keys => " + file("typo.csv", "emal\nmail1@example.org"), "nearest is 'email'"),
            Map.entry(
                "keys => " + file("wide.csv", "user,reason\nuser1,asked"),
                "Unknown column 'reason'"),
            Map.entry(
                "keys => " + file("headless.csv", "user1,mail1@example.org"),
                "its first line names none of the table's columns"),
            Map.entry(
                "keys => " + file("names.txt", "user1\nCountry\nC1"),
                "ambiguous whether the rows above"),
            Map.entry(
                "keys => " + file("bare.json", "{\"user\": user1}"), "(Text without quotes: was"),
            Map.entry("keys => 'with_nul'", "'with_null' is near"),
            Map.entry("keys => 'missing.csv'", "no such file"),
            Map.entry("keys => 'events'", "the table itself"),
            Map.entry("where => 'rand() < 0.5'", "not deterministic"),
            Map.entry(
                "keys => 'user1', reference => 'forget user1'", "reference holds one of the keys"),
            Map.entry("keys => 'user1', where => 'true'", "cannot be used together"));

    refusals.forEach(
        (arguments, message) ->
            assertThat(refusal("purge", arguments + ", no_regrets => true"))
                .as(arguments)
                .contains(message));
    assertThat(commits()).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '#',
      quoteCharacter = '~',
      textBlock =
          """
          device_id\\ndev-00018#'device_id', may be a heading or a key
          Customer ID\\n17\\n18#'Customer ID', may be a heading or a key
          address\\nkim@example.org#'address', may be a heading or a key
          ~# Requests\\nclient\\nuser1~#'client', may be a heading or a key
          Requests, May 2024\\nuser1\\nuser2#its first line may be a heading or a key
          """)
  void aFirstLineThatMayBeAHeadingIsRefused(String text, String message) {
    createEvents("'subject' = 'user'");

    assertThat(refusal("purge", "no_regrets => true, keys => " + file("keys.csv", text)))
        .contains(message, "names no column", "matches no row");
    assertThat(commits()).isEqualTo(1);
  }

  @Test
  void anOddFirstLineIsAKeyIfARowOrTheLedgerHasIt() {
    createPeople("'root', 'a'", "'u-1', 'b'", "'u-2', 'c'");
    String keys = "keys => " + file("keys.txt", "root\nu-1");

    assertThat(purge(keys)).containsEntry("keys_matched", 2L);
    assertThat(call("verify", keys)).containsEntry("clean", true).containsEntry("keys_purged", 2L);
    assertThat(matched(file("alike.txt", "u-9\nu-2"))).isEqualTo(1);
  }

  @Test
  void aTitleAboveTheHeaderIsPassedOver() {
    createEvents("'subject' = 'user'");

    Map<String, Object> preview =
        call(
            "purge",
            "keys => " + file("keys.csv", "Erasure requests\n\nuser\nuser1\nZo\u00eb\nuser2"));

    assertThat(preview)
        .containsEntry("rows_matched", 24L)
        .containsEntry("keys_matched", 2L)
        .containsEntry("percent_of_table", 33.3);
    assertThat((String) preview.get("note"))
        .contains(
            "24 of the table's 72 rows (33.3%)",
            "Read 3 keys for user, of which 2 matched", "1 title line");
  }

  @Test
  void aColumnThatIsNotTheTablesIsLeftOutOnlyByName() {
    createEvents("'subject' = 'user'");
    sql("CREATE TEMP VIEW asked AS SELECT 'T-1' AS ticket, 'user1' AS user, 7 AS id");
    String csv = file("wide.csv", "May\nticket;User;id\nT-1;user1;7\n;user2;");

    for (String keys : List.of("'asked'", csv)) {
      assertThat(refusal("purge", "keys => " + keys))
          .contains("Unknown column 'ticket'", "key_columns");
      assertThat(refusal("purge", "keys => " + keys + ", key_columns => 'country'"))
          .contains("country");
    }
    assertThat(
            Stream.of(
                    "'asked', key_columns => 'user'",
                    "'asked', key_columns => 'user,id'",
                    csv + ", key_columns => 'user'",
                    "array(3, 4, 900), key_columns => 'id'",
                    file("bare.txt", "C0") + ", key_columns => 'country'")
                .map(this::matched))
        .containsExactly(12L, 1L, 24L, 2L, 28L);
  }

  @Test
  void invisibleCharactersAroundAKeyAreNoPartOfIt() {
    createEvents("'subject' = 'user'");

    assertThat(
            Stream.of(
                    file("pasted.txt", "user\u00a0\nuser1\u00a0\nBOMuser2\u200b"),
                    "'user1\\nuser2'")
                .map(this::matched))
        .containsOnly(24L);
    assertThat(refusal("purge", "keys => " + file("wide.txt", "u\0s\0e\0r\0" + "1\0")))
        .contains("UTF-16");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mail1@example.org\nemail\nmail2@example.org",
        "nobody@example.org\nemail\nmail2@example.org",
        "1,mail1@example.org\nid,email\n2,mail2@example.org"
      })
  void keysAboveTheHeaderOfASortedFileAreNoTitle(String text) {
    createEvents("'subject' = 'user'");

    assertThat(refusal("purge", "keys => " + file("sorted.csv", text)))
        .contains("ambiguous whether the rows above");
  }

  @Test
  void aLineOfDataIsNotQuotedAsAHeader() {
    createEvents("'subject' = 'user'");

    assertThat(
            refusal(
                "purge",
                "keys => " + file("keys.csv", "ann@example.org,email\nbob@example.org,phone")))
        .contains("Start it with a header")
        .doesNotContain("ann@");
  }

  @Test
  void aDateIsReadInAnySpellingThatHasOneMeaning() {
    create("name STRING, day DATE", "", "'Ann Lee', DATE '2024-03-04'");

    for (String day :
        List.of("2024-03-04", "04.03.2024", "2024/3/4", "4 Mar 2024", "2024-03-04 00:00:00")) {
      assertThat(matched(file("keys.csv", "name,day\nAnn\u00a0Lee," + day))).as(day).isEqualTo(1);
    }
    for (String day : List.of("45355", "2024", "04/03/2024", "30.02.2024")) {
      assertThat(refusal("purge", "keys => " + file("keys.csv", "name,day\nAnn Lee," + day)))
          .contains("Write its date as 2024-01-31");
    }
  }
}
