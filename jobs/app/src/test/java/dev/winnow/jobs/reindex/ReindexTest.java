package dev.winnow.jobs.reindex;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.testing.FaultyFileSystem;
import dev.winnow.core.testing.FaultyFileSystem.Call;
import dev.winnow.jobs.JobTest;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Encoders;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReindexTest extends JobTest {
  @Test
  void rewritesOnlyTheSegmentsThatHoldAMatchAndSaysThatBytesRemain() {
    createEvents();
    String request = "remove => 'id = 30', reference => 'TICKET-1'";
    assertThat(call("reindex", request + ", dry_run => true"))
        .containsEntry("rows_removed", 1L)
        .containsEntry("rows_after", 71L)
        .containsEntry("commit", null);
    assertThat(dataFiles("events")).hasSize(3);

    Map<String, Object> result = call("reindex", request);
    assertThat(result)
        .containsEntry("rows_removed", 1L)
        .containsEntry("segments_rewritten", 1L)
        .containsEntry("commit", 1L);
    assertThat((String) result.get("note")).contains("remain in storage", "until kill");
    assertThat(
            rows("SELECT operation, reference, rows_removed FROM events.history WHERE commit = 1"))
        .containsExactly("reindex,TICKET-1,1");
    assertThat(stored("mail30@")).isTrue();
    killNow();
    assertThat(stored("mail30@")).isFalse();
    assertThat(count()).isEqualTo(71);
  }

  @Test
  void aNullIsNeitherRemovedNorRefusedKeeping() {
    createEvents();
    call("reindex", "remove => \"country <> 'C1'\", interval => '2024-01-01/P1D'");
    call("reindex", "keep => \"country = 'C1'\"");

    assertThat(rows("SELECT country, count(*) FROM events GROUP BY 1"))
        .containsExactly("C1,36", "null,8");
  }

  @Test
  void touchesNoRowOutsideTheIntervalAndEmptiesWholeChunks() {
    createEvents();
    call("reindex", "remove => 'true', interval => '2024-01-01T22/2024-01-03T02'");

    assertThat(rows("SELECT id FROM events WHERE id BETWEEN 21 AND 50"))
        .containsExactly("21", "50");
    assertThat(number("SELECT count(*) FROM events.segments WHERE used")).isEqualTo(2);
  }

  @Test
  void splicesEveryTypeIntoFilesThatPlainSparkFiltersRightly() {
    sql(
        "CREATE TABLE events TBLPROPERTIES ('subject' = 'id', 'segment.target-bytes' = '12MB') AS "
            + everyType(45_000));
    String gone = "id % 1009 = 3 AND id < 9000 OR id BETWEEN 9990 AND 31000";
    call("reindex", "remove => '" + gone + "'");
    spark
        .read()
        .parquet(
            sql("SELECT path FROM events.segments WHERE used")
                .as(Encoders.STRING())
                .collectAsList()
                .toArray(String[]::new))
        .createOrReplaceTempView("plain");
    sql("SELECT * FROM (" + everyType(45_000) + ") WHERE NOT (" + gone + ")")
        .cache()
        .createOrReplaceTempView("expected");

    for (String filter :
        List.of(
            "true",
            "id IN (3, 4, 31001, 44999)",
            "text = 'é31002' OR huge < -497",
            "real > 6400 OR day < '1500-01-09'",
            "nested.a = 32000",
            "text IS NULL AND medium > 30990")) {
      String query =
          "SELECT count(*), sum(hash(to_json(struct(*)))) FROM %s WHERE "
              + filter.replace("%", "%%");
      assertThat(rows(query.formatted("plain")))
          .as(filter)
          .isEqualTo(rows(query.formatted("expected")))
          .isEqualTo(rows(query.formatted("events")));
    }
  }

  @Test
  void takesASubqueryAndRefreshesACachedTable() {
    createEvents();
    sql("CACHE TABLE events");
    sql("CREATE TEMP VIEW banned AS SELECT 'user1' AS name");
    call("reindex", "remove => 'user IN (SELECT name FROM banned)'");

    assertThat(count()).isEqualTo(60);
  }

  @Test
  void getsHiddenRowsOutOfTheFilesToo() {
    createEvents();
    sql("INSERT INTO events REPLACE WHERE id IN (5, 6) " + events(0, 0));
    assertThat(call("reindex", "remove => 'id = 5'"))
        .containsEntry("rows_removed", 0L)
        .containsEntry("segments_rewritten", 1L);
    killNow();

    assertThat(stored("mail5@") || stored("mail6@")).isFalse();
    assertThat(count()).isEqualTo(70);
  }

  @Test
  void changesTheGranularity() {
    createEvents();
    call("reindex", "keep => 'id <> 3', granularity => 'six_hour', interval => '2024-01-01/PT5H'");

    assertThat(rows("SELECT rows FROM events.segments WHERE used"))
        .containsExactly("24", "24", "5", "6", "6", "6");
    assertThat(count()).isEqualTo(71);
  }

  @Test
  void aLoserRedoesOnlyTheSegmentsThatChanged() {
    createEvents();
    FaultyFileSystem.beforeNextCommit(
        () -> call("strip", "columns => array('email'), interval => '2024-01-02/P1D'"));

    assertThat(call("reindex", "remove => \"user = 'user1'\"")).containsEntry("rows_removed", 12L);
    assertThat(rows("SELECT count(*), count(email) FROM events")).containsExactly("60,40");
    assertThat(dataFiles("events")).hasSize(3 + 1 + 3);
  }

  @Test
  void redoesOutputThatASweepTook() {
    createEvents();
    FaultyFileSystem.beforeNextCommit(() -> call("sweep", "older_than => 'PT0S'"));
    call("reindex", "remove => \"user = 'user1'\"");

    assertThat(count()).isEqualTo(60);
  }

  @Test
  void aFileThatCannotBeWrittenChangesNothing() {
    createEvents();
    FaultyFileSystem.on(
        (call, path) -> {
          if (call == Call.CLOSE) {
            throw new IOException("disk full");
          }
        });

    assertThat(refusal("reindex", "remove => 'id = 1'")).contains("disk full");
    assertThat(commits()).isEqualTo(1);
    assertThat(dataFiles("events")).hasSize(3);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "~~|nothing says what",
        "remove => 'id = 1', keep => 'id = 2'|cannot be used together",
        "remove => 'emial IS NULL'|nearest is 'email'",
        "keep => \"user = 'x'\"|Unknown column 'user'",
        "keep => \"id IN (SELECT id FROM range(3) WHERE user = 'x')\"|in a subquery",
        "remove => '__time < current_date'|current_date()",
        "keep => '\"email\" IS NULL'|is in quotes",
        "remove => 'rand() < 0.5'|not deterministic",
        "remove => 'id ='|Cannot read the predicate",
        "remove => ' '|it is empty",
        "remove => 'true', interval => '2025/2024'|reversed",
        "remove => 'true', interval => NULL|is or holds NULL",
        "remov => 'true'|nearest is 'remove'"
      })
  void refusesBadRequests(String arguments, String message) {
    sql("CREATE TABLE events (__time TIMESTAMP, id INT, email STRING)");

    assertThat(refusal("reindex", arguments)).contains(message);
  }

  @Test
  void aBareNameIsAColumnUnderReservedKeywordsToo() {
    createEvents();
    spark.conf().set("spark.sql.ansi.enforceReservedKeywords", true);
    sql("CALL winnow.system.reindex(`table` => 'events', keep => \"user = 'user1'\")");

    assertThat(count()).isEqualTo(12);
  }
}
