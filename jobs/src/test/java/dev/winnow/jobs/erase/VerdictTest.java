package dev.winnow.jobs.erase;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.jobs.JobTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Not found is not gone. Each doubt is followed by the command that its reason gives. */
class VerdictTest extends JobTest {
  private static final String KIM = "'u1', 'kim@example.org'";
  private static final String PERMANENT = ", permanent => true, no_regrets => true";

  private void assertInDoubt(String request, String... reason) {
    Map<String, Object> purged = purge(request);
    Map<String, Object> verified = call("verify", request);

    assertThat(purged).containsEntry("status", "incomplete");
    assertThat(verified).containsEntry("status", "inconclusive").containsEntry("clean", false);
    assertThat(first("SELECT * FROM events.erasures ORDER BY commit DESC"))
        .containsEntry("status", "incomplete")
        .containsEntry("finished", false)
        .containsEntry("reasons", purged.get("reasons"));
    assertThat(List.of(reasons(purged), reasons(verified), reasons(call("purge", request))))
        .allSatisfy(text -> assertThat(text).contains(reason));
  }

  private void assertSettled(String request) {
    assertThat(purge(request)).containsEntry("status", "gone");
    assertThat(call("verify", request)).containsEntry("status", "clean");
  }

  private void includeUncertain(String request) {
    assertThat(purge(request + ", include_uncertain => true")).containsEntry("status", "gone");
    assertSettled(request);
  }

  private void hash(String column) {
    call("strip", "columns => '" + column + "', method => 'hash'");
    killNow();
  }

  @Test
  void aPredicateCannotSeeIntoAHash() {
    createPeople(KIM, "'u2', 'lee@example.org'");
    hash("e");
    String request = where("lower(e) = 'kim@example.org'");

    assertInDoubt(
        request,
        "In 2 rows, e is hashed",
        "winnow strip --table default.events --columns e --permanent");
    assertThat(purge(where("e NOT LIKE 'lee%'") + ", include_uncertain => true"))
        .containsEntry("rows_matched", 0L);
    assertSettled(where("u = 'u9' AND lower(e) = 'kim@example.org'"));
    call("strip", "columns => 'e'" + PERMANENT);

    assertSettled(request);
    assertThat(column("u")).containsExactly("u1", "u2");
  }

  @Test
  void keysCannotSeeIntoAHashWithoutTheSecret() {
    createPeople("'hmac:" + "0".repeat(32) + "', 'a'");

    assertInDoubt("keys => array('alice')", "u is hashed, and the warehouse has no hash secret");
    assertInDoubt(where("u = 'alice'"), "has no hash secret");
  }

  @Test
  void aDestroyedValueIsNoReason() {
    create(
        "u STRING, e STRING, ip STRING, h STRING",
        "",
        KIM + ", '10.1.2.3', 'x'",
        "'u2', 'lee@example.org', '10.1.2.4', 'y'");
    call("strip", "columns => 'e', " + where("u = 'u1'"));
    call("strip", "columns => 'ip', method => 'network'");
    hash("h");
    sql("ALTER TABLE events ADD COLUMN late STRING");

    for (String predicate :
        List.of(
            "lower(e) = 'kim@example.org'",
            "ip = '10.1.2.3'",
            "late IS NULL",
            "h = 'z'",
            "h IS NULL")) {
      assertSettled(where(predicate));
    }
    assertThat(column("u")).hasSize(2);
    assertInDoubt(where("ip = '10.1.2.0'"), "coarsened value of ip");
  }

  @Test
  void aNullThatMayBeRealIsAReason() {
    createPeople("'alice', 'x'");
    sql("ALTER TABLE events ADD COLUMN ok STRING");
    insert("'carl', 'y', NULL");
    call("compact", "");
    killNow();
    String request = where("u = 'carl' AND ok IS NULL");

    assertInDoubt(
        request,
        "In 1 row",
        "value of ok",
        "winnow purge --table default.events --include-uncertain");
    assertThat(
            refusal(
                "purge",
                request
                    + ", include_uncertain => true, confirm => '"
                    + call("purge", request).get("token")
                    + "'"))
        .contains("token");
    includeUncertain(request);

    assertThat(column("u")).containsExactly("alice");
  }

  @Test
  void aLostValueBesideARecordedOneHidesNoMatch() {
    createPeople(KIM);
    sql("ALTER TABLE events ADD COLUMN work STRING");
    String request = where("coalesce(work, e) = 'kim@example.org'");

    assertInDoubt(request, "value of work");
    includeUncertain(request);

    assertThat(stored("kim@")).isFalse();
  }

  @Test
  void aFieldAddedToAnArraysElementsMatchesNothingInOlderRows() {
    create("items ARRAY<STRUCT<sku: STRING>>", "", "array(named_struct('sku', 'old'))");
    sql("ALTER TABLE events ADD COLUMN items.element.ok BOOLEAN");
    insert("array(named_struct('sku', 'new', 'ok', NULL))");

    assertSettled(where("exists(items, item -> item.ok IS NULL)"));

    assertThat(column("items[0].sku")).containsExactly("old");
  }

  @Test
  void aColumnIsFollowedThroughAReplaceAndARename() {
    createPeople(KIM);
    sql("CREATE OR REPLACE TABLE events AS SELECT * FROM events");
    sql("ALTER TABLE events RENAME COLUMN e TO mail");

    assertThat(refusal("purge", where("e = 'kim@example.org'"))).contains("Unknown column 'e'");
    assertSettled(where("mail = 'kim@example.org'"));
    assertThat(stored("kim@")).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          mail  | CREATE OR REPLACE TABLE events AS SELECT __time, u, e AS mail FROM events
          s.e   | CREATE OR REPLACE TABLE events AS SELECT __time, u, struct(e) AS s FROM events
          mail  | ALTER TABLE events ADD COLUMN mail STRING; UPDATE events SET mail = e; ALTER TABLE events DROP COLUMN e
          e     | ALTER TABLE events DROP COLUMN e; ALTER TABLE events ADD COLUMN e STRING
          """)
  void aValueUnderAnEarlierColumnIsAReason(String name, String statements) {
    createPeople(KIM, "'u2', 'lee@example.org'");
    Stream.of(statements.split(";")).forEach(this::sql);
    String request = where(name + " = 'kim@example.org'");

    assertSettled(where(name + " = 'nobody@example.org'"));
    assertInDoubt(request, "In 1 row", "earlier or dropped column: e.");
    includeUncertain(request);

    assertThat(List.of(stored("kim@"), stored("lee@"))).containsExactly(false, true);
  }

  @Test
  void aDroppedFieldInsideAStructThatIsReadWholeIsAReason() {
    create("s STRUCT<k: INT, e: STRING>", "", "named_struct('k', 1, 'e', 'kim@example.org')");
    sql("ALTER TABLE events DROP COLUMN s.e");

    assertInDoubt(where("to_json(s) LIKE '%kim@%'"), "dropped column: s.e.");
  }

  @Test
  void anEarlierTypeIsSearchedAndNeverPassedOver() {
    create("id STRING, tags ARRAY<STRING>", "", "'007', array('x')", "'7', NULL", "'abc', NULL");
    sql(
        "CREATE OR REPLACE TABLE events AS SELECT __time, try_cast(id AS BIGINT) AS id, tags[0] AS"
            + " tags FROM events");

    assertInDoubt("keys => array(7), key_columns => 'id'", "In 1 row", "column: id.");
    assertSettled(where("id = 7"));
    assertThat(rows("SELECT id FROM events VERSION AS OF 1")).containsExactly("abc");
  }

  @Test
  void anEarlierTypeThatTheRequestCannotBePutToIsAReason() {
    create("place STRUCT<city: STRING>", "", "struct('Graz')");
    sql("CREATE OR REPLACE TABLE events AS SELECT __time, array(place.city) AS place FROM events");
    String request = where("array_contains(place, 'Graz')");

    assertInDoubt(
        request,
        "cannot be put to place",
        "winnow kill --table default.events --buffer-period PT0S");
    killNow();

    assertSettled(request);
  }

  @Test
  void aFileThatCannotBeReadIsAReasonAndTheOthersAreErased() throws IOException {
    createEvents("'subject' = 'user'");
    Path file = dataFiles("events").get(0);
    byte[] whole = Files.readAllBytes(file);
    Files.write(file, new byte[whole.length]);

    assertInDoubt("keys => array('user1')", file.getFileName() + " cannot be read", "mark_unused");
    assertThat(number("SELECT count_if(user = 'user1') FROM events WHERE __time >= '2024-01-02'"))
        .isZero();
    Files.write(file, whole);

    assertSettled("keys => array('user1')");
  }

  @Test
  void anotherTableInsideThisOneIsAReason() throws IOException {
    createPeople("'bob', 'b'");
    sql("CREATE TABLE other AS SELECT __time, 'alice' AS u FROM events");
    Files.move(directory("other"), directory("events").resolve("moved"));

    Map<String, Object> result = purge("keys => array('alice')");

    assertThat(result).containsEntry("status", "incomplete");
    assertThat(reasons(result)).contains("moved/ holds another table");
  }

  @Test
  void aKeyThatIsAFieldsNameIsFound() {
    call(
        "ingest",
        "subject => 'u', from => '"
            + write(
                "likes.json",
                "{\"time\": \"2024-01-01\", \"u\": \"bob\", \"likes\": {\"alice77\": 1, \"bob\":"
                    + " 1}}")
            + "'");

    Map<String, Object> verified = call("verify", "keys => array('alice77')");

    assertThat(verified).containsEntry("status", "found").containsEntry("traces", 1L);
    assertThat(reasons(verified)).contains("a field in likes", "MAP").doesNotContain("alice77");
    assertThat(purge("keys => array('alice77')")).containsEntry("status", "incomplete");
    assertSettled(where("u = 'likes'"));
  }

  @Test
  void aPermanentStripNullsADroppedNamesakeOfAnotherType() {
    create("u STRING, ip BIGINT", "", "'u0', 167838211");
    sql("ALTER TABLE events DROP COLUMN ip");
    sql("ALTER TABLE events ADD COLUMN ip STRING");
    insert("'u1', '10.1.2.3'");

    assertThat(call("strip", "columns => 'ip', method => 'network'" + PERMANENT))
        .containsEntry("status", "gone");

    assertThat(column("ip")).containsExactly("10.1.2.0", "null");
    assertThat(rows("SELECT ip FROM events VERSION AS OF 1")).containsExactly("null");
  }

  @Test
  void aPermanentStripSaysWhatItMayHaveMissed() {
    createPeople(KIM);
    sql("CREATE OR REPLACE TABLE events AS SELECT __time, u, e AS mail FROM events");
    String strip = "columns => 'mail'" + PERMANENT;

    Map<String, Object> result = call("strip", strip);

    assertThat(result).containsEntry("status", "incomplete").containsEntry("uncertain_rows", 1L);
    assertThat(reasons(result))
        .contains("column: e.", "winnow strip --table default.events --include-uncertain");
    assertThat(call("strip", strip + ", include_uncertain => true"))
        .containsEntry("status", "gone");
    assertThat(stored("kim@")).isFalse();
    assertThat(call("strip", strip)).containsEntry("status", "gone");
  }

  @Test
  void aPermanentStripCannotChooseRowsByAHashedValue() {
    createPeople(KIM);
    hash("u");

    assertThat(call("strip", "columns => 'e', " + where("upper(u) = 'U1'") + PERMANENT))
        .containsEntry("status", "incomplete");
    assertThat(call("strip", "columns => 'e', " + where("u = 'u1'") + PERMANENT))
        .containsEntry("status", "gone");
    assertThat(stored("kim@")).isFalse();
  }

  @Test
  void aRewriteLeavesDroppedFieldsBehind() {
    create("n INT, s STRUCT<k: INT, e: STRING>", "", "1, struct(1, 'kim@example.org')", "2, NULL");
    sql("ALTER TABLE events DROP COLUMN s.e");

    call("reindex", "remove => 'n = 2'");
    killNow();

    assertThat(stored("kim@")).isFalse();
    assertThat(column("s.k")).containsExactly("1");
  }
}
