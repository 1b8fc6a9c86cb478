package dev.winnow.jobs.people;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.testing.FaultyFileSystem;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Who is kept out after an erasure, of which tables, and how that is lifted and restored. */
class PeopleLedgerTest extends PeopleTest {
  private static final String[] ROWS = {
    "'ann', NULL, NULL", "NULL, 'ANN@example.org', NULL", "'bob', NULL, 'ann'"
  };

  private List<String> loadInto(String table) {
    sql(
        "CREATE TABLE IF NOT EXISTS "
            + table
            + " (__time TIMESTAMP, u STRING) TBLPROPERTIES ('identifier.user_id' = 'u')");
    sql("INSERT OVERWRITE " + table + " VALUES (" + T + ", 'ann')");
    return rows("SELECT u FROM " + table);
  }

  @Test
  void onlyAnErasureOfAllBindsOtherTablesAndASubjectStaysPrivate() {
    createDeclared(ROWS);
    call("erase", requests(ANN) + ", no_regrets => true");
    assertThat(root.resolve("warehouse/_evidence/T1.html")).exists();
    assertThat(loadInto("other")).containsExactly("ann");

    erase(requests(ANN));

    assertThat(loadInto("later")).isEmpty();
    sql(
        "CREATE TABLE plain TBLPROPERTIES ('subject' = 'u') AS SELECT "
            + T
            + " AS __time, 'ann' AS u");
    sql("ALTER TABLE plain SET TBLPROPERTIES ('identifier.user_id' = 'u')");
    sql("INSERT INTO plain VALUES (" + T + ", 'ann')");
    assertThat(rows("SELECT u FROM plain")).containsExactly("ann");
  }

  @Test
  void reinstateLiftsOneTableOrAll() {
    createDeclared(ROWS);
    erase(requests(ANN));

    assertThat(call("reinstate", requests(ANN))).containsEntry("subjects_reinstated", 1L);
    insert(ROWS);
    assertThat(column("u, friend")).containsExactly("ann,null", "bob,ann", "bob,null", "null,null");
    assertThat(loadInto("other")).isEmpty();
    sql("CALL system.reinstate('other', " + requests(ANN) + ")");
    assertThat(loadInto("other")).containsExactly("ann");

    CLOCK.set("2024-07-01T00:00:00Z");
    erase(requests("T2,ann,"));
    assertThat(loadInto("other")).isEmpty();
    call("reinstate", "keys => array('ann')");
    insert("'ann', NULL, NULL");
    assertThat(column("u")).contains("ann");

    all("reinstate", requests(ANN));
    assertThat(loadInto("later")).containsExactly("ann");
  }

  @ParameterizedTest
  @ValueSource(strings = {"`all` => true", "table => 'events'"})
  void aReplayCleansABackup(String scope) throws IOException {
    createDeclared(ROWS);
    insert("'cy', NULL, NULL");
    FileUtils.copyDirectory(directory("events").toFile(), root.resolve("backup").toFile());
    purge("keys => array('cy')");
    erase(requests(ANN));
    String file = "'" + root.resolve("people.ledger") + "'";
    sql("CALL system.export_ledger(" + scope + ", to => " + file + ")");
    FileUtils.deleteDirectory(directory("events").toFile());
    FileUtils.deleteDirectory(root.resolve("warehouse/_warehouse").toFile());
    FileUtils.copyDirectory(root.resolve("backup").toFile(), directory("events").toFile());

    assertThat(
            rows(
                sql("CALL system.replay_ledger("
                        + scope
                        + ", from => "
                        + file
                        + ", no_regrets => true)")
                    .select("status")))
        .containsOnly("gone");

    boolean isAll = scope.contains("all");
    insert(ROWS);
    assertThat(column("u, friend").stream().distinct())
        .isEqualTo(isAll ? List.of("bob,null", "cy,null") : List.of("bob,null"));
    assertThat(loadInto("later")).hasSize(isAll ? 0 : 1);
  }

  @Test
  void aWriteInFlightIsScreenedAtItsCommit() {
    createDeclared();
    // The write's tasks have no ledger, and its table is not there for the erasure to search.

    FaultyFileSystem.on(
        (call, path) -> {
          if (call == FaultyFileSystem.Call.CLOSE && path.toString().contains("/later/")) {
            FaultyFileSystem.reset();
            CompletableFuture.runAsync(() -> spark.withActive(() -> erase(requests(ANN)))).join();
          }
        });

    sql(
        "CREATE TABLE later TBLPROPERTIES ('identifier.user_id' = 'u', 'mention.email' = 'note:*')"
            + " AS SELECT /*+ COALESCE(1) */ "
            + T
            + " AS __time, * FROM VALUES ('ann', 'hello'), ('bob', 'ask ann@example.org') AS"
            + " rows(u, note)");

    assertThat(rows("SELECT u, note FROM later")).containsExactly("bob,ask [erased]");
    assertThat(everyByte()).doesNotContain("ann@example.org");
  }

  @Test
  void ingestDeclaresAndADryRunCountsWhatIsKeptOut() {
    String from =
        "from => '"
            + write(
                "events.csv",
                "time,User ID,email\n2024-01-01,ann,x@example.org\n2024-01-01,bob,y@example.org")
            + "'";
    call("ingest", from + ", identifiers => 'User ID,email'");
    assertThat(rows("SHOW TBLPROPERTIES events"))
        .contains("identifier.user_id,User ID", "identifier.email,email", "subject,User ID");
    erase(requests(ANN));

    assertThat(call("ingest", from + ", identifiers => 'email', dry_run => true"))
        .containsEntry("rows_blocked", 1L);
    assertThat(call("ingest", from)).containsEntry("rows_blocked", 1L);
    assertThat(refusal("ingest", from + ", identifiers => 'time'")).contains("does not declare");
  }
}
