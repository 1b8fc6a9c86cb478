package dev.winnow.jobs.restore;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.jobs.JobTest;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UndoTest extends JobTest {
  @Test
  void undropWorksUntilTheBufferEnds() {
    createEvents();
    assertThat(refusal("undrop", "")).contains("not dropped");
    sql("DROP TABLE events");
    assertThat(
            rows(
                sql("CALL winnow.system.undrop()")
                    .select("table", "recoverable_until", "recoverable", "rows")))
        .containsExactly("default.events,2024-06-08T00:00:00Z,true,72");
    CLOCK.advance(Duration.ofDays(6));
    call("maintain", "");
    call("undrop", "");
    assertThat(count()).isEqualTo(72);

    sql("DROP TABLE events");
    CLOCK.advance(Duration.ofDays(7));
    assertThat(refusal("undrop", "")).contains("has ended");
    sql("CALL winnow.system.maintain(all => true)");
    assertThat(dataFiles("events")).isEmpty();
    assertThat(refusal("undrop", "")).contains("killed");
  }

  @Test
  void dropPurgeRemovesAllDataAndKeepsTheLedgerAndReceipts() throws IOException {
    createEvents("'subject' = 'user', 'hold' = 'true'");
    assertThat(failure("DROP TABLE events PURGE")).contains("legal hold");
    sql("ALTER TABLE events UNSET TBLPROPERTIES ('hold')");
    call("purge", "keys => 'user1', no_regrets => true");
    sql("DELETE FROM events WHERE id = 2");
    Files.copy(dataFiles("events").get(0), directory("events").resolve("data/stray"));
    sql("DROP TABLE events PURGE");

    assertThat(dataFiles("events")).isEmpty();
    assertThat(rows("SELECT status FROM events.erasures")).containsExactly("gone");
    createEvents();
    assertThat(count()).isEqualTo(60);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "DELETE FROM events WHERE id < 30",
        "CALL winnow.system.strip('events', 'email', 'drop')",
        "CALL winnow.system.mark_unused('events', '2024/2025')",
        "INSERT OVERWRITE events SELECT * FROM events WHERE id = 1",
        "INSERT INTO events SELECT * FROM events",
        "ALTER TABLE events DROP COLUMN user"
      })
  void revertUndoesOneCommitAndKeepsLaterAppends(String mistake) {
    createEvents();
    List<String> expected = new ArrayList<>(rows("SELECT * FROM events"));
    sql(mistake);
    sql("INSERT INTO events (__time, id) VALUES (timestamp'2024-01-01', 500)");
    expected.add("2024-01-01T00:00:00Z,500,null,null,null");

    assertThat(call("revert", "commit => 1")).containsEntry("rows_after", 73L);
    assertThat(rows("SELECT * FROM events")).containsExactlyInAnyOrderElementsOf(expected);
  }

  @Test
  void revertRefusesWhatLaterCommitsBuiltOn() {
    createEvents();
    sql("DELETE FROM events WHERE id = 1");
    sql("DELETE FROM events WHERE id = 2");
    assertThat(refusal("revert", "commit => 1")).contains("commit 2 has changed its segments");
    assertThat(refusal("revert", "commit => 0")).contains("created");

    killNow();
    assertThat(refusal("revert", "commit => 2")).contains("killed");
    assertThat(refusal("revert", "commit => 3")).contains("changed no segment");
    assertThat(count()).isEqualTo(70);
  }

  @Test
  void revertDoesNotPretendToBringBackAColumnThatARewriteLeftBehind() {
    createEvents();
    sql("ALTER TABLE events DROP COLUMN email");
    call("reindex", "remove => 'id = 2'");

    assertThat(refusal("revert", "commit => 1")).contains("'email'", "rewritten");
  }
}
