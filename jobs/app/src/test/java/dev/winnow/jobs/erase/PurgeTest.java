package dev.winnow.jobs.erase;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.core.testing.Bytes;
import dev.winnow.core.testing.FaultyFileSystem;
import dev.winnow.core.testing.FaultyFileSystem.Call;
import dev.winnow.jobs.JobTest;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PurgeTest extends JobTest {
  private static final String USER1 = "keys => array('user1')";

  private List<List<String>> everyVersion(long commits, String condition) {
    return LongStream.range(0, commits)
        .mapToObj(
            commit -> rows("SELECT * FROM events VERSION AS OF " + commit + " WHERE " + condition))
        .toList();
  }

  @Test
  void reachesIntoAllOfHistoryAndKeepsIt() {
    createEvents("'subject' = 'user'");
    sql("INSERT INTO events " + events(73, 74));
    sql("DELETE FROM events WHERE id IN (0, 7, 8, 30)");
    sql("DELETE FROM events WHERE id = 13");
    call("reindex", "remove => 'id = 40'");
    call("mark_unused", "interval => '2024-01-03/P1D'");
    List<List<String>> expected = everyVersion(6, "user <> 'user1'");

    assertThat(purge(USER1 + ", reference => 'T-1'"))
        .containsEntry("status", "gone")
        .containsEntry("visible_rows", 7L)
        .containsEntry("rows_matched", 17L);
    assertThat(everyVersion(6, "true")).isEqualTo(expected);
    assertThat(number("SELECT count(*) FROM events VERSION AS OF 1")).isEqualTo(60);
    assertThat(Stream.of("user1", "mail7@", "mail73@").filter(this::stored)).isEmpty();
    assertThat(
            rows(
                "SELECT reference, status, finished, columns[0], rows_erased, blocks_backfill FROM"
                    + " events.erasures"))
        .containsExactly("T-1,gone,true,user,17,true");
    assertThat(Bytes.filesUnder(directory("events").resolve("_ledger"))).hasSize(1);

    call("mark_used", "interval => '2024/2025'");
    call("restore", "commit => 1");
    assertThat(rows("SELECT * FROM events")).isEqualTo(expected.get(1));
  }

  @Test
  void aPlainCallChangesNothingAndItsTokenFitsOnlyItself() {
    createEvents("'subject' = 'user'");
    sql("CREATE TABLE other TBLPROPERTIES ('subject' = 'user') AS SELECT * FROM events");
    List<?> before = Bytes.filesUnder(root);
    Map<String, Object> preview = call("purge", "keys => 'user1,user2'");
    String confirm = ", confirm => '" + preview.get("token") + "'";

    assertThat(preview).containsEntry("rows_matched", 24L).containsEntry("status", "preview");
    assertThat(call("purge", USER1 + ", no_regrets => true, dry_run => true"))
        .containsEntry("status", "preview");
    assertThat(refusal("purge", USER1 + confirm)).contains("token is not the one");
    assertThat(failure("CALL winnow.system.purge('other', keys => 'user1,user2'" + confirm + ")"))
        .contains("token is not the one");
    assertThat(Bytes.filesUnder(root)).isEqualTo(before);
    call("purge", "keys => array('user2', 'user1')" + confirm);
    assertThat(count()).isEqualTo(48);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        USER1,
        "where => \"user = 'user1'\"",
        "where => \"user IN ('user1', 'x') OR 'y' = user\"",
        "where => \"user IN (SELECT concat('user', 1))\""
      })
  void theLedgerTurnsAwayABackfillButNotAPersonWhoCameBack(String request) {
    createEvents("'subject' = 'user'");
    purge(request);
    sql("INSERT INTO events " + events(0, 12));
    sql(
        "INSERT INTO events (__time, id, user) VALUES (timestamp'2024-06-01', 500, 'user1'),"
            + " (timestamp'2024-06-01 00:00:01', 501, 'user1')");

    assertThat(rows("SELECT id FROM events WHERE user = 'user1'")).containsExactly("501");
    assertThat(
            rows("SELECT rows_added, rows_blocked FROM events.history WHERE operation = 'append'"))
        .containsExactly("1,1", "10,2");
  }

  @Test
  void theLedgerOutlastsTheTableAndHoldsForEveryKindOfWrite() {
    createEvents("'subject' = 'id'");
    purge("keys => array(1, 25)");
    sql("DROP TABLE events");
    createEvents();
    assertThat(count()).isEqualTo(70);

    sql(
        "MERGE INTO events e USING ("
            + events(0, 30)
            + ") s ON e.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *");
    sql(events(1, 2)).write().format("winnow").mode("append").save(warehouse() + "/default/events");
    assertThat(count()).isEqualTo(70);
    String from =
        "from => '"
            + write("late.csv", "__time,id\n2024-01-02,25")
            + "', replace => true, interval => '2024-01-02/P1D'";
    assertThat(call("ingest", from + ", dry_run => true"))
        .containsEntry("rows_blocked", 1L)
        .containsEntry("rows", 0L);
    assertThat(call("ingest", from))
        .containsEntry("rows_blocked", 1L)
        .containsEntry("rows_replaced", 23L);
    assertThat(failure("ALTER TABLE events SET TBLPROPERTIES ('subject' = 'user')"))
        .contains("Cannot change the subject");

    assertThat(call("reinstate", "keys => array(1, 2)"))
        .containsEntry("subjects_reinstated", 1L)
        .containsEntry("subjects_in_ledger", 1L);
    sql("INSERT OVERWRITE events " + events(0, 72));
    assertThat(count()).isEqualTo(71);
  }

  @Test
  void anotherPurgeSaysThatItBlocksNothing() {
    createEvents("'subject' = 'user'");

    assertThat((String) purge("where => \"user = 'user1' AND id < 10\"").get("note"))
        .contains("blocks no backfill", "backups");
    sql("INSERT INTO events " + events(1, 2));
    assertThat(count()).isEqualTo(71);
  }

  @Test
  void findsAHashedSubjectByEitherForm() {
    createEvents("'subject' = 'user'");
    call("strip", "columns => 'user', method => 'hash', interval => '2024-01-01/PT30H'");
    String hashed = sql("SELECT user FROM events WHERE id = 2").first().getString(0);
    purge(USER1);
    purge("keys => array('" + hashed + "')");
    purge("where => \"user = 'user3' AND id >= 0\"");

    sql("INSERT INTO events " + events(1, 3));
    assertThat(rows("SELECT DISTINCT id % 6 FROM events")).containsExactly("0", "4", "5");
    assertThat(Stream.of("user1", "user2", "user3", hashed).filter(this::stored)).isEmpty();
    assertThat(rows("SELECT DISTINCT segments_not_searchable FROM events.erasures"))
        .containsExactly("0");
  }

  @Test
  void aValueThatWasNeverRecordedOrWasStrippedMatchesNothing() {
    createEvents();
    sql("ALTER TABLE events ADD COLUMN consent BOOLEAN");
    sql("INSERT INTO events SELECT *, if(id = 72, NULL, true) FROM (" + events(72, 74) + ")");
    assertThat(purge("where => 'consent IS NULL'"))
        .containsEntry("rows_matched", 1L)
        .containsEntry("segments_not_searchable", 3L);
    purge("where => 'consent IS NULL OR id = 5'");
    assertThat(call("verify", "where => 'consent IS NULL'")).containsEntry("clean", true);
    sql("UPDATE events SET country = 'C9' WHERE id = 6");
    purge("where => 'consent IS NULL'");
    assertThat(count()).isEqualTo(72);

    call("strip", "columns => 'email', where => 'id < 3'");
    call("strip", "columns => 'user', method => 'hash', where => 'id < 3'");
    call("reindex", "granularity => 'month'");
    killNow();
    purge(
        "where => \"email IS NULL OR user NOT LIKE 'user%' OR consent IS NOT TRUE OR email ="
            + " 'mail4@example.org'\"");
    assertThat(count()).isEqualTo(71);
    assertThat(call("verify", "where => 'consent IS NULL'"))
        .containsEntry("clean", false)
        .containsEntry("uncertain_rows", 70L);
  }

  @Test
  void followsRenamesAndReachesDroppedColumnsAndEarlierTables() {
    createEvents();
    sql(
        "CREATE OR REPLACE TABLE events AS SELECT __time, id, user AS email, email AS user FROM ("
            + events(100, 110)
            + ")");
    sql("ALTER TABLE events RENAME COLUMN user TO spare");
    sql("ALTER TABLE events RENAME COLUMN email TO user");
    sql("ALTER TABLE events DROP COLUMN spare");
    purge("where => \"user = 'user1' OR spare = 'mail100@example.org'\"");

    assertThat(Stream.of("user1", "mail100@").filter(this::stored)).isEmpty();
    assertThat(
            List.of(
                count(),
                number("SELECT count(email) FROM events VERSION AS OF 0"),
                number("SELECT count(user) FROM events VERSION AS OF 1")))
        .containsExactly(7L, 60L, 7L);
  }

  @Test
  void spansANamespaceWithOneToken() {
    for (String table : List.of("a", "dropped", "held")) {
      sql("CREATE TABLE db." + table + " AS " + events(0, 12));
    }
    sql("CREATE TABLE db.lacking AS SELECT __time FROM db.a");
    createEvents();
    sql("DROP TABLE db.dropped");
    sql("ALTER TABLE db.held SET TBLPROPERTIES ('hold' = 'true')");
    String call = "CALL winnow.system.purge(namespace => 'db', where => \"user = 'user1'\"";
    List<String> tokens = rows(sql(call + ")").select("token").distinct());

    Dataset<Row> result = sql(call + ", confirm => '" + tokens.get(0) + "')");
    assertThat(tokens).hasSize(1);
    assertThat(rows(result.select("table", "status", "rows_matched")))
        .containsExactly(
            "db.a,gone,2", "db.dropped,gone,2", "db.held,failed,0", "db.lacking,not_searched,0");
    assertThat(rows(result.select("note")).toString())
        .contains("legal hold", "Unknown column 'user'");
    assertThat(
            rows(
                sql("CALL winnow.system.verify(all => true, where => \"user = 'user1'\")")
                    .filter("NOT clean")
                    .select("table")))
        .containsExactly("db.held", "default.events");
    assertThat(failure("CALL winnow.system.purge(all => true, where => 'usr = 1')"))
        .contains("Unknown column 'usr'");
  }

  // apache/druid 3525
  @Test
  void removesTheStraysThatHoldTheSubjectOrCannotBeRead() throws IOException {
    createEvents("'subject' = 'user'");
    var data = directory("events").resolve("data");
    byte[] whole = Files.readAllBytes(dataFiles("events").get(0));
    sql("CREATE TABLE other AS " + events(2, 4));
    Files.write(data.resolve("whole.parquet"), whole);
    Files.write(data.resolve(".truncated"), Arrays.copyOf(whole, whole.length / 2));
    Arrays.fill(whole, 10, whole.length / 4, (byte) 0);
    Files.write(data.resolve("garbled.parquet"), whole);
    var innocent = Files.copy(dataFiles("other").get(0), data.resolve("innocent.parquet"));

    assertThat(purge(USER1)).containsEntry("strays_deleted", 3L);
    assertThat(dataFiles("events")).hasSize(4).contains(innocent);
  }

  // delta-io/delta-rs 4646
  @Test
  void aDeclinedDeleteLeavesNoReceiptThatSaysGone() {
    createEvents("'subject' = 'user'");
    FaultyFileSystem.on(
        (call, path) -> {
          if (call == Call.DELETE) {
            throw new FaultyFileSystem.Declined();
          }
        });

    assertThat(refusal("purge", USER1 + ", no_regrets => true")).contains("still there");
    assertThat(rows("SELECT status, finished FROM events.erasures"))
        .containsExactly("hidden,false");
  }

  /**
   * The storage stops answering at some call, as it would seem to if the process had been killed.
   */
  @Test
  void killedAtAnyPointItFinishesWhenRunAgain() throws IOException {
    int unfinished = 0;
    for (int step = 1; ; step++) {
      org.apache.commons.io.FileUtils.deleteDirectory(directory("events").toFile());
      sql("CREATE TABLE events TBLPROPERTIES ('subject' = 'user') AS " + events(0, 24));
      sql("DELETE FROM events WHERE id = 2");
      AtomicInteger left = new AtomicInteger(step);
      FaultyFileSystem.on(
          (call, path) -> {
            boolean writes = call != Call.OPEN && call != Call.READ_LOG && call != Call.CLOSE;
            if ((writes ? left.decrementAndGet() : left.get()) <= 0) {
              throw new IOException("killed");
            }
          });
      boolean failed = org.assertj.core.api.Assertions.catchThrowable(() -> purge(USER1)) != null;
      FaultyFileSystem.reset();
      if (!failed) {
        break;
      }
      assertThat(stored("user1") && number("SELECT count_if(finished) FROM events.erasures") > 0)
          .isFalse();
      unfinished += (int) number("SELECT count_if(NOT finished) FROM events.erasures");

      purge(USER1);
      assertThat(rows("SELECT DISTINCT status FROM events.erasures"))
          .as("step " + step)
          .containsExactly("gone");
      assertThat(stored("user1")).isFalse();
      assertThat(List.of(count(), number("SELECT count(id) FROM events VERSION AS OF 0")))
          .containsExactly(19L, 20L);
    }
    assertThat(unfinished).isGreaterThan(8);
  }

  @Test
  void aQueryThatLosesItsFileFails() {
    createEvents();
    Dataset<Row> planned = sql("SELECT * FROM events");
    planned.queryExecution().executedPlan();
    purge("where => 'id = 70'");

    assertThat(failure(planned::collect)).contains("a purge or a kill", "Run it again");
  }

  @Test
  void aLostLedgerSecretStopsWrites() throws IOException {
    createEvents("'subject' = 'user'");
    purge(USER1);
    Files.delete(root.resolve("warehouse/_keys/ledger"));

    assertThat(failure("INSERT INTO events " + events(0, 5))).contains("ledger secret");
  }

  @Test
  void aReplayedLedgerMakesABackupCleanAgain() throws IOException {
    createEvents("'subject' = 'user'");
    sql("INSERT INTO events (__time, id, user) VALUES (timestamp'2024-07-01', 499, 'user1')");
    org.apache.commons.io.FileUtils.copyDirectory(
        directory("events").toFile(), root.resolve("backup").toFile());
    purge(USER1 + ", reference => 'T-7'");
    call("export_ledger", "to => '" + root + "/ledger'");
    assertThat(Bytes.found(root.resolve("ledger"), "user1")).isFalse();
    org.apache.commons.io.FileUtils.deleteDirectory(directory("events").toFile());
    Files.move(root.resolve("backup"), directory("events"));
    sql("INSERT INTO events (__time, id, user) VALUES (timestamp'2024-07-02', 500, 'user1')");
    CLOCK.advance(Duration.ofDays(100));

    String from = "from => '" + root + "/ledger'";
    call("replay_ledger", from + ", confirm => '" + call("replay_ledger", from).get("token") + "'");
    sql("INSERT INTO events " + events(1, 2));
    assertThat(rows("SELECT id FROM events WHERE user = 'user1'")).containsExactly("500");
    assertThat(call("verify", USER1))
        .containsEntry("clean", true)
        .containsEntry("reference", "T-7")
        .containsEntry("purged_at", Instant.parse("2024-06-01T00:00:00Z"));
  }

  @Test
  void aFieldAddedLaterIsUnknownHoweverItIsSpelt() {
    sql(
        "CREATE TABLE events AS SELECT timestamp'2024-01-01' AS __time, 1 AS id, named_struct('k',"
            + " 1) AS s");
    sql("ALTER TABLE events ADD COLUMNS (s.email STRING, late INT)");

    for (String where :
        List.of("s['email'] IS NULL", "s.email IS NULL", "exists(array(1), x -> late IS NULL)")) {
      assertThat(call("purge", "where => \"" + where + "\""))
          .as(where)
          .containsEntry("rows_matched", 0L);
    }
  }

  @Test
  void aKeyOfAnotherTypeHidesNoRowThatTheOthersName() {
    sql(
        "CREATE TABLE events TBLPROPERTIES ('subject' = 'id') AS SELECT __time, string(id) AS id"
            + " FROM ("
            + events(0, 9)
            + ")");
    sql("CREATE OR REPLACE TABLE events AS SELECT __time, bigint(id) AS id FROM events");
    sql("CREATE TABLE names TBLPROPERTIES ('subject' = 'user') AS " + events(0, 9));
    purge("where => 'id = 4'");
    sql("CALL winnow.system.purge(all => true, keys => 'user1,7', no_regrets => true)");

    assertThat(
            List.of(
                count(),
                number("SELECT count(id) FROM events VERSION AS OF 0"),
                number("SELECT count(id) FROM names")))
        .containsExactly(7L, 7L, 7L);
  }

  @Test
  void worksOnColumnsOfFixedAndLimitedLength() {
    sql(
        "CREATE TABLE events (__time TIMESTAMP, id INT, user CHAR(8), country VARCHAR(2))"
            + " TBLPROPERTIES ('subject' = 'user')");
    String insert =
        "INSERT INTO events SELECT __time, id, user, country FROM (" + events(0, 6) + ")";
    sql(insert);
    sql("CREATE TEMP VIEW many AS SELECT concat('user', id + 4) AS user FROM range(2000)");
    assertThat(call("verify", "keys => 'many'")).containsEntry("visible_rows", 2L);
    purge("keys => 'many'");
    purge(USER1);
    sql(insert);

    assertThat(rows("SELECT DISTINCT id FROM events")).containsExactly("0", "2", "3");
    assertThat(sql("SHOW CREATE TABLE events").first().getString(0)).contains("CHAR(8)");
    assertThatThrownBy(() -> sql("INSERT INTO events VALUES (now(), 1, 'a', 'long')"))
        .hasMessageContaining("EXCEED_LIMIT_LENGTH");
  }

  @Test
  void noUndoSwitchesTheLedgerOff() {
    createEvents();
    sql(
        "ALTER TABLE events SET TBLPROPERTIES ('subject' = 'user', 'strip.columns' = 'email',"
            + " 'strip.after' = 'P1D')");
    purge(USER1);
    assertThat(refusal("revert", "commit => 1")).contains("Cannot change the subject");

    sql("ALTER TABLE events DROP COLUMNS (user, email)");
    call("restore", "commit => 1");
    sql("INSERT INTO events " + events(1, 2));
    assertThat(count()).isEqualTo(60);
    assertThat(rows("SHOW TBLPROPERTIES events"))
        .contains("strip.columns,email", "strip.after,P1D");
  }

  @Test
  void aPredicateThatFailsOnAValueLeavesNoOpenReceipt() {
    createEvents();
    assertThatThrownBy(() -> purge("where => 'int(user) = 5'"))
        .hasMessageContaining("CAST_INVALID_INPUT");

    assertThat(rows("SELECT status, finished FROM events.erasures"))
        .containsExactly("refused,false");
    assertThat(call("audit", "")).containsEntry("passed", true);
  }

  @Test
  void runsNoQueryForHashesThatStatisticsRuleOut() throws Exception {
    List<Integer> jobs = new ArrayList<>();
    for (String other : List.of("ann", "vic")) {
      sql(
          "CREATE TABLE %1$s AS SELECT /*+ COALESCE(1) */ * FROM VALUES ('tom'), ('%1$s') AS t(name)"
              .formatted(other));
      spark.sparkContext().setJobGroup(root + other, "purge", false);
      try {
        assertThat(
                first(
                    "CALL system.purge(table => '"
                        + other
                        + "', where => \"name = 'tom'\", no_regrets => true)"))
            .containsEntry("status", "gone");
      } finally {
        spark.sparkContext().clearJobGroup();
      }
      spark.sparkContext().listenerBus().waitUntilEmpty();
      jobs.add(spark.sparkContext().statusTracker().getJobIdsForGroup(root + other).length);
    }

    // Only between "ann" and "tom" can there be a value that starts with "hmac:".
    assertThat(jobs.get(0)).isEqualTo(jobs.get(1) + 1);
  }
}
