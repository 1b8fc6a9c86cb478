package dev.winnow.jobs.people;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.testing.FaultyFileSystem;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What one erasure takes, counts and doubts. */
class EraseTest extends PeopleTest {

  @Test
  void aMentionGoesAtEveryKindOfPathAndTheRestOfItsRowStays() {
    create(
        "id INT, n ARRAY<BIGINT>, d DECIMAL(20), c CHAR(8), m MAP<STRING, STRING>, k MAP<STRING,"
            + " INT>, v VARIANT, w VARIANT, j STRING, b BINARY",
        "'mention.user_id' = 'n, d, c, v:a.id, j:ids', 'mention.email' = \"m['to'], k:*, v:a.mail,"
            + " w:*, b:*\"",
        "1, array(7, NULL, 8, 7), 7, '007', map('to', 'ANN@example.org', 'cc', 'x'),"
            + " map('ann@example.org', 1, 'Ann@example.org', 2),"
            + " to_variant_object(named_struct('a', array(named_struct('id', 7, 'mail',"
            + " 'ann@example.org', 'on', DATE '2024-01-02')))), parse_json('{\"ann@example.org\":"
            + " [\"cc ann@example.org\", 1.5]}'), '{\"ids\": [7, \"7\", \"007\", 70], \"n\": 7}',"
            + " binary('<ann@example.org>')",
        "2, array(), 8, 'x', map('cc', 'y'), NULL, parse_json('{\"a\": {\"id\": 8}}'), NULL, 'not"
            + " json', NULL");

    assertThat(brief(erase(requests("T1,007,ann@example.org")))).containsExactly("T1,gone,0,14");

    assertThat(column("to_json(struct(* EXCEPT (__time, b))), string(b), schema_of_variant(v)"))
        .containsExactly(
            "{\"id\":1,\"n\":[null,null,8,null],\"m\":{\"to\":null,\"cc\":\"x\"},\"k\":{\"[erased]\":1,\"[erased]"
                + " 2\":2},\"v\":{\"a\":[{\"id\":null,\"mail\":null,\"on\":\"2024-01-02\"}]},\"w\":{\"[erased]\":[\"cc"
                + " [erased]\",1.5]},\"j\":\"{\\\"ids\\\": [null, \\\"7\\\", null, 70], \\\"n\\\":"
                + " 7}\"},<[erased]>,OBJECT<a: ARRAY<OBJECT<id: VOID, mail: VOID, on: DATE>>>",
            "{\"id\":2,\"n\":[],\"d\":8,\"c\":\"x      "
                + " \",\"m\":{\"cc\":\"y\"},\"v\":{\"a\":{\"id\":8}},\"j\":\"not"
                + " json\"},null,OBJECT<a: OBJECT<id: BIGINT>>");
    assertThat(everyByte().toLowerCase(Locale.ROOT)).doesNotContain("ann@example.org");
  }

  @Test
  void aRowCountsOnceHoweverHistoryHasCopiedIt() {
    create(
        "u STRING, e STRING, friend STRING, page STRING",
        DECLARED,
        "'ann', 'ann@example.org', NULL, 'a'",
        "'ann', 'ann@example.org', NULL, 'a'",
        "'bob', NULL, 'ann', 'b'");
    insert("'ann', NULL, NULL, 'c'", "'ann', NULL, NULL, 'd'");
    sql("DELETE FROM events WHERE page = 'c'");
    sql("UPDATE events SET page = 'e' WHERE page = 'd'");
    call("compact", "");
    call("strip", "columns => 'u', method => 'hash'");

    all("export", requests(ANN) + ", to => '" + root.resolve("out") + "'");
    Dataset<Row> result = erase(requests(ANN));

    assertThat(rows(result.select("status", "rows_erased", "values_erased", "copies_erased")))
        .containsExactly("gone,4,1,7");
    assertThat(rows(spark.read().json(root + "/out/T1/default.events.jsonl").select("page")))
        .containsExactly("a", "a", "c", "e");
    assertThat(rows("SELECT u, friend FROM events VERSION AS OF 1")).containsExactly("bob,null");
  }

  @Test
  void aRowCountsOnceAfterTheVersionBeforeItsUpdateHasBeenKilled() {
    createDeclared("'ann', NULL, NULL", "'bob', NULL, NULL");
    sql("UPDATE events SET friend = 'cy' WHERE u = 'ann'");
    killNow();

    assertThat(rows(erase(requests(ANN)).select("rows_erased", "copies_erased")))
        .containsExactly("1,1");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "keep|T1,gone,2,0|bob,ann@example.org;bob,null",
        "erase|T1,gone,3,0|bob,null",
        "follow|T1,gone,4,0|"
      })
  void aContestedRowStopsItsTicketUntilItIsSettled(String contested, String result, String left) {
    String[] source = {
      "'ann', NULL, NULL",
      "NULL, 'ann@example.org', NULL",
      "'bob', 'ann@example.org', NULL",
      "'bob', NULL, NULL"
    };
    createDeclared(source);
    Dataset<Row> stopped = erase(requests(ANN));
    assertThat(brief(stopped)).containsExactly("T1,incomplete,0,0");
    assertThat(reasonsOf(stopped)).contains("In 1 row, the ticket's email is found");
    assertThat(commits()).isEqualTo(2);

    assertThat(brief(erase(requests(ANN) + ", contested => '" + contested + "'")))
        .containsExactly(result);

    assertThat(String.join(";", column("u, e"))).isEqualTo(Objects.toString(left, ""));
    sql("TRUNCATE TABLE events");
    insert(source);
    assertThat(String.join(";", column("u, e")))
        .as("after a reload")
        .isEqualTo(Objects.toString(left, ""));
    assertThat(brief(erase(requests(ANN)))).as("again, with no decision").containsExactly(result);
  }

  @Test
  void aValueThatTurnsOutToBeSharedComesOffTheLedgerAndStaysInOthersRows() {
    createDeclared("NULL, 'ann@example.org', NULL");
    String spouse =
        "SELECT "
            + T
            + " AS __time, 'bob' AS u, 'ann@example.org' AS e, 'to ann@example.org' AS note";
    sql("CREATE TABLE orders AS " + spouse);
    erase(requests(ANN));
    sql(
        "ALTER TABLE orders SET TBLPROPERTIES ('subject' = 'u', 'identifier.user_id' = 'u',"
            + " 'identifier.email' = 'e', 'mention.email' = 'note:*')");

    assertThat(brief(erase(requests(ANN) + ", contested => 'keep'")))
        .containsExactly("T1,gone,0,0", "T1,gone,1,0");

    sql("INSERT INTO orders " + spouse);
    insert("NULL, 'ann@example.org', NULL");
    assertThat(rows("SELECT * FROM orders")).isEqualTo(rows(spouse + " UNION ALL " + spouse));
    assertThat(column("e")).isEmpty();

    erase(requests(ANN) + ", contested => 'erase'");
    sql("INSERT INTO orders " + spouse);
    assertThat(rows("SELECT * FROM orders")).isEmpty();
  }

  @Test
  void keepingSharedRowsHidesNoOtherTableAndLiftsNoLaterBlock() {
    createDeclared("'bob', 'ann@example.org', NULL");
    String own = "SELECT " + T + " AS __time, 'ann@example.org' AS e";
    sql("CREATE TABLE forgotten AS " + own);
    String keep = requests(ANN) + ", contested => 'keep'";
    assertThat(brief(erase(keep))).containsExactly("T1,gone,0,0", "T1,incomplete,0,0");

    sql("ALTER TABLE forgotten SET TBLPROPERTIES ('subject' = 'e', 'identifier.email' = 'e')");
    assertThat(brief(erase(keep))).containsExactly("T1,gone,0,0", "T1,gone,1,0");
    sql("INSERT INTO forgotten " + own);
    assertThat(rows("SELECT e FROM forgotten")).isEmpty();

    erase(requests("T2,bob,ann@example.org"));
    erase(keep);
    insert("'cy', 'ann@example.org', NULL");
    assertThat(column("u")).isEmpty();
  }

  @Test
  void aRowWhoseSubjectWasStrippedMayBeAStrangers() {
    createDeclared("'bob', 'ann@example.org', NULL");
    call("strip", "columns => 'u', permanent => true, no_regrets => true");

    assertThat(brief(erase(requests(ANN) + ", contested => 'follow'")))
        .containsExactly("T1,incomplete,0,0");
    assertThat(brief(erase(requests(ANN) + ", contested => 'erase'")))
        .containsExactly("T1,gone,1,0");
  }

  @Test
  void aTableThatCannotBeSearchedStopsEveryTicket() {
    createDeclared("'ann', NULL, NULL");
    sql("CREATE TABLE orders TBLPROPERTIES ('identifier.user_id' = 'u') AS SELECT * FROM events");
    FaultyFileSystem.on(
        (call, path) -> {
          if (call == FaultyFileSystem.Call.OPEN && path.toString().contains("/orders/data/")) {
            throw new IOException("busy");
          }
        });

    assertThat(brief(erase(requests(ANN)))).containsExactly("T1,failed,0,0", "T1,incomplete,0,0");

    assertThat(column("u")).containsExactly("ann");
  }

  @Test
  void aRowThatGoesWithItsOwnTicketContestsNoOther() {
    createDeclared(
        "'ann', 'home@example.org', NULL",
        "'bob', 'home@example.org', NULL",
        "'cy', 'flat@example.org', NULL",
        "'di', 'flat@example.org', NULL",
        "'ed', 'di@example.org', NULL");

    assertThat(
            brief(
                erase(
                    requests(
                        "T1,ann,home@example.org",
                        "T2,bob,home@example.org",
                        "T3,cy,flat@example.org",
                        "T4,di,di@example.org"))))
        .containsExactly("T1,gone,1,0", "T2,gone,1,0", "T3,incomplete,0,0", "T4,incomplete,0,0");
  }

  @Test
  void aSubjectThatIsNoKindIsFollowedInItsOwnTableAlone() {
    for (String table : List.of("events", "others")) {
      sql(
          "CREATE TABLE "
              + table
              + " (__time TIMESTAMP, u STRING, e STRING) TBLPROPERTIES ('subject' = 'u',"
              + " 'identifier.email' = 'e')");
      sql("INSERT INTO " + table + " VALUES (" + T + ", 'account-1', NULL)");
    }
    insert("'account-1', 'ann@example.org'");

    assertThat(brief(erase(file("ticket,email\nT1,ann@example.org") + ", contested => 'follow'")))
        .containsExactly("T1,gone,0,0", "T1,gone,2,0");

    insert("'account-1', NULL");
    assertThat(column("u")).isEmpty();
    assertThat(rows("SELECT u FROM others")).containsExactly("account-1");
  }

  @Test
  void aForgottenColumnIsFoundAndNamedWithWhatCoversIt() {
    create(
        "u STRING, e STRING, friend STRING, cc ARRAY<STRUCT<mail: STRING>>, url STRING",
        DECLARED,
        "'ann', NULL, NULL, NULL, 'ann@example.org'",
        "'bob', NULL, NULL, array(struct('ann@example.org')), '/invite?to=ann%40example.org'",
        "'cy', NULL, NULL, NULL, 'joann@example.org and ann'");
    sql("CREATE TABLE logs AS SELECT " + T + " AS __time, 'from ann@example.org' AS line");

    Dataset<Row> first = erase(requests(ANN));

    assertThat(brief(first)).containsExactly("T1,incomplete,0,0", "T1,incomplete,1,0");
    assertThat(reasonsOf(first))
        .contains(
            "Add cc.mail to the table's property mention.email",
            "In 1 row, the ticket's email is in url",
            "Add line:* to");
    assertThat(rows(first.select("note").distinct()))
        .containsExactly("Too short to seek in other columns: user_id.");
    assertThat(rows("SELECT status FROM events.erasures")).containsExactly("incomplete");

    sql("ALTER TABLE events SET TBLPROPERTIES ('mention.email' = 'cc.mail, url:*')");
    sql("ALTER TABLE logs SET TBLPROPERTIES ('mention.email' = 'line:*')");
    assertThat(brief(erase(requests(ANN)))).containsExactly("T1,gone,0,1", "T1,gone,1,2");
    assertThat(column("url")).containsExactly("/invite?to=[erased]", "joann@example.org and ann");
  }

  @Test
  void declarationsReachRenamedDroppedAndReplacedColumns() {
    createDeclared("'ann', NULL, NULL", "'bob', NULL, 'ann'");
    sql("ALTER TABLE events RENAME COLUMN u TO account");
    sql("ALTER TABLE events DROP COLUMN friend");
    sql("CREATE OR REPLACE TABLE events AS SELECT * FROM events");

    assertThat(brief(erase(requests(ANN)))).containsExactly("T1,gone,1,1");

    assertThat(rows("SELECT u, friend FROM events VERSION AS OF 1")).containsExactly("bob,null");
  }

  @Test
  void aShortKeyInAColumnThatADeclaredOneMayComeFromIsADoubt() {
    create("old STRING", "", "'ann'");
    sql(
        "CREATE OR REPLACE TABLE events TBLPROPERTIES ('identifier.user_id' = 'u') AS SELECT"
            + " __time, old AS u FROM events");

    Dataset<Row> result = erase(file("ticket,user_id\nT1,ann"));

    assertThat(brief(result)).containsExactly("T1,incomplete,1,0");
    assertThat(reasonsOf(result)).contains("is in old, which the table no longer has");
  }

  @Test
  void aColumnThatWasTheIdentifierIsADoubtInRowsThatHaveNoOther() {
    create("old BIGINT, u STRING", "'identifier.user_id' = 'old'", "7, NULL", "8, 'cy'");
    sql("ALTER TABLE events SET TBLPROPERTIES ('identifier.user_id' = 'u')");

    Dataset<Row> result = erase(file("ticket,user_id\nT1,7\nT2,8"));

    assertThat(brief(result)).containsExactly("T1,incomplete,0,0", "T2,gone,0,0");
    assertThat(reasonsOf(result)).contains("Add old to the table's property identifier.user_id");
  }

  @Test
  void aRowThatAMergeDeletedIsNotTheOneThatItInserted() {
    createDeclared("'ann', 'old', NULL");
    sql(
        "MERGE INTO events USING (SELECT "
            + T
            + " AS __time, 'ann' AS u, explode(array('old', 'new')) AS e, NULL AS friend) s"
            + " ON events.e = s.e WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT *");

    assertThat(call("export", requests(ANN) + ", to => '" + root.resolve("out") + "'"))
        .containsEntry("rows", 2L);
  }

  @Test
  void aRowThatHasLostTheTicketsIdentifierAndHasAnotherIsADoubt() {
    createDeclared("'ann', 'ann@example.org', NULL", "NULL, 'cy@example.org', NULL");
    call("strip", "columns => 'e', permanent => true, no_regrets => true");

    Dataset<Row> result = erase(requests("T1,,ann@example.org", "T2,bob,bob@example.org"));

    assertThat(brief(result)).containsExactly("T1,incomplete,0,0", "T2,gone,0,0");
    assertThat(reasonsOf(result)).contains("In 1 row, email has been stripped");
  }

  @Test
  void aHashThatWasFollowedToFindsTheRowsThatAreNotHashed() {
    createDeclared("'ann', 'ann@example.org', NULL");
    call("strip", "columns => 'u', method => 'hash'");
    killNow();
    insert("'ann', NULL, NULL", "'bob', NULL, NULL");

    assertThat(brief(erase(requests("T1,,ann@example.org") + ", contested => 'follow'")))
        .containsExactly("T1,gone,2,0");

    insert("'ann', NULL, NULL");
    assertThat(column("u")).containsExactly("bob");
  }

  @Test
  void hashesWithoutTheirSecretAreADoubt() {
    createDeclared("'hmac:" + "0".repeat(32) + "', NULL, NULL");

    assertThat(reasonsOf(erase(requests(ANN)))).contains("the warehouse has no hash secret");
  }

  @Test
  void theSameRequestsGiveTheFirstErasureAndWhoHasComeBack() {
    createDeclared("'ann', NULL, NULL");
    String future = "INSERT INTO events VALUES (TIMESTAMP '2030-01-01', 'ann', NULL, NULL)";
    sql(future);
    erase(requests(ANN));
    CLOCK.set("2024-07-01T00:00:00Z");
    sql(future);
    sql(
        "INSERT INTO events VALUES (TIMESTAMP '2024-06-15', 'ann', NULL, NULL), (TIMESTAMP"
            + " '2024-06-15', 'bob', NULL, 'ann')");

    assertThat(
            rows(
                erase(requests(ANN)).select("status", "rows_erased", "rows_returned", "erased_at")))
        .containsExactly("gone,2,2,2024-06-01T00:00:00Z");

    assertThat(column("u, friend")).containsExactly("ann,null", "bob,ann");
    assertThat(evidence("T1.html"))
        .contains("1 June 2024", "1 July 2024", "2 rows dated after the erasure");
    assertThat(reasonsOf(all("export", requests(ANN) + ", to => '" + root.resolve("out") + "'")))
        .contains("under a new ticket");
    assertThat(brief(erase(requests("T2,ann,")))).containsExactly("T2,gone,1,1");
  }

  @Test
  void aTableThatTheFirstRunDidNotReachLosesItsOldRowsWhateverTheirDate() {
    createDeclared();
    sql(
        "CREATE TABLE plans TBLPROPERTIES ('identifier.user_id' = 'u') AS SELECT TIMESTAMP"
            + " '2030-01-01' AS __time, 'ann' AS u");
    CLOCK.set("2024-07-01T00:00:00Z");
    call("erase", requests(ANN) + ", no_regrets => true");

    assertThat(brief(erase(requests(ANN)))).containsExactly("T1,gone,0,0", "T1,gone,1,0");
  }

  @Test
  void orphansTheLogAndDamagedFilesAreSearchedOrDoubted() throws IOException {
    createDeclared("'ann', 'ann@example.org', NULL");
    Files.copy(dataFiles("events").get(0), directory("events").resolve("data/copy.parquet"));
    sql("ALTER TABLE events SET TBLPROPERTIES ('contact' = 'write to bob@example.org')");

    assertThat(brief(erase(requests(ANN, "T2,,bob@example.org"))))
        .containsExactly("T1,gone,1,0", "T2,incomplete,0,0");
    assertThat(everyByte()).doesNotContain("ann@example.org");

    insert("'cy', NULL, NULL");
    Files.writeString(dataFiles("events").get(0), "damaged");
    assertThat(reasonsOf(erase(requests("T3,cy,")))).contains("cannot be read");
  }

  @Test
  void aPreviewChangesNothingAndATicketsNameStaysText() {
    createDeclared("'ann', NULL, NULL");
    String requests = requests("<img src=x onerror=alert(1)>&,ann,");
    String before = everyByte();

    assertThat(rows(all("erase", requests).select("status", "rows_erased")))
        .containsExactly("preview,1");
    assertThat(everyByte()).isEqualTo(before);

    erase(requests);
    assertThat(evidence("<img src=x onerror=alert(1)>&.html"))
        .contains("&lt;img src=x onerror=alert(1)&gt;&amp;")
        .doesNotContain("<img");
  }
}
