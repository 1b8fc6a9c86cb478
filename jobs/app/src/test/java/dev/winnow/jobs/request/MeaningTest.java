package dev.winnow.jobs.request;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.jobs.JobTest;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A request means the same rows to SELECT, delete, purge and verify. */
class MeaningTest extends JobTest {
  private long deletes(String request) {
    return sql("CALL winnow.system.delete('events', " + request + ", dry_run => true)")
        .collectAsList()
        .stream()
        .mapToLong(row -> row.<Long>getAs("rows_matched"))
        .sum();
  }

  private void assertAllFind(long rows, String request) {
    assertThat(
            List.of(
                deletes(request),
                call("purge", request).get("visible_rows"),
                call("verify", request).get("visible_rows")))
        .as(request)
        .containsOnly(rows);
  }

  private void hash(String column) {
    call("strip", "columns => '" + column + "', method => 'hash'");
    killNow();
  }

  @Test
  void charIsPadded() {
    create("u STRING, c CHAR(5)", "", "'u1', 'ab'");

    assertAllFind(1, where("c = 'ab'"));
    assertAllFind(1, "keys => array('ab'), key_columns => 'c'");
  }

  @Test
  void aBinaryLiteralOnTheSubjectIsItsBytes() {
    createPeople("'alice', 'a'", "'bob', 'b'");

    purge(where("u = X'616C696365'"));
    insert("'alice', 'again'");

    assertThat(column("u")).containsExactly("bob");
  }

  @Test
  void aNumberAgainstTheSubjectMatchesAsInAQuery() {
    createPeople("'007', 'a'", "'8', 'b'");

    assertAllFind(1, where("u = 7"));
    assertAllFind(1, where("u IN ('8', NULL)"));
    assertAllFind(0, where("u NOT IN (SELECT explode(array('8', NULL)))"));
    assertThat((String) purge(where("u = 7")).get("note")).contains("blocks no backfill");
  }

  @Test
  void aTimeKeyInTheRepeatedHourIsThatInstant() {
    createPeople();
    sql(
        "INSERT INTO events VALUES (TIMESTAMP '2024-11-03 05:30:00Z', 'alice', 'keep'), (TIMESTAMP"
            + " '2024-11-03 06:30:00Z', 'alice', 'erase')");
    spark.conf().set("spark.sql.session.timeZone", "America/New_York");
    sql(
        "CREATE TEMP VIEW second AS SELECT 'alice' AS u, TIMESTAMP '2024-11-03 06:30:00Z' AS"
            + " __time");

    purge("keys => 'second'");

    assertThat(column("e")).containsExactly("keep");
  }

  @Test
  void aKeyIsNeverRoundedIntoAnother() {
    create(
        "t TIMESTAMP, d DATE, n INT",
        "",
        "TIMESTAMP '2024-01-01 00:00:00.001', DATE '2024-01-01', 1",
        "TIMESTAMP '2024-01-01 00:00:00.001002', NULL, 2");

    purge("keys => array(TIMESTAMP '2024-01-01 00:00:00.001002'), key_columns => 't'");

    assertThat(column("n")).containsExactly("1");
    for (String keys :
        List.of(
            "array(1.2), key_columns => 'n'",
            "array('2024-01-01 10:00'), key_columns => 'd'",
            "array(TIMESTAMP '2024-01-01 10:00:00'), key_columns => 'd'")) {
      assertThat(refusal("purge", "keys => " + keys)).contains("key 1 is not of that type");
    }
  }

  @Test
  void aDateInTheCalendarsGapIsFound() {
    spark.conf().set("spark.sql.datetime.java8API.enabled", false);
    create("d DATE", "", "DATE '1582-10-10'");

    assertThat(number("SELECT count(*) FROM events WHERE d = DATE '1582-10-10'")).isEqualTo(1);
    assertAllFind(1, where("d = DATE '1582-10-10'"));
  }

  @ParameterizedTest
  @CsvSource({
    "kim@example.org, Kim@Example.org",
    "0A1B2C3D-0000-4000-8000-00000000000F, 0a1b2c3d-0000-4000-8000-00000000000f"
  })
  void anAddressOrAUuidIsAKeyInAnyLetterCase(String given, String other) {
    createPeople("'" + given + "', 'a'", "'" + other + "', 'b'", "'bob', 'c'", "'Bob', 'd'");
    String keys = "keys => array('" + given + "', 'bob')";

    assertAllFind(3, keys);
    assertAllFind(1, where("u = '" + other + "'"));
    hash("u");
    assertAllFind(3, keys);
    assertThat((String) purge(keys).get("note")).contains("given and the lower-case spelling");
    insert("'" + other.toUpperCase(Locale.ROOT) + "', 'e'", "'BOB', 'f'");

    assertThat(column("e")).containsExactly("d", "f");
  }

  @Test
  void aPredicatesLedgerEntryIsExact() {
    createPeople("'kim@example.org', 'a'");
    hash("e");

    purge(where("u = 'kim@example.org'"));
    insert("'kim@example.org', 'b'", "'Kim@example.org', 'c'");

    assertThat(column("u")).containsExactly("Kim@example.org");
  }

  @Test
  void hashesCountInATableThatNeverHashed() {
    sql(
        "CREATE TABLE origin AS SELECT "
            + T
            + " AS __time, explode(array('alice', 'bob')) AS u, array('x', 'y') AS tags");
    sql("CALL winnow.system.strip('origin', columns => 'u,tags', method => 'hash')");
    sql("CREATE TABLE events TBLPROPERTIES ('subject' = 'u') AS SELECT * FROM origin");

    for (String request :
        List.of(
            "keys => array('alice')",
            where("u = 'alice'"),
            where("u <> 'alice'"),
            where("u <=> lower('ALICE')"),
            where("u IN (SELECT lower('ALICE')) AND array_contains(tags, 'y')"))) {
      assertAllFind(1, request);
    }
    assertThat(call("strip", "columns => 'tags', " + where("u = 'bob'")))
        .containsEntry("rows_stripped", 1L);
    purge("keys => array('alice')");
    sql("INSERT INTO events SELECT * FROM origin");

    assertThat(column("u")).hasSize(2);
  }

  @Test
  void aSqlFunctionCannotHideWhatAPredicateReads() {
    createPeople("'alice', 'x'", "'bob', 'x'");
    sql(
        "CREATE OR REPLACE TEMPORARY FUNCTION last_user() RETURNS STRING RETURN (SELECT max(u) FROM"
            + " events)");
    sql(
        "CREATE OR REPLACE TEMPORARY FUNCTION is_bob(name STRING) RETURNS BOOLEAN RETURN name ="
            + " 'bob'");

    assertThat(refusal("purge", where("u = last_user()") + ", no_regrets => true"))
        .contains("a function that is defined in SQL");
    assertThat(refusal("purge", where("is_bob(u)") + ", no_regrets => true"))
        .contains("a function that is defined in SQL");
    assertThat(column("u")).containsExactly("alice", "bob");
  }

  @Test
  void aSubqueryOnTheTableItselfIsAnsweredOnce() throws IOException {
    createPeople("'alice', 'bot'", "'alice', 'x'", "'bob', 'x'");
    Files.copy(dataFiles("events").get(0), directory("events").resolve("stray.parquet"));

    assertThat(
            refusal(
                "purge",
                where(
                    "EXISTS (SELECT 1 FROM (SELECT u AS bot FROM events WHERE e = 'bot') WHERE bot"
                        + " = u)")))
        .contains("reads the table itself");

    assertThat(purge(where("concat(u) IN (SELECT u FROM events WHERE e = 'bot')")))
        .containsEntry("strays_deleted", 1L);
    assertThat(stored("alice")).isFalse();
  }

  @Test
  void aStructIsComparedWithoutItsDroppedFields() {
    create(
        "s STRUCT<a: INT, b: STRING, c: CHAR(3)>", "", "named_struct('a', 1, 'b', 'x', 'c', 'y')");
    sql("ALTER TABLE events DROP COLUMN s.b");
    sql("ALTER TABLE events RENAME COLUMN s.a TO n");

    assertThat(column("to_json(s)")).containsExactly("{\"n\":1,\"c\":\"y  \"}");
    assertAllFind(1, where("s = named_struct('n', 1, 'c', 'y  ')"));
    assertAllFind(1, where("length(to_json(s)) = 17"));
  }

  @Test
  void requestsThatAreNotWhatWasMeantAreRefused() {
    createPeople("'a', 'kim@example.org'", "'b', '4915112345678'");
    sql("CREATE TEMP VIEW asked AS SELECT 'b' AS uid");
    Map<String, String> refusals =
        Map.of(
            where("u IN (SELECT u FROM asked)"),
            "compares each row with itself",
            where("u IN (SELECT DISTINCT lower(u) FROM asked)"),
            "compares each row with itself",
            where("EXISTS (SELECT 1 FROM asked WHERE u = u)"),
            "compares each row with itself",
            where("concat_ws(',', *) LIKE '%0%'"),
            "Name the columns",
            where("IDENTIFIER('u') = 'a'"),
            "Name the columns",
            where("EXISTS (SELECT 1 FROM asked WHERE lower(u) = lower(u))"),
            "compares each row with itself",
            where("lower(e) = 'kim@example.org'") + ", reference => 'erase Kim@example.org'",
            "the reference holds",
            where("e LIKE '%kim@example.org%'") + ", reference => 'for kim@example.org.'",
            "the reference holds",
            where("e = '4915112345678'") + ", reference => 'call 4915112345678'",
            "the reference holds",
            "keys => array('u1'), reference => 'erase u1'",
            "the reference holds");

    refusals.forEach(
        (request, message) -> {
          assertThat(refusal("purge", request + ", no_regrets => true"))
              .as(request)
              .contains(message);
          assertThat(refusal("delete", request)).as(request).contains(message);
        });
    assertThat(refusal("reindex", "remove => 'u IN (SELECT u FROM asked)'"))
        .contains("with itself");
    assertThat(
            refusal(
                "strip",
                "columns => 'e', permanent => true, "
                    + where("e = 'kim@example.org'")
                    + ", reference => 'kim@example.org'"))
        .contains("the reference holds");
    assertAllFind(1, where("EXISTS (SELECT 1 FROM asked WHERE uid = u)"));
    assertThat(commits()).isEqualTo(2);
  }
}
