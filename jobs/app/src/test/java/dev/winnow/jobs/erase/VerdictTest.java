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
import org.junit.jupiter.params.provider.ValueSource;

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
    assertInDoubt(where("id = 7"), "In 1 row", "cannot be put to id");
    assertThat(rows("SELECT id FROM events VERSION AS OF 1")).containsExactly("abc");
    killNow();
    assertSettled(where("id = 7"));
  }

  @Test
  void aValueThatAnEarlierTypeCouldNotHoldIsNoReason() {
    create("id BIGINT", "", "7");
    sql("CREATE OR REPLACE TABLE events AS SELECT __time, string(id) AS id FROM events");

    assertSettled(where("id = 'abc'"));
    assertSettled(where("id = '7'"));
    assertThat(rows("SELECT id FROM events VERSION AS OF 1")).isEmpty();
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

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          array(e)     | v[0] AS mail     | mail = '%s'
          map('k', e)  | v['k'] AS mail   | mail IN ('%s')
          e            | array(v) AS mail | array_contains(mail, '%s')
          array(e)     | v[0] AS v        | v = '%s'
          """)
  void aValueThatMovedIntoOrOutOfAnArrayIsAReason(String stored, String moved, String predicate) {
    sql(
        "CREATE TABLE events AS SELECT "
            + T
            + " AS __time, "
            + stored
            + " AS v FROM VALUES ('kim@example.org') AS people(e)");
    sql("CREATE OR REPLACE TABLE events AS SELECT __time, " + moved + " FROM events");
    String request = where(predicate.formatted("kim@example.org"));

    assertSettled(where(predicate.formatted("nobody@example.org")));
    assertInDoubt(request, "cannot be put to v");
    killNow();

    assertSettled(request);
    assertThat(stored("kim@")).isFalse();
  }

  @Test
  void theVersionOfARowFromBeforeItsSubjectWasFilledInIsAReason() {
    create("e STRING, age INT", "", "'kim@example.org', 30");
    sql("ALTER TABLE events ADD COLUMN u STRING");
    sql("UPDATE events SET u = e");
    sql("ALTER TABLE events DROP COLUMN age");
    String request = where("u = 'kim@example.org'");

    assertInDoubt(request, "one of its values is in e,");
    purge(where("e = 'kim@example.org'"));

    assertSettled(request);
  }

  @Test
  void onlyTheColumnThatCannotBeSeenIntoIsNamed() {
    create("u STRING, e STRING, plain STRING", "", KIM + ", 'x'");
    hash("u,e");

    Map<String, Object> result = purge(where("u = 'u1' AND concat(plain, e) LIKE 'xkim%'"));

    assertThat(reasons(result)).containsOnlyOnce("is hashed").contains("--columns e --permanent");
    assertThat(
            sql("CALL winnow.system.delete('events', " + where("e NOT LIKE 'kim%'") + ")")
                .collectAsList())
        .isEmpty();
  }

  @Test
  void aValueThatWasConvertedInAnUnknownWayIsAReason() {
    create("d STRING, t BIGINT", "", "'31/12/2020', 1609372800000");
    sql(
        "CREATE OR REPLACE TABLE events AS SELECT __time, to_date(d, 'dd/MM/yyyy') AS d,"
            + " timestamp_millis(t) AS t FROM events");

    assertInDoubt(where("d = DATE '2020-12-31'"), "cannot be put to d");
    assertInDoubt(
        "keys => array(TIMESTAMP '2020-12-31'), key_columns => 't'", "cannot be put to t");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "regexp_substr(e, 'kim@') IS NOT NULL",
        "regexp_substr(e, '@') IS NULL",
        "lower(e) IN ('kim@example.org', 'hmac:0')",
        "(e, 'erase') IN (SELECT * FROM VALUES ('kim@example.org', 'keep'))"
      })
  void noTestOfAHashIsTakenForOneOfItsValue(String predicate) {
    createPeople(KIM);
    hash("e");

    assertInDoubt(where(predicate), "e is hashed");

    assertThat(column("u")).containsExactly("u1");
    assertSettled(where("e LIKE 'hmac:%'"));
  }

  @Test
  void aHashIsNoticedInACharOrACollatedColumn() {
    sql("CREATE TABLE origin AS SELECT " + T + " AS __time, explode(array('alice', 'bob')) AS u");
    sql("CALL winnow.system.strip('origin', columns => 'u', method => 'hash')");
    create("c CHAR(40), l STRING COLLATE UTF8_LCASE", "");
    sql("INSERT INTO events SELECT __time, u, u FROM origin");

    assertInDoubt(where("c LIKE 'ali%'"), "c is hashed");
    assertInDoubt("keys => array('ALICE'), key_columns => 'l'", "l is hashed");
    assertThat(purge(where("c = 'alice'")))
        .containsEntry("status", "gone")
        .containsEntry("rows_matched", 1L);
  }

  @Test
  void aLostFieldIsNoRealNullWhenItsStructIsReadWhole() {
    create("s STRUCT<k: INT, consent: STRING>", "", "struct(1, 'yes')");
    call("strip", "columns => 's.consent'");

    assertInDoubt(where("to_json(s) NOT LIKE '%consent%'"), "value of s,");

    assertThat(column("s.k")).containsExactly("1");
    assertSettled(where("s IS NOT NULL"));
  }

  @Test
  void aRowThatAnIncompletePurgeMissedHasNotComeBack() throws IOException {
    createPeople();
    sql("INSERT INTO events VALUES (timestamp'2099-01-01', 'alice', 'old')");
    Path file = dataFiles("events").get(0);
    byte[] whole = Files.readAllBytes(file);
    Files.write(file, new byte[whole.length]);
    assertThat(purge("keys => array('alice')")).containsEntry("status", "incomplete");
    Files.write(file, whole);
    sql("INSERT INTO events VALUES (timestamp'2098-01-01', 'alice', 'new')");

    assertThat(call("verify", "keys => array('alice')"))
        .containsEntry("status", "found")
        .containsEntry("visible_rows", 1L)
        .containsEntry("returned_rows", 1L);

    sql("UPDATE events SET __time = timestamp'2097-01-01' WHERE year(__time) = 2099");
    assertThat(call("verify", "keys => array('alice')")).containsEntry("visible_rows", 1L);
  }

  @Test
  void aValueThatIsAlsoAColumnsNameIsNoReason() {
    create("metric STRING, p95 DOUBLE", "", "'p95', 1");

    assertSettled(where("metric = 'p95'"));
  }

  @Test
  void amongSeveralTablesNoneIsCertifiedThatCannotTakeTheKeys() {
    Map.of("text", "'007'", "number", "7", "bytes", "binary('7')", "list", "array('7')")
        .forEach(
            (table, id) ->
                sql("CREATE TABLE " + table + " AS SELECT " + T + " AS __time, " + id + " AS id"));
    String verify =
        "CALL winnow.system.verify(all => true, key_columns => 'id', keys => array(%s))";

    assertThat(rows(sql(verify.formatted("7")).select("status", "table")))
        .containsExactly(
            "failed,default.bytes",
            "failed,default.list",
            "failed,default.text",
            "found,default.number");
    assertThat(rows(sql(verify.formatted("'7'")).select("status", "table")))
        .containsExactly(
            "clean,default.text",
            "failed,default.list",
            "found,default.bytes",
            "found,default.number");
  }
}
