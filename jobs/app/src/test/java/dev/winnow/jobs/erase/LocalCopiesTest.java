package dev.winnow.jobs.erase;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.testing.Bytes;
import dev.winnow.jobs.JobTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Rows that outlive the deletion of a table's file. Only local disk has links. */
class LocalCopiesTest extends JobTest {
  private static final String ALICE = "keys => array('alice')";

  @Override
  protected String warehouse() {
    return root.resolve("warehouse").toString();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFileThatIsALinkIsAReasonUntilItIsBroughtIn(boolean isStray) throws IOException {
    createPeople("'alice', 'a'", "'bob', 'b'");
    Path segment = dataFiles("events").get(0);
    Path elsewhere = Files.copy(segment, root.resolve("elsewhere.parquet"));
    Path link = isStray ? segment.resolveSibling("stray.parquet") : segment;
    Files.deleteIfExists(link);
    Files.createSymbolicLink(link, elsewhere);

    for (int run = 0; run < 2; run++) {
      Map<String, Object> result = purge(ALICE);
      assertThat(result).containsEntry("status", "incomplete");
      assertThat(reasons(result)).contains("rm " + link + " && mv " + elsewhere + " " + link);
      assertThat(call("verify", ALICE)).containsEntry("clean", false);
    }
    Files.move(elsewhere, link, StandardCopyOption.REPLACE_EXISTING);

    assertThat(purge(ALICE)).containsEntry("status", "gone");
    assertThat(Bytes.found(root, "alice")).isFalse();
  }

  @Test
  void aLinkedLedgerDirectoryIsNoStray() throws IOException {
    createPeople("'alice', 'a'");
    Files.createSymbolicLink(
        directory("events").resolve("_ledger"), Files.createDirectory(root.resolve("ledgers")));

    assertThat(purge(ALICE)).containsEntry("status", "gone");
    insert("'alice', 'a'");

    assertThat(column("u")).isEmpty();
  }

  @Test
  void aCacheUnderAnotherNameLetsGo() {
    createPeople("'alice', 'a'", "'bob', 'b'");
    spark.conf().set("spark.sql.catalog.twin", Catalog.class.getName());
    spark.conf().set("spark.sql.catalog.twin.warehouse", warehouse());
    List<Dataset<Row>> cached =
        List.of(
            spark.read().format("winnow").load(directory("events").toString()).cache(),
            spark.table("twin.default.events").cache());
    cached.forEach(Dataset::count);

    assertThat((String) purge(ALICE).get("note")).contains("other applications' cached tables");

    assertThat(rows(spark.read().format("winnow").load(directory("events").toString()).select("u")))
        .containsExactly("bob");
    assertThat(rows("SELECT u FROM twin.default.events")).containsExactly("bob");
  }
}
