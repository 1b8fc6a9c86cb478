package dev.winnow.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.storage.Layout;
import dev.winnow.core.testing.FaultyFileSystem;
import dev.winnow.spark.testing.SparkTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Writes that would lose or double rows, and must fail instead. */
class SilentLossTest extends SparkTest {
  private static final String MERGE =
      "MERGE INTO events e USING (" + events(100, 101) + ") s ON e.id = s.id ";
  private static final String INSERT_ONLY = MERGE + "WHEN NOT MATCHED THEN INSERT *";
  private static final String UPSERT =
      MERGE + "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *";

  @ParameterizedTest
  @CsvSource({"false, false", "false, true", "true, false", "true, true"})
  void twoMergesInsertOneRow(boolean updates, boolean isCached) {
    createEvents();
    if (isCached) {
      sql("CACHE TABLE events");
    }
    String merge = updates ? UPSERT : INSERT_ONLY;
    FaultyFileSystem.beforeNextCommit(() -> sql(merge));

    assertThat(failure(merge)).contains("rows that the statement may have needed", "run it again");
    sql(merge);

    assertThat(number("SELECT count(id) FROM events WHERE id = 100")).isEqualTo(1);
  }

  @Test
  void twoUpdatesCannotEachActOnWhatTheOtherChanges() {
    createEvents();
    String swap = "UPDATE events SET country = '%s' WHERE country = '%s' AND id IN (1, 26)";
    FaultyFileSystem.beforeNextCommit(() -> sql(swap.formatted("C1", "C0")));

    assertThat(failure(swap.formatted("C0", "C1")))
        .contains("rows that the statement may have needed");
  }

  @Test
  void otherRowsAndPlainAppendsConflictWithNothing() {
    createEvents();
    FaultyFileSystem.beforeNextCommit(() -> sql("INSERT INTO events " + events(2, 3)));
    sql("UPDATE events SET country = 'X' WHERE user = 'user1'");
    FaultyFileSystem.beforeNextCommit(() -> sql("INSERT INTO events " + events(3, 4)));
    sql(INSERT_ONLY.replace("s.id ", "s.id AND e.__time >= '2024-01-04' "));
    FaultyFileSystem.beforeNextCommit(() -> sql("INSERT INTO events " + events(4, 5)));
    sql("INSERT INTO events SELECT * FROM events WHERE id = 4");

    assertThat(rows("SELECT count(id), count_if(country = 'X') FROM events"))
        .containsExactly("77,12");
  }

  private void overwriteDay(int day) throws Exception {
    sql("SELECT explode(array(timestamp'2024-03-0%1$d 06:00:00', timestamp'2024-03-0%1$d 12:00:00')) AS __time, %1$d AS n"
            .formatted(day))
        .writeTo("shifts")
        .overwritePartitions();
  }

  @Test
  void aDailyOverwriteEastOfUtcTakesNoOtherDay() throws Exception {
    spark.conf().set("spark.sql.session.timeZone", "Asia/Tokyo");
    sql("CREATE TABLE shifts (__time TIMESTAMP, n INT)");
    overwriteDay(1);
    overwriteDay(1);
    List<Path> files = dataFiles("shifts");

    assertThat(failure(() -> overwriteDay(2)))
        .contains("time zone", "Asia/Tokyo", "rows of 2024-03-01 would go");

    assertThat(dataFiles("shifts")).isEqualTo(files);
    assertThat(rows("SELECT n FROM shifts")).containsExactly("1", "1");
  }

  private void deliver(String... values) throws Exception {
    for (String value : values) {
      Files.writeString(
          Files.createDirectories(root.resolve("in")).resolve(value + ".json"),
          "{\"__time\": \"2024-03-01T00:00:00Z\", \"v\": \"" + value + "\"}");
    }
    spark
        .readStream()
        .schema("__time TIMESTAMP, v STRING")
        .json(root + "/in")
        .writeStream()
        .trigger(Trigger.AvailableNow())
        .option("checkpointLocation", root + "/state")
        .toTable("feed")
        .awaitTermination();
  }

  private void copyState(String from, String to) throws IOException {
    FileUtils.deleteDirectory(root.resolve(to).toFile());
    FileUtils.copyDirectory(root.resolve(from).toFile(), root.resolve(to).toFile());
  }

  @Test
  void aStreamFromARestoredCheckpointFailsIfItsBatchHasGrown() throws Exception {
    sql(
        "CREATE TABLE feed (__time TIMESTAMP, v STRING) TBLPROPERTIES ('kind' = 'keyed', 'key' ="
            + " '__time')");
    deliver("a");
    copyState("state", "backup");
    deliver("b", "c");
    copyState("backup", "state");
    deliver();
    deliver("d");
    copyState("backup", "state");

    assertThat(failure(() -> deliver("e")))
        .contains("batch 1", "it has 4 rows, and the table has committed it with 2", "checkpoint");
    assertThat(rows("SELECT v FROM feed")).containsExactly("d");
  }

  @Test
  void anOpenTableNoticesAGapInItsLog() throws IOException {
    createEvents();
    FileUtils.copyDirectory(directory("events").toFile(), directory("twin").toFile());
    for (int id = 100; id < 104; id++) {
      sql("INSERT INTO twin " + events(id, id + 1));
    }
    FileUtils.copyDirectory(directory("twin").toFile(), directory("events").toFile());
    Files.delete(directory("events").resolve(Layout.entry(2)));
    Files.delete(directory("events").resolve(Layout.entry(3)));

    assertThat(failure("INSERT INTO events " + events(0, 1)))
        .contains(Layout.entry(2) + " is missing");
    assertThat(directory("events").resolve(Layout.entry(2))).doesNotExist();
  }
}
