package dev.winnow.jobs.strip;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.testing.Bytes;
import dev.winnow.core.testing.FaultyFileSystem;
import dev.winnow.jobs.JobTest;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StripTest extends JobTest {
  @Test
  void isExactAtACutOffInsideAChunkAndDoesNothingTwice() {
    createEvents();
    CLOCK.set("2024-01-03T06:00:00Z");
    String request = "columns => array('email', 'User'), older_than => 'P1D'";
    assertThat(call("strip", request + ", dry_run => true")).containsEntry("rows_stripped", 30L);
    assertThat(call("strip", request))
        .containsEntry("rows_stripped", 30L)
        .containsEntry("segments_rewritten", 2L);
    assertThat(call("strip", request)).containsEntry("commit", null);
    killNow();

    assertThat(
            rows(
                "SELECT min(id), count(*) FROM events WHERE email IS NOT NULL OR user IS NOT NULL"))
        .containsExactly("30,42");
    assertThat(List.of(stored("mail0@"), stored("mail29@"), stored("mail30@")))
        .containsExactly(false, false, true);
    assertThat(count()).isEqualTo(72);
  }

  @Test
  void hashesByKeyAndNeverTwice() {
    createEvents();
    call("strip", "columns => 'user', method => 'hash', where => 'id < 30'");
    call("strip", "columns => 'user', method => 'HASH'");
    killNow();

    assertThat(
            rows(
                "SELECT count(*) FROM events WHERE user RLIKE '^hmac:[0-9a-f]{32}$' GROUP BY user"))
        .hasSize(6)
        .containsOnly("12");
    assertThat(stored("user1")).isFalse();
    assertThat(Bytes.filesUnder(root.resolve("warehouse/_keys"))).hasSize(1);
  }

  @Test
  void aLostSecretIsAnErrorAndACredentialStandsInForIt() throws IOException {
    createEvents();
    call("strip", "columns => 'user', method => 'hash', where => 'id < 6'");
    var file = root.resolve("warehouse/_keys/hash");
    String secret = Files.readString(file).strip();
    Files.delete(file);
    assertThat(refusal("strip", "columns => 'user', method => 'hash'"))
        .contains("hash secret", "missing");

    spark.conf().set("winnow.secret.hash", secret);
    call("strip", "columns => 'user', method => 'hash'");
    assertThat(number("SELECT count(DISTINCT user) FROM events")).isEqualTo(6);
  }

  @Test
  void keepsOnlyTheNetwork() {
    sql(
        "CREATE TABLE events AS SELECT timestamp'2024-01-01' AS __time, col1 AS ip, array(col1) AS"
            + " hops FROM VALUES ('10.1.2.3'), ('10.1.2.9:8080'), ('2001:db8:aaaa:bbbb::1'),"
            + " ('::ffff:10.9.9.9'), ('localhost'), (NULL)");
    call("strip", "columns => array('ip', 'hops'), method => 'network', where => 'true'");

    assertThat(rows("SELECT ip FROM events WHERE ip <=> hops[0]"))
        .containsExactly("10.1.2.0", "10.1.2.0", "10.9.9.0", "2001:db8:aaaa::", "null", "null");
    assertThat(
            call("strip", "columns => array('ip', 'hops'), method => 'network', where => 'true'"))
        .containsEntry("commit", null);
  }

  @Test
  void dropsAColumnEvenFromRowsAppendedMeanwhileAndRestoreBringsItBack() {
    createEvents();
    FaultyFileSystem.beforeNextCommit(() -> sql("INSERT INTO events " + events(100, 101)));
    call("strip", "columns => 'email', method => 'drop'");
    assertThat(spark.table("events").columns()).doesNotContain("email");
    assertThat(
            number(
                "SELECT count(*) FROM events.segments WHERE used AND stripped ="
                    + " array('email:drop')"))
        .isEqualTo(4);

    call("restore", "commit => 1");
    assertThat(number("SELECT count(email) FROM events")).isEqualTo(73);
    call("strip", "columns => 'email', method => 'drop'");
    killNow();
    assertThat(stored("@example")).isFalse();
  }

  @Test
  void stripsNestedValues() {
    sql("CREATE TABLE events AS " + everyType(200));
    call("strip", "columns => array('nested.b', 'lists', 'loose', 'tags'), where => 'id % 2 = 0'");

    assertThat(
            rows(
                "SELECT count(nested.b), count(lists), count(loose), count(tags), count(nested.a)"
                    + " FROM events WHERE id % 2 = 0"))
        .containsExactly("0,0,0,0,92");
    String odd = "SELECT to_json(struct(*)) FROM %s WHERE id %% 2 = 1";
    assertThat(rows(odd.formatted("events")))
        .isEqualTo(rows(odd.formatted("(" + everyType(200) + ")")));
  }

  @Test
  void reachesTheValuesOfHiddenRows() {
    createEvents();
    sql("INSERT INTO events REPLACE WHERE id = 5 " + events(0, 0));
    call("strip", "columns => 'email', where => 'id = 5'");
    killNow();

    assertThat(stored("mail5@")).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "columns => array('email', 'emial')|nearest is 'email'",
        "columns => array()|list of columns is empty",
        "columns => '__time'|time column",
        "columns => 'id'|NOT NULL",
        "columns => 'id', method => 'hash'|it is INT",
        "columns => 'email', method => 'nul'|nearest is 'null'",
        "columns => 'email', method => 'drop', older_than => 'P1Y'|whole table",
        "columns => 'email', older_than => '1 year'|Cannot read the period",
        "method => 'null'|it needs columns"
      })
  void refusesBadRequests(String arguments, String message) {
    sql("CREATE TABLE events (__time TIMESTAMP, id INT NOT NULL, email STRING)");

    assertThat(refusal("strip", arguments)).contains(message);
    assertThat(commits()).isEqualTo(1);
  }
}
