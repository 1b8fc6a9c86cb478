package dev.winnow.jobs;

import static org.apache.spark.sql.functions.lit;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class KindsTest extends JobTest {
  private static final String RING = "'kind' = 'ring', 'ring.capacity' = '10'";

  private void createPrices(String more) {
    sql(
        "CREATE TABLE events (__time TIMESTAMP, Sym STRING, Price DOUBLE) TBLPROPERTIES ('kind' ="
            + " 'keyed', 'key' = 'Sym'"
            + more
            + ")");
    insert("(1, 'A0', 10), (1, 'A1', 20), (1, 'A2', 30)");
  }

  private void insert(String daysAndPrices) {
    sql(
        "INSERT INTO events SELECT make_date(2024, 1, col1), col2, col3 FROM VALUES "
            + daysAndPrices);
  }

  private List<String> prices() {
    return rows("SELECT Sym, int(Price), day(__time) FROM events");
  }

  private List<Long> ids() {
    return sql("SELECT id FROM events ORDER BY id").collectAsList().stream()
        .map(row -> row.getLong(0))
        .toList();
  }

  @Test
  void aKeyedTableDeletesByKeyAlone() {
    createPrices("");
    sql("CREATE TEMPORARY VIEW gone AS SELECT * FROM VALUES 'A0', 'absent' AS t(Sym)");
    call("delete", "keys => 'gone'");
    assertThat(prices()).containsExactly("A1,20,1", "A2,30,1");
    call("delete", "keys => array('A1')");
    assertThat(prices()).containsExactly("A2,30,1");

    sql("ALTER TABLE events ADD COLUMN trader STRING");
    sql("ALTER TABLE events SET TBLPROPERTIES ('subject' = 'trader')");
    assertThat(refusal("delete", "keys => array('A2')")).contains("key or its subject");
  }

  @Test
  void theLastDuplicateWinsAndAKeyMayMove() {
    createPrices("");
    insert("(5, 'A0', 11), (9, 'A3', 40), (2, 'A0', 12)");
    assertThat(prices()).containsExactly("A0,12,2", "A1,20,1", "A2,30,1", "A3,40,9");
    assertThat(commits()).isEqualTo(3);
    sql("UPDATE events SET Sym = 'A1' WHERE Sym = 'A3'");
    assertThat(prices()).containsExactly("A0,12,2", "A1,40,9", "A2,30,1");
    call(
        "ingest",
        "from => '"
            + write("in.csv", "__time,Sym,Price\n2024-01-07,A2,1\n2024-01-03,A2,2\n")
            + "'");
    assertThat(prices()).containsExactly("A0,12,2", "A1,40,9", "A2,2,3");
  }

  @Test
  void latestByOutranksArrival() {
    createPrices(", 'key.latest-by' = '__time'");
    insert("(5, 'A0', 11), (2, 'A0', 12)");
    insert("(3, 'A0', 13), (1, 'A1', 21)");
    assertThat(prices()).containsExactly("A0,11,5", "A1,21,1", "A2,30,1");
  }

  @Test
  void theColumnThatDecidesCannotBeStrippedOrDropped() {
    createPrices(", 'key.latest-by' = 'Price'");
    assertThat(refusal("strip", "columns => 'Price'")).contains("key.latest-by");
    assertThat(failure("ALTER TABLE events DROP COLUMN Price")).contains("key.latest-by");
  }

  @Test
  void aPurgedSubjectsRowDisplacesNoOther() {
    createEvents("'kind' = 'keyed', 'key' = 'id', 'subject' = 'user'");
    call("purge", "keys => array('user1'), no_regrets => true");
    sql(
        "INSERT INTO events (__time, id, user) VALUES (date'2024-01-01', 100, 'bo'),"
            + " (date'2024-01-01', 100, 'user1')");
    sql("INSERT INTO events (__time, id, user) VALUES (date'2024-01-01', 100, 'user1')");
    assertThat(rows("SELECT user FROM events WHERE id = 100")).containsExactly("bo");
  }

  @Test
  void aNullKeyIsAnError() {
    createPrices("");
    assertThat(failure(() -> insert("(1, 'A0', 1), (1, NULL, 2)"))).contains("null in the key");
    assertThat(prices()).containsExactly("A0,10,1", "A1,20,1", "A2,30,1");
    assertThat(dataFiles("events")).hasSize(1);
    assertThat(failure("ALTER TABLE events DROP COLUMN Sym")).contains("key");
  }

  @Test
  void aKeyOfSeveralColumnsCannotBeBrokenByOtherJobs() {
    createEvents("'kind' = 'keyed', 'key' = 'user,email'");
    sql("INSERT INTO events " + events(70, 80));
    assertThat(count()).isEqualTo(80);
    assertThat(refusal("strip", "columns => 'email'")).contains("key");
    assertThat(refusal("mark_used", "interval => '2024/2025'")).contains("keyed");
    call("restore", "commit => 0");
    assertThat(count()).isEqualTo(72);
  }

  @Test
  void anAppendOnlyTableLosesRowsOnlyToRetentionAndErasure() {
    createEvents("'kind' = 'append-only', 'subject' = 'user'");
    sql("INSERT INTO events " + events(60, 72));
    for (String statement :
        List.of(
            "DELETE FROM events WHERE id = 1",
            "DELETE FROM events",
            "TRUNCATE TABLE events",
            "UPDATE events SET id = 0",
            "MERGE INTO events USING (SELECT 1 AS n) ON id = n WHEN MATCHED THEN DELETE",
            "INSERT OVERWRITE events " + events(0, 1),
            "REPLACE INTO events OVERWRITE ALL SELECT * FROM events PARTITIONED BY DAY",
            "CALL system.delete('events', where => 'id = 1')",
            "CALL system.reindex('events', remove => 'id = 1')",
            "CALL system.restore('events', commit => 0)",
            "CALL system.revert('events', commit => 1)",
            "CALL system.strip('events', 'email')")) {
      assertThat(failure(statement)).as(statement).contains("append-only");
    }
    assertThat(rows("SELECT id FROM events WHERE id > 5 ORDER BY id LIMIT 2"))
        .containsExactly("6", "7");
    assertThat(count()).isEqualTo(84);

    call("compact", "");
    call("retain", "rules => '[{\"type\": \"dropByInterval\", \"interval\": \"2024-01-01/P1D\"}]'");
    call("purge", "keys => array('user1'), no_regrets => true");
    call("strip", "columns => 'email', permanent => true, no_regrets => true");
    assertThat(rows("SELECT count(id), count(email) FROM events")).containsExactly("50,0");
    assertThat(number("SELECT count(*) FROM events.segments WHERE used")).isEqualTo(2);
  }

  @Test
  void aRingKeepsTheNewestByCommitThenByTime() {
    createEvents(RING);
    assertThat(ids()).containsExactly(62L, 63L, 64L, 65L, 66L, 67L, 68L, 69L, 70L, 71L);
    assertThat(call("audit", "")).containsEntry("passed", true);
    sql("INSERT INTO events " + events(22, 26) + " ORDER BY id DESC");
    sql("INSERT INTO events " + events(50, 54));
    assertThat(ids()).containsExactly(22L, 23L, 24L, 25L, 50L, 51L, 52L, 53L, 70L, 71L);
    call("compact", "");
    assertThat(failure("REPLACE INTO events OVERWRITE ALL SELECT * FROM events PARTITIONED BY DAY"))
        .contains("order of arrival");
    sql("INSERT INTO events " + events(0, 5));
    assertThat(ids()).containsExactly(0L, 1L, 2L, 3L, 4L, 25L, 50L, 51L, 52L, 53L);
  }

  @Test
  void compactionKeepsARingsOrderOfArrival() {
    createEvents(RING);
    for (int id = 20; id > 8; id -= 2) {
      sql("INSERT INTO events " + events(id, id + 2));
    }
    call("compact", "");
    assertThat(number("SELECT count(*) FROM events.segments WHERE used")).isEqualTo(1);
    sql("INSERT INTO events " + events(0, 3));
    assertThat(ids()).containsExactly(0L, 1L, 2L, 10L, 11L, 12L, 13L, 14L, 15L, 17L);

    sql("ALTER TABLE events SET TBLPROPERTIES ('kill.buffer-period' = 'PT0S')");
    assertThat(stored("mail16@")).isTrue();
    call("maintain", "");
    assertThat(stored("mail16@")).isFalse();
    assertThat(count()).isEqualTo(10);
  }

  @Test
  void aBlinkTableHoldsTheLastBatch() {
    createEvents("'kind' = 'blink'");
    sql("INSERT INTO events " + events(100, 102));
    assertThat(ids()).containsExactly(100L, 101L);
    sql("UPDATE events SET id = 5 WHERE id = 100");
    assertThat(ids()).containsExactly(5L, 101L);
    sql("INSERT INTO events " + events(0, 0));
    assertThat(count()).isZero();
    killNow();
    assertThat(dataFiles("events")).isEmpty();
  }

  @Test
  void aNewKindIsCheckedAgainstTheRows() {
    createEvents();
    String set = "ALTER TABLE events SET TBLPROPERTIES ";
    assertThat(failure(set + "(" + RING + ")")).contains("the table has 72");
    assertThat(failure(set + "('kind' = 'keyed', 'key' = 'country')")).contains("null in the key");
    assertThat(failure(set + "('kind' = 'keyed', 'key' = 'user')"))
        .contains("66 of its rows repeat a key");
    assertThat(failure(set + "('key' = 'user')")).contains("go together");

    call("reindex", "distinct_on => 'user'");
    assertThat(ids()).containsExactly(0L, 1L, 2L, 3L, 4L, 5L);
    sql(set + "('kind' = 'keyed', 'key' = 'user')");
    assertThat(refusal("restore", "commit => 0")).contains("kind");
    sql("INSERT INTO events " + events(6, 8));
    assertThat(ids()).containsExactly(2L, 3L, 4L, 5L, 6L, 7L);
  }

  @Test
  void aWriteIdIsCommittedOnce() throws Exception {
    createEvents();
    Path file = write("in.csv", "__time,id\n2024-02-01,100\n");
    for (int attempt = 0; attempt < 2; attempt++) {
      sql(events(0, 2)).writeTo("events").option("write-id", "first").append();
      sql(events(0, 3))
          .write()
          .format("winnow")
          .option("write-id", "second")
          .mode("append")
          .save(warehouse() + "/default/events");
      call("ingest", "from => '" + file + "', write_id => 'third'");
    }
    sql(events(0, 1)).writeTo("events").option("write-id", "first").overwrite(lit(true));
    assertThat(
            failure(() -> sql(events(0, 1)).writeTo("events").option("write_id", "first").append()))
        .contains("write-id");
    assertThat(count()).isEqualTo(78);
    assertThat(commits()).isEqualTo(4);
    assertThat(dataFiles("events")).hasSize(6);
  }
}
