package dev.winnow.jobs.lake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.core.testing.Bytes;
import dev.winnow.jobs.JobRun;
import dev.winnow.jobs.erase.PurgePlan;
import dev.winnow.jobs.request.PredicateRequest;
import dev.winnow.jobs.request.Request;
import dev.winnow.spark.catalog.WarehouseCatalog;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.version.SparkInternals;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.roaringbitmap.RoaringBitmap;

/** A directory under a name in the warehouse. */
class LinkTest extends LakeTest {
  private void link(String more) {
    call("link", "to => '" + lake() + "'" + more);
  }

  private void set(String properties) {
    sql("ALTER TABLE events SET TBLPROPERTIES (" + properties + ")");
  }

  private String requests(String ticket, String user) {
    return "requests => '"
        + write(ticket + ".csv", "ticket,user\n" + ticket + "," + user + "\n")
        + "'";
  }

  private String maintain() {
    return (String) call("maintain", "").get("note");
  }

  /** The rows of one day of January 2024, in a file of their own. */
  private void putDay(int day) {
    put(day + ".parquet", events(24 * (day - 1), 24 * day));
  }

  @Test
  void aLinkHasPropertiesAndReceiptsAndUnlinkTouchesNoData() {
    append(events(0, 12), "user");
    link(", identifiers => 'user'");
    assertThat(rows("SHOW TABLES")).containsExactly("default,events,false");
    assertThat(count()).isEqualTo(12);
    assertThat(confirmed("purge", "keys => 'user1', reference => 'T-1'"))
        .containsEntry("table", "default.events")
        .containsEntry("status", "gone");
    assertThat(rows("SELECT reference, status, rows_erased, blocks_backfill FROM events.erasures"))
        .containsExactly("T-1,gone,2,false");
    assertThat(Bytes.found(root.resolve("warehouse"), "user1")).isFalse();

    Map<Path, String> before = contents();
    for (String statement :
        List.of(
            "INSERT INTO events SELECT * FROM events",
            "DELETE FROM events WHERE id = 2",
            "DROP TABLE events PURGE",
            "CALL winnow.system.compact('events')",
            "CALL winnow.system.sweep('events')",
            "CALL winnow.system.kill('events')")) {
      assertThat(failure(statement)).contains("it is a link");
    }
    assertThat(failure("ALTER TABLE events SET TBLPROPERTIES ('retention' = 'P1D')"))
        .contains("no time column");
    assertThat(failure("ALTER TABLE events SET TBLPROPERTIES ('kind' = 'ring')"))
        .contains("tables that Winnow writes");
    assertThat(failure("CALL winnow.system.link('other', '" + lake() + "/user=user2')"))
        .contains("shares files");
    call("unlink", "");
    assertThat(rows("SHOW TABLES")).isEmpty();
    assertThat(rows("SELECT reference FROM events.erasures")).containsExactly("T-1");
    assertThat(contents()).isEqualTo(before);
    assertThat(refusal("undrop", "")).contains("unlinked");
    assertThat(refusal("purge", where("id = 2"))).contains("unlinked");
    link("");
    assertThat(rows("CALL winnow.system.undrop()")).isEmpty();
    assertThat(count()).isEqualTo(10);
  }

  @Test
  void allReachesALinkAndAHoldBindsItsPathToo() {
    append(
        "SELECT *, nullif(concat('user', (id + 1) % 6), '') AS friend FROM (" + events(0, 6) + ")");
    link(", identifiers => 'user'");
    set("'mention.user' = 'friend'");
    sql("CREATE TABLE own TBLPROPERTIES ('identifier.user' = 'user') AS " + events(0, 6));
    assertThat(
            rows(
                sql("CALL winnow.system.erase(all => true, no_regrets => true, "
                        + requests("T1", "user1")
                        + ")")
                    .select("table", "status", "rows_erased", "values_erased")))
        .containsExactly("default.events,gone,1,1", "default.own,gone,1,0");
    assertThat(read("user, friend")).contains("user0,null").hasSize(5);

    call("hold", requests("H1", "user3"));
    assertThat(confirmed("purge", where("id >= 2"))).containsEntry("status", "incomplete");
    assertThat(read("id")).containsExactly("0", "2", "3");
    assertThat(refusal("unlink", "")).contains("legal hold");
    assertThat(failure("ALTER TABLE events UNSET TBLPROPERTIES ('mention.user')"))
        .contains("under a hold");
    call("release", requests("H1", "user3"));
    set("'hold' = 'true'");
    assertThat(failure(onPath("strip", "columns => 'friend', no_regrets => true")))
        .contains("legal hold");
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '"',
      delimiter = ';',
      value = {
        "string(id); 41; gone; 2",
        "double(id); 41; gone; 2",
        "binary(string(id)); 41; gone; 2",
        "array(id); 41; gone; 2",
        "double(id); 9007199254740993; incomplete; 0",
        "named_struct('a', id); 41; incomplete; 1",
        "parse_json(string(id)); 41; gone; 2"
      })
  void aPersonIsNotGoneWhileAFileMayHaveTheirIdInAnotherType(
      String drifted, String id, String status, long rows) {
    put("old.parquet", "SELECT id AS user FROM range(40, 43)");
    link(", identifiers => 'user'");
    put("new.parquet", "SELECT " + drifted + " AS user FROM range(40, 43)");
    assertThat(call("erase", requests("T1", id) + ", no_regrets => true"))
        .containsEntry("status", status)
        .containsEntry("rows_erased", rows);
  }

  @Test
  void aLaterRowHasComeBackOnlyInALinkThatARunHasCleared() {
    String later = "SELECT TIMESTAMP '2030-01-01' AS at, 'user1' AS user";
    String erase =
        "CALL winnow.system.erase(no_regrets => true, "
            + requests("T1", "user1")
            + ", table => '%s')";
    sql("CREATE TABLE own TBLPROPERTIES ('identifier.user' = 'user') AS " + events(0, 6));
    put("old.parquet", later);
    link(", identifiers => 'user', time_column => 'at'");
    sql(erase.formatted("own"));

    assertThat(first(erase.formatted("events")))
        .containsEntry("status", "incomplete")
        .containsEntry("rows_returned", 0L);

    confirmed("purge", "keys => 'user1'");
    assertThat(first(erase.formatted("events"))).containsEntry("status", "gone");
    put("new.parquet", later.replace("2030", "2031"));
    assertThat(first(erase.formatted("events")))
        .containsEntry("status", "gone")
        .containsEntry("rows_returned", 1L);

    call("unlink", "");
    sql(later).write().parquet(root.resolve("other").toString());
    call(
        "link",
        "to => '" + root.resolve("other") + "', identifiers => 'user', time_column => 'at'");
    assertThat(first(erase.formatted("events"))).containsEntry("status", "incomplete");
  }

  @ParameterizedTest
  @CsvSource({"user-0001,''", "bob,user-0001"})
  void aNewLinkIsNotClearedByTakingTheNameOfOneThatIs(String user, String note) {
    String row = "SELECT TIMESTAMP '2030-01-01' AS at, '%s' AS user, '%s' AS note";
    String erase = requests("T1", "user-0001") + ", no_regrets => true";
    put("old.parquet", row.formatted("bob", ""));
    link(", identifiers => 'user', time_column => 'at'");
    assertThat(call("erase", erase)).containsEntry("status", "gone");

    call("unlink", "");
    put("other.parquet", row.formatted(user, note));
    link(", identifiers => 'user', time_column => 'at'");

    assertThat(call("erase", erase))
        .containsEntry("status", "incomplete")
        .containsEntry("rows_returned", 0L);
  }

  @Test
  void aLinkRemembersWhatWasStripped() {
    append(events(0, 12));
    link("");
    call("strip", "columns => 'country', where => 'id < 6', no_regrets => true");
    call("unlink", "");
    link("");
    assertThat(purge(where("country IS NULL")))
        .containsEntry("status", "incomplete")
        .containsEntry("rows_matched", 0L);
  }

  @Test
  void withoutEnforceWhatIsDueIsReportedAndFailsTheAudit() {
    CLOCK.set("2024-01-04T00:00:00Z");
    IntStream.rangeClosed(1, 3).forEach(this::putDay);
    link(", time_column => '__time'");
    set("'retention' = 'P2D'");
    Map<Path, String> before = contents();
    assertThat(maintain()).contains("overdue for 24 rows in 1 file", "enforce");
    assertThat(contents()).isEqualTo(before);
    assertThat(call("audit", "")).containsEntry("passed", false).containsEntry("rows_overdue", 24L);
    set("'enforce' = 'true'");
    assertThat(call("maintain", "")).containsEntry("rows_dropped", 24L);
    assertThat(call("audit", "")).containsEntry("passed", true);
    assertThat(read("id")).hasSize(48);
  }

  @Test
  void maintainReadsOnlyWhatIsNewOrNowReached() throws IOException {
    CLOCK.set("2024-01-05T00:00:00Z");
    IntStream.rangeClosed(1, 4).forEach(this::putDay);
    link(", time_column => '__time', identifiers => 'user'");
    set(
        "'enforce' = 'true', 'retention' = 'P30D', 'strip.columns' = 'country', 'strip.after' ="
            + " 'P3D'");
    call("hold", requests("H1", "user3"));
    assertThat(maintain()).contains("Searched 4 of 4");
    assertThat(rows("SELECT DISTINCT user FROM events WHERE id < 24 AND country IS NOT NULL"))
        .containsExactly("user3");

    // A file that is opened again, even for its footer, now fails the job.
    Path newest = lake().resolve("4.parquet");
    byte[] bytes = Files.readAllBytes(newest);
    FileTime modified = Files.getLastModifiedTime(newest);
    Files.setLastModifiedTime(Files.write(newest, new byte[bytes.length]), modified);
    assertThat(call("maintain", ""))
        .containsEntry("status", "done")
        .extractingByKey("note")
        .asString()
        .contains("Searched 0 of 4");
    Files.setLastModifiedTime(Files.write(newest, bytes), modified);

    CLOCK.set("2024-01-06T00:00:00Z");
    putDay(5);
    assertThat(maintain()).contains("Searched 2 of 5");
    call("release", requests("H1", "user3"));
    assertThat(maintain()).contains("Searched 2 of 5");
    assertThat(number("SELECT min(id) FROM events WHERE country IS NOT NULL")).isEqualTo(48);
  }

  @Test
  void aBackfillIsErasedAgainAndAPersonWhoCameBackIsNot() {
    CLOCK.set("2024-01-02T00:00:00Z");
    putDay(1);
    link(", time_column => '__time', identifiers => 'user'");
    call("erase", requests("T1", "user1") + ", no_regrets => true");
    CLOCK.set("2024-01-04T00:00:00Z");
    putDay(1);
    putDay(3);
    assertThat(maintain()).contains("overdue for 4 rows");
    set("'enforce' = 'true'");
    assertThat(call("maintain", "")).containsEntry("rows_dropped", 4L);
    assertThat(rows("SELECT id FROM events WHERE user = 'user1'"))
        .containsExactly("49", "55", "61", "67");
    assertThat(maintain()).contains("Searched 0 of 2");
  }

  @Test
  void maintainFinishesAnInterruptedErasureAndNoEarlierOne() throws IOException {
    // The second day's rows are dated after both purges.
    CLOCK.set("2024-01-02T00:00:00Z");
    putDay(1);
    link(", time_column => '__time', identifiers => 'user'");
    purge("keys => 'user1'");
    putDay(2);
    StoredTable table =
        ((WarehouseCatalog) SparkInternals.catalog(spark, "winnow")).warehouse().table("events");
    JobRun dying =
        new JobRun(table, table.by("purge", null), false)
            .guardedBy(
                state -> {
                  throw new IllegalStateException("killed");
                });
    Request request = new PredicateRequest(spark, "user = 'user2'");
    assertThatThrownBy(
            () ->
                dying.erase(
                    PurgePlan.spec(table, "purge", request, false, new RoaringBitmap()), true))
        .hasMessage("killed");
    assertThat(call("audit", "")).containsEntry("unfinished_erasures", 1L);
    assertThat(call("maintain", "")).containsEntry("rows_dropped", 8L);
    assertThat(read("user")).doesNotContain("user2").contains("user1");
    assertThat(rows("SELECT status FROM events.erasures")).containsExactly("gone", "gone");
  }

  @Test
  void aHoldOnTheWarehouseBindsALaterLinkUntilItIsLifted() throws IOException {
    CLOCK.set("2024-01-02T00:00:00Z");
    sql("CREATE TABLE own TBLPROPERTIES ('identifier.user' = 'user') AS " + events(0, 6));
    sql(
        "CALL winnow.system.erase(all => true, no_regrets => true, "
            + requests("T1", "user1")
            + ")");
    sql("CALL winnow.system.hold(all => true, " + requests("H1", "user1") + ")");
    putDay(1);
    link(", time_column => '__time', identifiers => 'user'");
    set("'enforce' = 'true'");
    assertThat(refusal("unlink", "")).contains("legal hold");
    Path temporary = put("_temporary/a.parquet", events(0, 6));
    age(temporary, 9);
    assertThat(purge("keys => 'user2'")).containsEntry("status", "incomplete");
    assertThat(call("maintain", ""))
        .containsEntry("status", "done")
        .containsEntry("rows_dropped", 0L);
    assertThat(temporary).exists();
    sql("CALL winnow.system.release(all => true, " + requests("H1", "user1") + ")");
    assertThat(call("maintain", "")).containsEntry("rows_dropped", 6L);
    assertThat(temporary).doesNotExist();
    assertThat(read("user")).doesNotContain("user1", "user2");
  }

  @Test
  void whatDoesNotFitADutyIsAReasonAndHoldsUpNothingElse() {
    CLOCK.set("2024-01-04T00:00:00Z");
    put("a.parquet", "SELECT __time, id, country FROM (" + events(24, 48) + ")");
    link(", time_column => '__time'");
    set(
        "'subject' = 'id', 'enforce' = 'true', 'retention' = 'P3D', 'strip.columns' = 'country',"
            + " 'strip.after' = 'P1D'");
    purge("keys => '25'");
    put(
        "backfill.parquet",
        "SELECT __time, double(id) AS id, 'required' AS country FROM (" + events(24, 27) + ")");
    put("undated.parquet", "SELECT 25L AS id");
    Map<String, Object> result = call("maintain", "");
    assertThat(result).containsEntry("status", "incomplete").containsEntry("rows_dropped", 1L);
    assertThat((String) result.get("note"))
        .contains(
            "In 1 row, the time column __time is missing", "it is required in backfill.parquet");
    assertThat(lake().resolve("undated.parquet")).exists();
  }

  @Test
  void aLinkThatRetentionHasEmptiedIsInOrder() {
    putDay(1);
    link(", time_column => '__time'");
    set(
        "'enforce' = 'true', 'retention' = 'P3D', 'strip.columns' = 'country', 'strip.after' ="
            + " 'P1D'");
    assertThat(call("maintain", "")).containsEntry("rows_dropped", 24L);
    assertThat(call("maintain", "")).containsEntry("status", "done");
    assertThat(call("audit", "")).containsEntry("passed", true);
  }

  @Test
  void aLinkWhoseDirectoryHasGoneFailsAloneAndCanBeUnlinked() throws IOException {
    putDay(1);
    link("");
    sql("CREATE TABLE own AS " + events(0, 6));
    Files.move(lake(), root.resolve("moved"));
    assertThat(
            rows(
                sql("CALL winnow.system.purge(all => true, no_regrets => true, keys => '1',"
                        + " key_columns => 'id')")
                    .select("table", "status")))
        .containsExactly("default.events,failed", "default.own,gone");
    call("unlink", "");
    assertThat(rows("SHOW TABLES")).containsExactly("default,own,false");
  }
}
