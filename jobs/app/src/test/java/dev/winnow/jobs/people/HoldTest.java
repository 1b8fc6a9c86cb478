package dev.winnow.jobs.people;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.testing.Bytes;
import dev.winnow.core.testing.FaultyFileSystem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Ann is held. Bob's row mentions her, and Cy's has nothing to do with her. */
class HoldTest extends PeopleTest {
  private static final String ANNS_CASE = "CASE-1,ann,";
  private static final String[] ROWS = {
    "'ann', 'ann@example.org', NULL",
    "'bob', 'bob@example.org', 'ann'",
    "'cy', 'cy@example.org', NULL"
  };

  private void holdAnn() {
    createDeclared(ROWS);
    assertThat(rows(all("hold", requests(ANNS_CASE)).select("status", "rows", "mentions")))
        .containsExactly("held,1,1");
  }

  private List<String> storedAddresses() {
    return Stream.of("ann", "bob", "cy").filter(name -> stored(name + "@example.org")).toList();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "DELETE FROM events; CALL system.kill('events', buffer_period => 'PT0S')",
        "DELETE FROM events WHERE u != 'x' AND e != 'di'; CALL system.maintain('events')",
        "CALL system.reindex('events', remove => 'u != \"di\"'); CALL system.maintain('events')",
        "CALL system.strip('events', columns => 'e'); CALL system.maintain('events')",
        "CALL system.strip('events', columns => 'e', method => 'drop', permanent => true,"
            + " no_regrets => true)",
        "CALL system.purge('events', where => 'true', no_regrets => true)",
        "ALTER TABLE events UNSET TBLPROPERTIES ('identifier.user_id', 'mention.user_id'); DROP"
            + " TABLE events PURGE",
        "CREATE OR REPLACE TABLE events AS SELECT __time FROM events; CALL"
            + " system.maintain('events')"
      })
  void onlyHeldRowsOutlast(String statements) {
    holdAnn();
    insert("'di', 'di', NULL");
    sql("CALL system.compact('events')");
    sql("ALTER TABLE events SET TBLPROPERTIES ('kill.buffer-period' = 'PT0S')");
    killNow();

    Stream.of(statements.split(";")).forEach(this::sql);

    assertThat(storedAddresses()).containsExactly("ann", "bob");
  }

  @Test
  void aKillAfterTheReleaseTakesWhatWasHeld() {
    holdAnn();
    sql("DROP TABLE events PURGE");
    assertThat(
            rows(
                all("export", requests(ANNS_CASE) + ", to => '" + root.resolve("out") + "'")
                    .select("rows")))
        .containsExactly("1");
    assertThat(refusal("restore", "commit => 1")).contains("killed");

    assertThat(rows(all("release", requests(ANNS_CASE)).select("status")))
        .containsExactly("released");
    killNow();

    assertThat(dataFiles("events")).isEmpty();
    assertThat(rows("SELECT operation FROM events.history")).contains("hold", "release");
  }

  @Test
  void aDryRunSaysWhatAHoldKeepsAndWhatItsReleaseLetsGo() {
    holdAnn();
    sql("TRUNCATE TABLE events");
    assertThat(call("kill", "buffer_period => 'PT0S', dry_run => true").toString())
        .contains("under a hold would stay");
    killNow();
    all("release", requests(ANNS_CASE));

    for (String job : List.of("kill", "maintain")) {
      assertThat(call(job, "dry_run => true").toString()).contains("left for a hold would go too");
    }
  }

  @Test
  void aKillUnderAHoldGivesUpAMissingFileAndKeepsADamagedOne() throws IOException {
    holdAnn();
    Path held = dataFiles("events").get(0);
    insert("'di', NULL, NULL");
    Files.delete(
        dataFiles("events").stream().filter(file -> !file.equals(held)).findFirst().orElseThrow());
    insert("'ed', NULL, NULL");
    Files.writeString(held, "damaged");
    sql("TRUNCATE TABLE events");

    killNow();

    assertThat(dataFiles("events")).containsExactly(held);
    assertThat(rows("SELECT status FROM events.segments")).containsExactly("held");
  }

  @Test
  void noPolicyTouchesHeldRowsAndAllOthersGo() {
    holdAnn();
    sql(
        "ALTER TABLE events SET TBLPROPERTIES ('kill.buffer-period' = 'PT0S', 'strip.columns' ="
            + " 'e', 'strip.after' = 'P1D', 'retention.rules' = '[{\"type\": \"dropForever\"}]')");

    call("maintain", "");
    long commits = commits();
    call("maintain", "");

    assertThat(column("e")).containsExactly("ann@example.org", "bob@example.org");
    assertThat(storedAddresses()).containsExactly("ann", "bob");
    assertThat(commits()).as("a second night has nothing to do").isEqualTo(commits);
    assertThat(call("audit", "")).containsEntry("passed", true);

    all("release", requests(ANNS_CASE));
    call("maintain", "");
    assertThat(dataFiles("events")).isEmpty();
  }

  @Test
  void aTicketThatMeetsAHoldIsSetAsideWholeAndAPurgeSaysSo() {
    holdAnn();

    assertThat(brief(erase(requests("T1,ann,", "T2,bob,", "T3,cy,"))))
        .containsExactly("T1,held,0,0", "T2,held,0,0", "T3,gone,1,0");
    insert("'bob', NULL, NULL", "'cy', NULL, NULL", "'cy', NULL, 'ann'");
    assertThat(column("u, friend"))
        .as("a hold outranks the ledger")
        .containsExactly("ann,null", "bob,ann", "bob,null", "cy,ann");

    Map<String, Object> purged = purge("keys => array('bob')");
    assertThat(purged).containsEntry("status", "incomplete").containsEntry("rows_matched", 1L);
    assertThat(reasons(purged)).contains("In 1 row, a person under a hold");
  }

  @Test
  void aHoldOnAllBindsLaterTablesAndEachTicketLiftsItsOwn() {
    holdAnn();
    call("hold", requests("CASE-2,ann,"));
    sql("CREATE TABLE later TBLPROPERTIES ('identifier.user_id' = 'u') AS SELECT * FROM events");
    sql("DROP TABLE later PURGE");
    assertThat(Bytes.everythingUnder(directory("later")))
        .contains("ann@example.org")
        .doesNotContain("cy@example.org");
    assertThat(refusal("release", requests(ANNS_CASE))).contains("Release it with all");

    assertThat(
            rows(
                all("release", requests(ANNS_CASE))
                    .filter("table = 'default.events'")
                    .select("status", "note")))
        .singleElement()
        .asString()
        .startsWith("held,Still under the hold of CASE-2");
  }

  @Test
  void aHoldThatLandsDuringAPurgeIsKept() {
    createDeclared(ROWS);
    FaultyFileSystem.on(
        (call, path) -> {
          if (call == FaultyFileSystem.Call.BEFORE_LOG_WRITE
              && path.getName().endsWith("03.json")) {
            FaultyFileSystem.reset();
            all("hold", requests(ANNS_CASE));
          }
        });

    assertThat(purge(where("true"))).containsEntry("status", "incomplete");

    assertThat(column("u")).containsExactly("ann", "bob");
  }

  @Test
  void aTablesOwnHoldShowsInHistoryAndHoldsOnlyTicketsWithRowsThere() {
    createDeclared(ROWS);
    sql("ALTER TABLE events SET TBLPROPERTIES ('hold' = 'true')");
    assertThat(brief(erase(requests("T1,cy,", "T2,di,"))))
        .containsExactly("T1,held,0,0", "T2,gone,0,0");
    call("revert", "commit => 2");

    assertThat(rows("SELECT commit, operation FROM events.history WHERE commit > 1"))
        .containsExactly("2,hold", "3,erase", "4,revert_release");
  }
}
