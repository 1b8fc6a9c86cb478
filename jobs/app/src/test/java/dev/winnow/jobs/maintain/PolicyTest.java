package dev.winnow.jobs.maintain;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.testing.FaultyFileSystem;
import dev.winnow.jobs.JobTest;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Policy does not lapse. */
class PolicyTest extends JobTest {
  private static final String STRIP = "'strip.columns' = 'e', 'strip.after' = 'P30D'";
  private static final String DROP_ALL = "'retention.rules' = '[{\"type\": \"dropForever\"}]'";

  private List<String> policy() {
    return rows("SHOW TBLPROPERTIES events").stream()
        .filter(row -> row.matches("(strip|retention).*"))
        .toList();
  }

  @Test
  void itOutlastsAReplaceUnlessItIsRestated() {
    create("u STRING, e STRING", STRIP, "'u1', 'secret'");

    sql("CREATE OR REPLACE TABLE events AS SELECT * FROM events");
    call("maintain", "");
    assertThat(column("e")).containsExactly("null");

    String renamed = " AS SELECT __time, u, e AS mail FROM events";
    assertThat(failure("CREATE OR REPLACE TABLE events" + renamed))
        .contains("its policy strips 'e'");
    sql(
        "CREATE OR REPLACE TABLE events TBLPROPERTIES ('strip.columns' = 'mail', "
            + DROP_ALL
            + ")"
            + renamed);
    assertThat(policy()).contains("strip.after,P30D", "strip.columns,mail");

    sql(
        "CREATE OR REPLACE TABLE events TBLPROPERTIES ('strip.columns' = '') AS SELECT * FROM"
            + " events");
    assertThat(policy()).hasSize(2).noneMatch(row -> row.startsWith("strip.after"));
  }

  @Test
  void aRestoreOfAnEarlierTableKeepsTodays() {
    createPeople("'u1', 'secret'");
    sql("CREATE OR REPLACE TABLE events TBLPROPERTIES (" + STRIP + ") AS SELECT * FROM events");
    sql("ALTER TABLE events RENAME COLUMN e TO mail");

    call("restore", "commit => 1");

    assertThat(policy()).containsExactly("strip.after,P30D", "strip.columns,e");
  }

  @Test
  void aTableThatIsCreatedAfterADropHasNone() {
    create("e STRING", STRIP + ", " + DROP_ALL);
    sql("DROP TABLE events");

    create("e STRING", "");

    assertThat(policy()).isEmpty();
  }

  @Test
  void aDroppedColumnLeavesTheStorageAfterTheBufferPeriod() {
    create(
        "u STRING, e STRING NOT NULL, s STRUCT<p: STRING>, a ARRAY<STRUCT<k: INT, q: STRING>>",
        "'kind' = 'append-only'",
        "'u1', 'secret-e', struct('secret-p'), array(struct(1, 'secret-q'), NULL)",
        "'u2', '', NULL, NULL");
    sql("ALTER TABLE events ADD COLUMN s.later INT");
    sql("ALTER TABLE events DROP COLUMNS (e, s.p, a.element.q)");
    CLOCK.advance(Duration.ofDays(6));
    sql("ALTER TABLE events DROP COLUMN u");

    call("maintain", "");
    assertThat(stored("secret-e")).isTrue();
    CLOCK.advance(Duration.ofDays(1));
    assertThat(call("audit", "").get("failures").toString())
        .contains("Dropped columns are past the buffer period");
    call("maintain", "");

    assertThat(Stream.of("secret-e", "secret-p", "secret-q").filter(this::stored)).isEmpty();
    assertThat(column("to_json(struct(s, a))"))
        .containsExactly("{\"s\":{},\"a\":[{\"k\":1},null]}", "{}");
    assertThat(rows("SELECT u, e FROM events VERSION AS OF 1"))
        .containsExactly("u1,null", "u2,null");
    assertThat(call("audit", "")).containsEntry("passed", true);
    long commits = commits();
    call("maintain", "");
    assertThat(commits()).isEqualTo(commits);
  }

  @Test
  void underAHoldNothingIsHiddenOrStripped() {
    create(
        "u STRING, e STRING, d STRING",
        "'hold' = 'true', 'kill.buffer-period' = 'PT0S', " + STRIP + ", " + DROP_ALL,
        "'u1', 'a', 'dropped'");
    sql("ALTER TABLE events DROP COLUMN d");

    call("maintain", "");

    assertThat(column("e")).containsExactly("a");
    assertThat(stored("dropped")).isTrue();
    assertThat(call("audit", "")).containsEntry("passed", true);
  }

  @Test
  void aHoldThatLandsDuringMaintenanceStopsIt() {
    create("e STRING", DROP_ALL, "'a'");
    FaultyFileSystem.beforeNextCommit(
        () -> sql("ALTER TABLE events SET TBLPROPERTIES ('hold' = 'true')"));

    assertThat(refusal("maintain", "")).contains("legal hold");

    assertThat(column("e")).containsExactly("a");
  }
}
