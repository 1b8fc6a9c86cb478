package dev.winnow.jobs.strip;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.testing.FaultyFileSystem;
import dev.winnow.jobs.JobTest;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PermanentStripTest extends JobTest {
  @Test
  void takesValuesOutOfAllHistoryOnceConfirmed() {
    createEvents();
    sql("DELETE FROM events WHERE id = 3");
    call("reindex", "remove => 'id = 30'");
    String request = "columns => 'email', interval => '2024-01-01/PT36H', permanent => true";
    Map<String, Object> preview = call("strip", request);
    assertThat(preview).containsEntry("dry_run", true).containsEntry("commit", null);
    assertThat(stored("mail3@")).isTrue();

    call("strip", request + ", confirm => '" + preview.get("token") + "'");
    assertThat(Stream.of("mail3@", "mail30@", "mail35@", "mail36@").filter(this::stored))
        .containsExactly("mail36@");
    assertThat(rows("SELECT count(*), count(email) FROM events VERSION AS OF 0"))
        .containsExactly("72,36");
    assertThat(count()).isEqualTo(70);
    assertThat(rows("SELECT operation, status FROM events.erasures")).containsExactly("strip,gone");
  }

  @Test
  void reachesADroppedColumnEvenIfItsNameIsTakenAgain() {
    createEvents();
    sql("ALTER TABLE events DROP COLUMNS (email, user)");
    sql("ALTER TABLE events ADD COLUMN email STRING");
    sql(
        "INSERT INTO events (__time, id, email) VALUES (timestamp'2024-01-01', 99,"
            + " 'new@example.org')");
    call(
        "strip",
        "columns => 'email,user', method => 'drop', permanent => true, no_regrets => true");

    assertThat(stored("@example") || stored("user1")).isFalse();
    assertThat(spark.table("events").columns()).containsExactly("__time", "id", "country");
    assertThat(rows("SELECT count(id), count(email) FROM events VERSION AS OF 0"))
        .containsExactly("72,0");
  }

  @Test
  void hashesEveryVersionAlike() {
    createEvents();
    call("reindex", "remove => 'id = 1'");
    call(
        "strip",
        "columns => 'user', method => 'hash', where => 'id % 6 = 1', permanent => true, no_regrets"
            + " => true");

    assertThat(stored("user1")).isFalse();
    assertThat(
            number(
                "SELECT count(DISTINCT user) FROM (SELECT user FROM events UNION SELECT user FROM"
                    + " events VERSION AS OF 0)"))
        .isEqualTo(6);
  }

  @Test
  void isRefusedUnderAHold() {
    createEvents("'hold' = 'true'");

    assertThat(refusal("strip", "columns => 'email', permanent => true, no_regrets => true"))
        .contains("legal hold");
    assertThat(refusal("strip", "columns => 'email', no_regrets => true"))
        .contains("only a permanent strip");
    assertThat(commits()).isEqualTo(1);
  }

  @Test
  void reachesDroppedFieldsInsideStructs() {
    sql(
        "CREATE TABLE events AS SELECT timestamp'2024-01-01' AS __time, named_struct('email',"
            + " 'first@x', 'phone', 'second@x', 'k', 1) AS s");
    sql("ALTER TABLE events DROP COLUMNS (s.email, s.phone)");
    sql("ALTER TABLE events ADD COLUMN s.email STRING");
    call("strip", "columns => 's.email,s.phone', permanent => true, no_regrets => true");

    assertThat(stored("@x")).isFalse();
    assertThat(rows("SELECT s FROM events VERSION AS OF 0")).containsExactly("[null,null,1]");
  }

  @Test
  void aWriteInFlightBringsNoDroppedColumnBack() {
    createEvents();
    FaultyFileSystem.on(
        (call, path) -> {
          if (call == FaultyFileSystem.Call.CREATE) {
            FaultyFileSystem.reset();
            Runnable strip =
                () ->
                    spark.withActive(
                        () ->
                            call(
                                "strip",
                                "columns => 'email', method => 'drop', permanent => true,"
                                    + " no_regrets => true"));
            CompletableFuture.runAsync(strip, task -> new Thread(task).start()).join();
          }
        });
    sql("INSERT INTO events " + events(72, 74));

    assertThat(count()).isEqualTo(74);
    assertThat(stored("@example")).isFalse();
  }
}
