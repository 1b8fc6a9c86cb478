package dev.winnow.jobs.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.testing.Bytes;
import dev.winnow.core.testing.FaultyFileSystem;
import dev.winnow.jobs.JobTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VerifyTest extends JobTest {
  private static final String USER1 = "keys => array('user1')";

  private String verify(String request) {
    Map<String, Object> result = call("verify", request);
    return Stream.of(
            "clean",
            "visible_rows",
            "hidden_rows",
            "stray_rows",
            "traces",
            "unreadable_files",
            "uncertain_rows",
            "returned_rows")
        .filter(name -> !Set.of(0L, false).contains(result.get(name)))
        .map(name -> name + "=" + result.get(name))
        .collect(Collectors.joining(" "));
  }

  @Test
  void tellsVisibleHiddenAndStrayApartUntilThePurge() throws IOException {
    createEvents("'subject' = 'user'");
    Path copy = Files.copy(dataFiles("events").get(0), root.resolve("copy"));
    assertThat(verify(USER1)).isEqualTo("visible_rows=12");
    sql("DELETE FROM events WHERE id = 1");
    assertThat(verify(USER1)).isEqualTo("visible_rows=11 hidden_rows=1");
    call("reindex", "remove => \"user = 'user1'\"");
    assertThat(verify("where => \"user = 'user1'\"")).isEqualTo("hidden_rows=12");

    call("purge", USER1 + ", no_regrets => true, reference => 'T-1'");
    assertThat(call("verify", USER1))
        .containsEntry("clean", true)
        .containsEntry("reference", "T-1")
        .containsEntry("purged_at", CLOCK.instant());
    Files.move(copy, directory("events").resolve("a stray %20.parquet"));
    assertThat(verify(USER1)).isEqualTo("stray_rows=4");
  }

  /** Each row group has its own dictionary, in which the same id is another value. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void findsAValueInAnyRowGroupOfAStrayWithOrWithoutADictionary(boolean byDictionary)
      throws IOException {
    createEvents("'subject' = 'user'");
    Path written = root.resolve("written");
    spark
        .range(0, 3000, 1, 1)
        .selectExpr(
            "CASE WHEN id = 2999 THEN 'last' WHEN id = 1500 THEN NULL ELSE concat('other', id DIV"
                + " 100) END AS user")
        .write()
        .option("parquet.block.row.count.limit", 1000)
        .option("parquet.enable.dictionary", byDictionary)
        .parquet(written.toString());
    try (Stream<Path> files = Files.list(written)) {
      Path file =
          files.filter(path -> path.toString().endsWith(".parquet")).findFirst().orElseThrow();
      Files.move(file, directory("events").resolve("stray.parquet"));
    }

    assertThat(verify("keys => array('last')")).isEqualTo("stray_rows=1");
    assertThat(verify("keys => array('other20')")).isEqualTo("stray_rows=100");
    assertThat(verify("where => 'user IS NULL'")).isEqualTo("stray_rows=1");
    assertThat(verify("keys => array('nobody')")).isEqualTo("clean=true");
  }

  @Test
  void damageInTheOneColumnThatIsReadIsAFinding() throws IOException {
    createEvents("'subject' = 'user'");
    Path file = dataFiles("events").get(0);
    byte[] bytes = Files.readAllBytes(file);
    Arrays.fill(bytes, 20, bytes.length / 4, (byte) 0);
    Files.write(file, bytes);

    assertThat(verify("where => 'length(user) > 99'")).isEqualTo("unreadable_files=1");
  }

  @Test
  void damageThatStillDecodesIsAFinding() throws IOException {
    // The number's bytes spell HGFEDCBA, and a page so small is stored as it is.
    sql(
        "CREATE TABLE events AS SELECT timestamp'2024-01-01' AS __time, "
            + 0x4142434445464748L
            + " AS id");
    Bytes.replaceFirst(dataFiles("events").get(0), "HGFEDCBA", "IGFEDCBA");
    spark.conf().set("spark.sql.files.ignoreCorruptFiles", true);

    assertThat(verify("where => 'id % 2 = 0'")).isEqualTo("unreadable_files=1");
  }

  @Test
  void theSessionsChoiceOfParquetSourceChangesNothing() {
    createEvents("'subject' = 'user'");
    String usual = verify(USER1);
    spark.conf().set("spark.sql.sources.useV1SourceList", "");

    assertThat(verify(USER1)).isEqualTo(usual).contains("visible_rows");
  }

  @Test
  void aPersonWhoCameBackIsNoFailure() {
    createEvents("'subject' = 'user'");
    call("purge", USER1 + ", no_regrets => true");
    sql("INSERT INTO events (__time, id, user) VALUES (timestamp'2024-07-01', 500, 'user1')");
    call("strip", "columns => 'user', method => 'hash'");

    assertThat(verify(USER1)).isEqualTo("clean=true returned_rows=2");
  }

  @Test
  void straysAreSearchedUnderNamesThatSparkPassesOver() throws IOException {
    createEvents("'subject' = 'user'");
    byte[] bytes = Files.readAllBytes(dataFiles("events").get(0));
    call("purge", USER1 + ", no_regrets => true");
    for (String name :
        List.of(
            ".old",
            "data/_old.parquet",
            "old._COPYING_",
            "data/old:1.parquet",
            "_bak/old.parquet")) {
      Files.createDirectories(directory("events").resolve(name).getParent());
      Files.write(directory("events").resolve(name), bytes);
    }

    assertThat(verify(USER1)).isEqualTo("stray_rows=20");
    assertThat(verify("where => \"user = 'user1' AND id >= 0\"")).isEqualTo("stray_rows=20");
    assertThat(verify("keys => array('nobody')")).isEqualTo("clean=true");
  }

  @Test
  void aFileThatCannotBeReadIsAFinding() throws IOException {
    createEvents();
    Path file = dataFiles("events").get(0);
    byte[] bytes = Files.readAllBytes(file);

    Files.writeString(directory("events").resolve("notes.txt"), "anything");
    Arrays.fill(bytes, 10, bytes.length / 4, (byte) 0);
    Files.write(file, bytes);

    assertThat(verify("where => 'id < 0'")).isEqualTo("unreadable_files=2");
  }

  /** A file as a splicer that forgot to scrub would leave it: the value is in no row. */
  @Test
  void findsAValueThatOnlyADictionaryAndStatisticsHold() throws IOException {
    createEvents();
    MessageType schema =
        MessageTypeParser.parseMessageType("message m { required binary user (STRING); }");
    byte[] dictionary = "\5\0\0\0ghost\5\0\0\0alive".getBytes(UTF_8);
    byte[] oneRowWithIdOne = {1, 2, 1};
    Statistics<?> statistics = Statistics.createStats(schema.getType(0));
    Stream.of("alive", "zombie").map(Binary::fromString).forEach(statistics::updateStats);
    try (var writer =
        new ParquetFileWriter(
            new LocalOutputFile(directory("events").resolve("leaky.parquet")),
            schema,
            ParquetFileWriter.Mode.CREATE,
            1000,
            0,
            64,
            64,
            true)) {
      writer.start();
      writer.startBlock(1);
      writer.startColumn(schema.getColumns().get(0), 1, CompressionCodecName.UNCOMPRESSED);
      writer.writeDictionaryPage(
          new DictionaryPage(BytesInput.from(dictionary), 2, Encoding.PLAIN));
      writer.writeDataPage(
          1,
          3,
          BytesInput.from(oneRowWithIdOne),
          statistics,
          1,
          Encoding.RLE,
          Encoding.RLE,
          Encoding.RLE_DICTIONARY);
      writer.endColumn();
      writer.endBlock();
      writer.end(Map.of());
    }

    assertThat(verify("where => \"user IN ('ghost', 'zombie')\"")).isEqualTo("traces=2");
    assertThat(verify("where => \"user = 'alive'\"")).isEqualTo("stray_rows=1");
  }

  @Test
  void findsAValueInTheLog() {
    createEvents("'subject' = 'user'");
    call(
        "mark_unused",
        "interval => '2024-01-01/P1D', reference => 'asked for by nobody@example.org, ticket"
            + " 1234'");

    assertThat(verify("keys => array('nobody@example.org')")).isEqualTo("traces=1");
    assertThat(verify("keys => array('1234', 'create', 'used', 'email', 'ticket 12')"))
        .isEqualTo("clean=true");
  }

  @Test
  void aFileThatIsSwappedWhileItLooksIsFollowed() {
    createEvents("'subject' = 'user'");
    AtomicBoolean swapped = new AtomicBoolean();
    FaultyFileSystem.on(
        (call, path) -> {
          if (call == FaultyFileSystem.Call.OPEN
              && path.getName().endsWith(".json")
              && swapped.compareAndSet(false, true)) {
            call("purge", "keys => array('user2'), no_regrets => true");
          }
        });

    assertThat(verify(USER1)).isEqualTo("visible_rows=12");
    assertThat(swapped).isTrue();
  }

  @Test
  void aValueInADroppedColumnOfTheSameNameIsNotClean() {
    createEvents();
    sql("ALTER TABLE events DROP COLUMN email");
    sql("ALTER TABLE events ADD COLUMN email STRING");
    String request = "where => \"email = 'mail1@example.org'\"";
    assertThat(verify(request)).isEqualTo("uncertain_rows=1");

    call("strip", "columns => 'email', permanent => true, no_regrets => true");
    assertThat(verify(request)).isEqualTo("clean=true");
  }

  @Test
  void nobodyHasComeBackWhileTheirPurgeIsUnfinished() {
    createPeople();
    sql("INSERT INTO events VALUES (timestamp'2030-01-01', 'user1', 'a')");
    FaultyFileSystem.on(
        (call, path) -> {
          if (call == FaultyFileSystem.Call.CREATE
              && path.getName().endsWith(".ledger")
              && commits() > 2) {
            throw new IOException("killed");
          }
        });
    assertThat(refusal("purge", USER1 + ", no_regrets => true")).contains("killed");
    FaultyFileSystem.reset();

    assertThat(verify(USER1)).isEqualTo("visible_rows=1");
  }

  @Test
  void aBoundThatWasCutFromALongerValueIsNoTrace() {
    String key = "k".repeat(64);
    String raised = "k".repeat(63) + "l";
    createPeople("'" + key + "', 'a'", "'" + key + "-other', 'b'");

    purge("keys => array('" + key + "')");

    assertThat(verify("keys => array('" + key + "', '" + raised + "')")).isEqualTo("clean=true");
  }

  @Test
  void aWordInACommentIsNoTraceAndAnAddressIs() {
    create(
        "u STRING COMMENT 'guest for anonymous visitors; ask kim@example.org'",
        "'subject' = 'u'",
        "'guest'");

    purge("keys => array('guest')");

    assertThat(verify("keys => array('guest')")).isEqualTo("clean=true");
    // In the log, and in the Delta view.
    assertThat(verify(where("lower(u) = 'kim@example.org'"))).isEqualTo("traces=2");
  }

  @Test
  void theTestsOwnSearchSeesIntoAHalfWrittenFile() throws IOException {
    sql(
        "CREATE TABLE events AS SELECT "
            + T
            + " AS __time, concat(repeat('needle', 50), id) AS u FROM range(50)");
    Path file = dataFiles("events").get(0);
    byte[] bytes = Files.readAllBytes(file);
    Files.write(file, Arrays.copyOf(bytes, Bytes.latin(bytes).indexOf("WNWSEAL1", 20)));

    assertThat(stored("needle".repeat(50) + "17")).isTrue();
  }
}
