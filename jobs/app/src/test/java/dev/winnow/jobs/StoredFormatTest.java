package dev.winnow.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.storage.Layout;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Warehouses of each format version, which every later build must open. Never write them anew. That
 * of version 1 has the 72 events, then: id 2 deleted, the second day's addresses hashed, that
 * column renamed, user1 purged, id 100 added with a write-id, a checkpoint, and id 50 deleted.
 */
class StoredFormatTest extends JobTest {
  @Test
  void aSealOfSeveralBlocksIsStillReadAndChecked() throws Exception {
    unpack("format-1-sealed");
    assertThat(rows("SELECT count_if(text = md5(string(id))) FROM large")).containsExactly("5000");

    // In the padding after Parquet's magic, which nothing but the seal covers.
    byte[] bytes = Files.readAllBytes(dataFiles("large").get(0));
    bytes[5]++;
    Files.write(dataFiles("large").get(0), bytes);
    assertThat(failure("SELECT * FROM large")).contains("the block at byte 0 fails its checksum");
  }

  @Test
  void version1OpensWhole() throws Exception {
    unpack("format-1-sealed");
    // So that the table opens only if its checkpoint is understood.
    Files.writeString(directory("events").resolve(Layout.entry(50)), "");

    assertThat(rows("SELECT count(id), sum(id), count_if(address LIKE 'hmac:%') FROM events"))
        .containsExactly("59,2196,20");
    assertThat(rows("SELECT count(id), count_if(email LIKE 'mail%') FROM events VERSION AS OF 0"))
        .containsExactly("60,60");
    assertThat(rows("SELECT status, reference FROM events.erasures"))
        .containsExactly("gone,TICKET-7");
    assertThat(
            rows("SELECT operation, rows_removed FROM events.history WHERE reference = 'TICKET-7'"))
        .containsExactly("purge,12");
    assertThat(call("verify", "keys => array('user1')"))
        .containsEntry("clean", true)
        .containsEntry("reference", "TICKET-7");

    sql(
        "INSERT INTO events WITH (`write-id` = 'once') VALUES (date'2024-01-01', 200, 'user0',"
            + " NULL)");
    sql("INSERT INTO events VALUES (date'2024-01-01', 201, 'user1', NULL)");
    call("purge", "where => \"address = 'mail30@example.org'\", no_regrets => true");
    assertThat(rows("SELECT count(id), sum(id) FROM events")).containsExactly("58,2166");
  }

  /**
   * Four people with their addresses hashed as they were spelt, and Max@Example.org purged. The
   * hashing rewrite kept a dropped field, s.phone, and marked it as dropped.
   */
  @Test
  void version1HashesAndLedgerEntriesAreFoundByTheirSpelling() throws Exception {
    unpack("format-1-addresses");

    assertThat(purge("keys => array('Kim@Example.org', 'LEE@example.org')"))
        .containsEntry("keys_matched", 2L);
    insert("5, 'Max@Example.org', NULL", "6, 'kim@example.org', NULL");

    assertThat(column("id")).containsExactly("4");
    assertThat(call("verify", "keys => array('Max@Example.org')")).containsEntry("keys_purged", 1L);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {"maintain|~~", "strip|columns => 's.phone', permanent => true, no_regrets => true"})
  void aFieldThatVersion1OnlyMarkedAsDroppedIsTakenOut(String job, String arguments)
      throws Exception {
    unpack("format-1-addresses");
    assertThat(stored("phone-4")).isTrue();

    call(job, arguments);

    assertThat(stored("phone-")).isFalse();
  }

  @Test
  void aVersion1TableKeepsItsOwnLedgerWhenItDeclaresPeople() throws Exception {
    unpack("format-1-sealed");
    sql("ALTER TABLE events SET TBLPROPERTIES ('identifier.user_id' = 'user')");

    assertThat(
            call(
                "erase",
                "requests => '"
                    + write("r.csv", "ticket,user_id\nT1,user2")
                    + "', no_regrets => true"))
        .containsEntry("status", "gone");

    sql(
        "INSERT INTO events VALUES (date'2024-01-01', 201, 'user1', NULL), (date'2024-01-01', 202,"
            + " 'user2', NULL)");
    assertThat(rows("SELECT id FROM events WHERE user IN ('user1', 'user2')")).isEmpty();
  }

  /** Ann's address in e, and the label 'identifier.email' = 'see the wiki'. */
  @Test
  void aVersion1LabelIsNoDeclarationUntilItIsSetAgain() throws Exception {
    unpack("format-1-label");
    String requests = "requests => '" + write("r.csv", "ticket,email\nT1,ann@example.org") + "'";

    sql("ALTER TABLE events RENAME COLUMN e TO mail");
    assertThat(call("audit", "").get("advice").toString())
        .contains("identifier.email has no effect");
    assertThat(refusal("erase", requests)).contains("none of the tables says where people are");

    sql("ALTER TABLE events SET TBLPROPERTIES ('identifier.email' = 'mail')");
    assertThat(call("erase", requests)).containsEntry("rows_erased", 1L);
  }

  @Test
  void aPropertyWhoseNameIsNowReservedStaysWithoutEffect() throws Exception {
    unpack("format-1-addresses");

    sql("ALTER TABLE events SET TBLPROPERTIES ('kill.buffer-period' = 'P1D')");

    assertThat(call("audit", "").get("advice").toString()).contains("legal-hold has no effect");
    assertThat(failure("ALTER TABLE events SET TBLPROPERTIES ('legal-hold' = 'true')"))
        .contains("Unknown table property");
  }

  /**
   * Version 2, with the 72 events and a generated day: id widened, a compaction, id 2 deleted,
   * user1 purged, user3 erased by a ticket, user4 held, an archived block of commits, and id 100
   * added.
   */
  @Test
  void version2OpensWhole() throws Exception {
    unpack("format-2");

    assertThat(rows("SELECT count(id), sum(id), count(DISTINCT dt) FROM events"))
        .containsExactly("48,1814,4");
    assertThat(rows("SELECT count(id), typeof(max(id)) FROM events VERSION AS OF 1"))
        .containsExactly("8,int");
    assertThat(commits()).isEqualTo(1102);
    assertThat(
            rows("SELECT operation, rows_removed FROM events.history WHERE reference = 'TICKET-7'"))
        .containsExactly("purge,12");
    assertThat(rows("SELECT max(size(replaced_by)) FROM events.segments")).containsExactly("2");
    assertThat(call("verify", "keys => array('user1', 'user3')")).containsEntry("clean", true);

    sql(
        "INSERT INTO events (__time, id, user) SELECT date'2024-01-01', 200 + id, concat('user',"
            + " id) FROM range(4)");
    assertThat(rows("SELECT user FROM events WHERE id >= 200")).containsExactly("user0", "user2");
    assertThat(purge("keys => array('user4')")).containsEntry("status", "incomplete");
    assertThat(number("SELECT count(id) FROM events WHERE user = 'user4'")).isEqualTo(13);
  }

  /** The ids below 12,000, in pages of deltas. n is id * id - 5000, or NULL for a multiple of 7. */
  @Test
  void version2PagesOfDeltasAreReadAndEdited() throws Exception {
    unpack("format-2-deltas");
    String totals =
        "SELECT count(id), sum(id), count(n), sum(n), unix_seconds(max(__time)) FROM events";
    assertThat(rows(totals)).containsExactly("12000,71994000,10285,493560008715,1704079199");

    purge("where => 'id = 5001'");

    assertThat(rows(totals)).containsExactly("11999,71988999,10284,493535003714,1704079199");
  }
}
