package dev.winnow.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.testing.Bytes;
import dev.winnow.core.testing.FaultyFileSystem;
import dev.winnow.core.testing.FaultyFileSystem.Call;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.io.LocalInputFile;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.write.BatchWrite;
import org.apache.spark.sql.connector.write.DataWriter;
import org.apache.spark.sql.connector.write.LogicalWriteInfoImpl;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.junit.jupiter.api.Test;

/**
 * Ways in which other systems lost or leaked data, each under the public report that it restates.
 */
class FaultsTest extends JobTest {
  // apache/amoro 2924
  @Test
  void aWriteWhoseFilesLookAncientNeverCommitsThemSwept() {
    createEvents();
    FaultyFileSystem.beforeNextCommit(
        () -> {
          dataFiles("events")
              .forEach(file -> assertThat(file.toFile().setLastModified(0)).isTrue());
          assertThat(call("sweep", "")).containsEntry("files_deleted", 1L);
        });

    assertThat(failure("INSERT INTO events " + events(72, 80))).contains("for a stray file");
    assertThat(count()).isEqualTo(72);
  }

  // apache/druid 3525
  @Test
  void aStrayOfAnotherWriterGoesOnlyIfItHoldsTheSubject() {
    createEvents("'subject' = 'user'");
    sql(events(0, 6)).coalesce(1).write().parquet(directory("events") + "/with");
    sql(events(0, 6))
        .where("id <> 1")
        .coalesce(1)
        .write()
        .parquet(directory("events") + "/without");
    call("purge", "keys => array('user1'), no_regrets => true");

    assertThat(Bytes.filesUnder(directory("events").resolve("with")))
        .noneMatch(file -> file.toString().endsWith(".parquet"));
    assertThat(spark.read().parquet(directory("events") + "/without").count()).isEqualTo(5);
  }

  // apache/iceberg 2195
  @Test
  void anOversizedSegmentCompactsWithTinyOnes() {
    String rows =
        "SELECT timestamp_millis(1704067200000 + id) AS __time, id, md5(string(id)) AS text FROM"
            + " range(%d, %d)";
    sql("CREATE TABLE events AS " + rows.formatted(0, 30_000));
    IntStream.range(0, 3)
        .forEach(i -> sql("INSERT INTO events " + rows.formatted(30_000 + i, 30_001 + i)));

    assertThat(call("compact", "target_bytes => '200KB'")).containsEntry("segments_replaced", 4L);
    assertThat(rows("SELECT * FROM events")).isEqualTo(rows(rows.formatted(0, 30_003)));
  }

  // apache/paimon 5812
  @Test
  void keepingOneDayKeepsLateYesterday() {
    createEvents();
    CLOCK.set("2024-01-04T09:00:00Z");
    call(
        "retain",
        "rules => '[{\"type\": \"loadByPeriod\", \"period\": \"P1D\"}, {\"type\":"
            + " \"dropForever\"}]'");

    assertThat(rows("SELECT min(id), max(id) FROM events")).containsExactly("48,71");
  }

  // apache/druid 15085
  @Test
  void aRowAppendedBetweenPlanningAndReadingAppearsOnce() {
    createEvents();
    sql("INSERT INTO events " + events(0, 1));
    AtomicBoolean appended = new AtomicBoolean();
    FaultyFileSystem.on(
        (call, path) -> {
          if (call == Call.OPEN && !appended.getAndSet(true)) {
            CompletableFuture.runAsync(
                    () ->
                        spark.withActive(
                            () ->
                                sql(
                                    "INSERT INTO events (__time, id) VALUES (date'2024-01-01',"
                                        + " 100)")),
                    task -> new Thread(task).start())
                .join();
          }
        });

    assertThat(call("compact", "")).containsEntry("segments_replaced", 2L);
    assertThat(rows("SELECT count(id), count_if(id = 100) FROM events")).containsExactly("74,1");
  }

  // apache/iceberg 4686
  @Test
  void aCommitThatTimesOutAfterLandingSurvivesTheAbort() throws Exception {
    createEvents();
    BatchWrite write = append();
    WriterCommitMessage[] messages = {attempt(write, 1)};
    AtomicBoolean landed = new AtomicBoolean();
    FaultyFileSystem.on(
        (call, path) -> {
          if (call == Call.AFTER_LOG_WRITE || (call == Call.READ_LOG && landed.get())) {
            landed.set(true);
            throw new SocketTimeoutException();
          }
        });

    assertThat(failure(() -> write.commit(messages))).contains("Cannot tell whether");
    write.abort(messages);
    FaultyFileSystem.reset();
    assertThat(rows("SELECT id FROM events WHERE id >= 72")).containsExactly("100");
  }

  // apache/hudi 9615
  @Test
  void aTaskAttemptThatFinishesAfterTheCommitIsAStray() throws Exception {
    createEvents();
    BatchWrite write = append();
    write.commit(new WriterCommitMessage[] {attempt(write, 1)});
    attempt(write, 2);

    assertThat(call("sweep", "older_than => 'PT0S'")).containsEntry("files_deleted", 1L);
    assertThat(rows("SELECT id FROM events WHERE id >= 72")).containsExactly("100");
  }

  private BatchWrite append() throws Exception {
    TableCatalog catalog = (TableCatalog) spark.sessionState().catalogManager().catalog("winnow");
    SupportsWrite table =
        (SupportsWrite) catalog.loadTable(Identifier.of(new String[] {"default"}, "events"));
    return table
        .newWriteBuilder(
            new LogicalWriteInfoImpl(
                "query",
                spark.table("events").schema(),
                CaseInsensitiveStringMap.empty(),
                Optional.empty(),
                Optional.empty()))
        .build()
        .toBatch();
  }

  private static WriterCommitMessage attempt(BatchWrite write, long task) throws IOException {
    DataWriter<InternalRow> writer = write.createBatchWriterFactory(() -> 1).createWriter(0, task);
    writer.write(new GenericInternalRow(new Object[] {1704067200000000L, 100L, null, null, null}));
    return writer.commit();
  }

  // apache/druid 15283
  @Test
  void aWriteByAClockThatWasAheadLosesToALaterOverwrite() {
    CLOCK.set("2025-06-01T00:00:00Z");
    createEvents();
    CLOCK.set("2024-06-01T00:00:00Z");
    sql("INSERT OVERWRITE events " + events(0, 5));

    assertThat(count()).isEqualTo(5);
    assertThat(call("kill", "")).containsEntry("segments_killed", 0L);
    CLOCK.advance(Duration.ofDays(7));
    assertThat(call("kill", "")).containsEntry("segments_killed", 3L);
  }

  // apache/parquet-java 2810 and 2826
  @Test
  void splicesSeveralRowGroupsWithAColumnThatHasNoPageIndex() throws IOException {
    String rows =
        "SELECT timestamp_millis(1704067200000 + id) AS __time, id, md5(string(id)) AS text,"
            + " float(if(id % 50 = 0, 'NaN', string(id))) AS score FROM range(30000)";
    sql("CREATE TABLE events TBLPROPERTIES ('segment.target-bytes' = '2MB') AS " + rows);
    try (ParquetFileReader reader =
        ParquetFileReader.open(new LocalInputFile(dataFiles("events").get(0)))) {
      assertThat(reader.getRowGroups()).hasSizeGreaterThan(2);
      assertThat(reader.readColumnIndex(reader.getRowGroups().get(0).getColumns().get(3))).isNull();
    }
    call("reindex", "remove => 'id IN (7, 50, 29000)'");

    assertThat(rows("SELECT * FROM events"))
        .isEqualTo(rows(rows + " WHERE id NOT IN (7, 50, 29000)"));
  }

  // apache/druid 5095
  @Test
  void aMisspeltColumnStripsNothing() {
    createEvents();

    assertThat(refusal("strip", "columns => 'user,emial'")).contains("The nearest is 'email'");
    assertThat(commits()).isEqualTo(1);
  }
}
