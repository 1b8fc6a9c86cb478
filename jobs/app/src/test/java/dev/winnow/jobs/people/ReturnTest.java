package dev.winnow.jobs.people;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How a second run tells a person who has come back from rows that the first one missed. */
class ReturnTest extends PeopleTest {

  @ParameterizedTest
  @ValueSource(
      strings = {"CALL winnow.system.compact(table => 'events')", "UPDATE events SET e = e"})
  void aRowThatTheFirstRunDidNotReachHasNotComeBackByBeingRewritten(String rewrite) {
    createDeclared();
    sql("CREATE TABLE others TBLPROPERTIES ('identifier.user_id' = 'u') AS SELECT * FROM events");
    sql("INSERT INTO events VALUES (TIMESTAMP '2030-01-01', 'ann', NULL, NULL)");
    CLOCK.set("2024-07-01T00:00:00Z");
    sql("CALL winnow.system.erase(table => 'others', no_regrets => true, " + requests(ANN) + ")");
    CLOCK.set("2024-08-01T00:00:00Z");
    sql("INSERT INTO events VALUES (TIMESTAMP '2030-01-01', 'bob', NULL, NULL)");
    sql(rewrite);
    killNow();

    Dataset<Row> result = erase(requests(ANN));

    assertThat(rows(result.select("table", "status", "rows_returned")))
        .containsExactly("default.events,incomplete,0", "default.others,gone,0");
    assertThat(reasonsOf(result)).contains("In 1 row dated after", "under a new ticket");
    erase(requests("T2,ann,"));
    assertThat(brief(erase(requests(ANN)))).containsOnly("T1,gone,0,0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"ann@example.org", "ann"})
  void aMentionThatWasLeftHasNotComeBackByBeingDatedLater(String mention) {
    create(
        "u STRING, e STRING, friend STRING, note STRING",
        DECLARED,
        "'bob', NULL, NULL, '" + mention + "'");
    erase(requests(ANN));
    CLOCK.set("2024-08-01T00:00:00Z");
    sql("UPDATE events SET __time = TIMESTAMP '2024-07-01'");
    sql(
        "ALTER TABLE events SET TBLPROPERTIES ('mention.email' = 'note:*', 'mention.user_id' ="
            + " 'note')");

    assertThat(returns(erase(requests(ANN)))).containsExactly("incomplete,0");
  }

  @Test
  void aPersonHasComeBackIfTheirRowWasAppendedOrItsPlaceWasCleared() {
    create(
        "u STRING, e STRING, friend STRING, note STRING, cc STRING",
        DECLARED,
        "'bob', NULL, NULL, 'ann@example.org', NULL");
    assertThat(brief(erase(requests(ANN)))).containsExactly("T1,incomplete,0,0");
    CLOCK.set("2024-08-01T00:00:00Z");
    sql("INSERT INTO events (__time, u) VALUES (TIMESTAMP '2024-07-01', 'ann')");
    sql("ALTER TABLE events SET TBLPROPERTIES ('mention.email' = 'note')");
    assertThat(returns(erase(requests(ANN)))).containsExactly("gone,1");

    sql("UPDATE events SET e = 'new@example.org' WHERE u = 'ann'");
    killNow();
    sql("ALTER TABLE events SET TBLPROPERTIES ('mention.email' = 'note, cc')");

    assertThat(returns(erase(requests(ANN)))).containsExactly("gone,1");
  }

  @ParameterizedTest
  @CsvSource({"follow,NULL", "erase,lower('ann@example.org')"})
  void aRowThatTheFirstRunDidNotSeekHasNotComeBack(String contested, String address) {
    createDeclared("'ann', 'ann@example.org', NULL", "'bob', 'ann@example.org', NULL");
    sql("INSERT INTO events VALUES (TIMESTAMP '2030-01-01', 'bob', " + address + ", NULL)");
    CLOCK.set("2024-07-01T00:00:00Z");
    assertThat(returns(erase(requests(ANN) + ", contested => 'keep'"))).containsExactly("gone,0");
    rewriteLater();

    for (int run = 0; run < 2; run++) {
      assertThat(returns(erase(requests(ANN) + ", contested => '" + contested + "'")))
          .containsExactly("incomplete,0");
    }
  }

  @Test
  void anIdentifierStaysClearedThroughAnOpenMentionAndARename() {
    create(
        "u STRING, e STRING, friend STRING, note STRING",
        DECLARED,
        "'bob', NULL, NULL, 'ann@example.org'");
    assertThat(returns(erase(requests(ANN)))).containsExactly("incomplete,0");
    CLOCK.set("2024-07-02T00:00:00Z");
    sql("INSERT INTO events (__time, u) VALUES (TIMESTAMP '2024-07-01', 'ann')");
    rewriteLater();
    sql("ALTER TABLE events RENAME COLUMN u TO account");
    sql("ALTER TABLE events SET TBLPROPERTIES ('mention.email' = 'note')");

    assertThat(returns(erase(requests(ANN)))).containsExactly("gone,1");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ALTER TABLE events RENAME COLUMN u TO old; ALTER TABLE events RENAME COLUMN e TO u",
        "REPLACE TABLE events AS SELECT __time, e AS u, friend FROM events"
      })
  void aColumnIsNotClearedByTakingTheNameOfOneThatIs(String statements) {
    create("u STRING, e STRING, friend STRING", "'identifier.user_id' = 'u'", "'bob', NULL, NULL");
    sql("INSERT INTO events VALUES (TIMESTAMP '2030-01-01', NULL, 'ann', NULL)");
    CLOCK.set("2024-07-01T00:00:00Z");
    assertThat(returns(erase(file("ticket,user_id\nT1,ann")))).containsExactly("gone,0");
    rewriteLater();
    List.of(statements.split(";")).forEach(this::sql);
    sql("ALTER TABLE events SET TBLPROPERTIES ('identifier.user_id' = 'u')");

    assertThat(returns(erase(file("ticket,user_id\nT1,ann")))).containsExactly("incomplete,0");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ALTER TABLE events SET TBLPROPERTIES ('mention.user_id' = 'e')",
        "UPDATE events SET u = NULL"
      })
  void aFormerIdentifierIsNotClearedInTheRowsThatHaveThePresentOne(String statement) {
    create("u STRING, e STRING, friend STRING", "'identifier.user_id' = 'e'", "'cy', 'cy', NULL");
    sql("INSERT INTO events VALUES (TIMESTAMP '2030-01-01', 'bob', 'ann', NULL)");
    sql("ALTER TABLE events SET TBLPROPERTIES ('identifier.user_id' = 'u')");
    CLOCK.set("2024-07-01T00:00:00Z");
    assertThat(returns(erase(file("ticket,user_id\nT1,ann")))).containsExactly("gone,0");
    rewriteLater();
    sql(statement);
    killNow();

    assertThat(returns(erase(file("ticket,user_id\nT1,ann")))).containsExactly("incomplete,0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "NULL, 'ann@example.org', NULL, NULL|incomplete",
        "'cy', NULL, NULL, 'ann@example.org'|incomplete",
        "'bob', 'ann@example.org', NULL, 'ann@example.org'|gone"
      })
  void aSharedValueIsLeftToOthersOnlyInTheirRows(String row, String status) {
    create("u STRING, e STRING, friend STRING, note STRING", DECLARED, "'cy', NULL, NULL, NULL");
    sql("INSERT INTO events VALUES (TIMESTAMP '2030-01-01', " + row + ")");
    sql(
        "CREATE TABLE others TBLPROPERTIES (%s) AS SELECT 'bob' u, 'ann@example.org' e, '' friend"
            .formatted(DECLARED));
    CLOCK.set("2024-07-01T00:00:00Z");
    sql(
        "CALL winnow.system.erase(table => 'others', no_regrets => true, contested => 'keep', %s)"
            .formatted(requests(ANN)));
    rewriteLater();

    assertThat(returns(erase(requests(ANN)).where("table = 'default.events'")))
        .containsExactly(status + ",0");
  }

  @Test
  void aRowWhoseOlderCopyIsStillStoredGoesAndThePreviewSaysSo() {
    create("u STRING, e STRING, friend STRING", "'identifier.email' = 'e'", "'bob', NULL, NULL");
    sql("INSERT INTO events VALUES (TIMESTAMP '2030-01-01', 'ann', NULL, NULL)");
    CLOCK.set("2024-07-01T00:00:00Z");
    sql("CREATE TABLE others TBLPROPERTIES (" + DECLARED + ") AS SELECT * FROM events LIMIT 0");
    erase(requests(ANN));
    CLOCK.set("2024-08-01T00:00:00Z");
    sql("UPDATE events SET friend = 'cy'");
    sql("ALTER TABLE events SET TBLPROPERTIES (" + DECLARED + ")");

    assertThat(reasonsOf(all("erase", requests(ANN)))).isEmpty();
    assertThat(rows(erase(requests(ANN)).select("status", "rows_erased", "copies_erased")))
        .containsExactlyInAnyOrder("gone,1,1", "gone,0,0");
    assertThat(column("u")).containsExactly("bob");
  }

  /** Leaves no file that says when a row was first written. */
  private void rewriteLater() {
    CLOCK.set("2024-08-01T00:00:00Z");
    sql("UPDATE events SET friend = 'cy'");
    killNow();
  }

  private static List<String> returns(Dataset<Row> result) {
    return rows(result.select("status", "rows_returned"));
  }
}
