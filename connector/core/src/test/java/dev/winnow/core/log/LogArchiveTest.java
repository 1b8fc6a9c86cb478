package dev.winnow.core.log;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.core.change.Sweep;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.model.Usage;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.storage.LogStores;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.store.MetadataText;
import dev.winnow.core.store.Parallel;
import dev.winnow.core.testing.FaultyFileSystem;
import dev.winnow.core.testing.FaultyFileSystem.Call;
import dev.winnow.core.testing.TestTable;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogArchiveTest {
  private static final String DAY = "2024-01-01/P1D";

  private static final Parallel SEQUENTIAL =
      new Parallel() {
        @Override
        public <I, O> List<O> map(List<I> items, Parallel.Call<I, O> call) {
          return items.stream().map(call).toList();
        }
      };

  @TempDir java.nio.file.Path root;
  private TestTable table;

  @BeforeEach
  void create() {
    Directory directory = TestTable.directory(root.resolve("events").toString());
    directory
        .configuration()
        .set(LogStores.SETTING_PREFIX + "file", FaultyFileSystem.Store.class.getName());
    table = new TestTable(directory);
    table.run(
        transaction ->
            transaction.define(
                new TableMetadata(
                    "first", "{}", 1, Map.of(TableProperties.PUBLISH_DELTA, "false"))));
  }

  @AfterEach
  void removeFaults() {
    FaultyFileSystem.reset();
  }

  private void commitUpTo(long last) {
    for (long number = table.log.state().commit(); number < last; number++) {
      table.clock.advance(Duration.ofSeconds(1));
      table.run(transaction -> transaction.blocked(1));
    }
  }

  private LogState readCold() {
    return new LogReader(table.directory).fromListing();
  }

  private List<Long> looseEntries() {
    return table.directory.files(Layout.LOG).stream()
        .flatMapToLong(file -> Layout.entryNumber(file.path()).stream())
        .sorted()
        .boxed()
        .toList();
  }

  @Test
  void aTrimmedLogLosesNothing() throws IOException {
    Segment segment = table.append(DAY, 7);
    table.log.commit(
        new Attribution("test", "tester", "tests", "TICKET-7"),
        transaction -> transaction.retire(segment, Usage.Status.DROPPED));
    commitUpTo(1999);
    List<Action.Commit> before = List.copyOf(table.log.state().history());
    commitUpTo(2100);

    assertThat(looseEntries()).hasSize(102).startsWith(0L, 2000L);
    LogState state = readCold();
    assertThat(state.asActions().filter(Action.Commit.class::isInstance)).hasSize(102);
    assertThat(state.history().subList(0, 2000)).isEqualTo(before);
    assertThat(Segment.rows(state.snapshotAt(2).segments())).isEqualTo(7);
    assertThat(state.snapshotAtTime(before.get(700).time() + 1).commit()).isEqualTo(700);
    assertThat(table.log.segmentsPutBy(state, 2)).containsExactly(segment);
    assertThat(table.log.asWritten(2).used()).containsExactly(segment);
    List<StoredFile> listing = table.directory.everything();
    assertThat(Sweep.strays(state, listing)).isEmpty();
    assertThat(LogText.read(table.directory, listing, SEQUENTIAL))
        .filteredOn(read -> read.texts().contains(new MetadataText.Text("TICKET-7", false)))
        .extracting(MetadataText::place)
        .containsExactly(Layout.archive(0));

    table.directory.delete(List.of(Layout.checkpoint(2000), Layout.checkpoint(2100)));
    assertThat(readCold().history()).isEqualTo(state.history());
    assertThat(readCold().segments()).containsExactlyElementsOf(state.segments());

    Files.writeString(root.resolve("events").resolve(Layout.archive(0)), "PK");
    assertThatThrownBy(this::readCold).hasMessageContaining(Layout.archive(0));
    assertThat(LogText.read(table.directory, table.directory.everything(), SEQUENTIAL))
        .filteredOn(read -> !read.isWhole())
        .hasSize(1);
  }

  @Test
  void aSearchMissesAnArchiveThatTheLogNames() {
    commitUpTo(1100);
    assertThat(table.log.searchMetadata(table.directory.everything(), SEQUENTIAL))
        .allMatch(MetadataText::isWhole);

    table.directory.delete(List.of(Layout.archive(0)));

    assertThat(table.log.searchMetadata(table.directory.everything(), SEQUENTIAL))
        .filteredOn(read -> !read.isWhole())
        .extracting(MetadataText::place)
        .containsExactly(Layout.archive(0));
  }

  @Test
  void aFileMayPredateATimeWhoseArchiveIsLost() {
    commitUpTo(10);
    long then = table.clock.millis();
    commitUpTo(1100);
    List<Segment> appended = List.of(table.append(DAY, 7));
    assertThat(readCold().mayPredate(appended, then)).isFalse();

    table.directory.delete(List.of(Layout.archive(0)));

    assertThat(readCold().mayPredate(appended, then)).isTrue();
  }

  @Test
  void aLateWriterDoesNotCommitIntoATrimmedNumber() {
    LogState stale = table.log.state();
    FaultyFileSystem.beforeNextCommit(() -> commitUpTo(1100));

    Segment late = table.append(DAY, 7);

    assertThat(late.createdBy()).isEqualTo(1101);
    assertThat(looseEntries()).startsWith(0L, 2L, 1000L);
    for (LogState state : List.of(readCold(), new LogReader(table.directory).catchUp(stale))) {
      assertThat(state.used()).containsExactly(late);
      assertThat(state.commitAt(2).counts().rowsAdded()).isZero();
      assertThat(table.log.segmentsPutBy(state, 2)).isEmpty();
    }
    commitUpTo(1200);
    assertThat(looseEntries()).startsWith(0L, 1000L);
  }

  @Test
  void aWriterThatStallsAfterItsWriteLandsOnce() {
    FaultyFileSystem.on(
        (call, path) -> {
          if (call == Call.AFTER_LOG_WRITE) {
            FaultyFileSystem.reset();
            commitUpTo(1100);
          }
        });

    table.append(DAY, 7);

    assertThat(readCold().used()).extracting(Segment::createdBy).containsExactly(2L);
  }

  @Test
  void aSearchFollowsEntriesIntoTheArchiveWhichAloneIsNoTable() {
    table.run(transaction -> transaction.record(new Action.Wrote("first", "load-of-ann", 0, 1L)));
    List<StoredFile> before = table.directory.everything();
    commitUpTo(1100);

    assertThat(LogText.read(table.directory, before, SEQUENTIAL))
        .allMatch(MetadataText::isWhole)
        .flatExtracting(MetadataText::texts)
        .contains(new MetadataText.Text("load-of-ann", false));

    table.directory.delete(
        table.directory.files(Layout.LOG).stream().map(StoredFile::path).toList());
    assertThatThrownBy(table.log::state).hasMessageContaining(Layout.entry(1000) + " is missing");
  }

  @Test
  void entriesStayWhileTheirArchiveIsCutShort() throws IOException {
    commitUpTo(1099);
    LogState state = table.log.state();
    new LogArchive(table.directory).add(state.commits().nextBlock());
    java.nio.file.Path archive = root.resolve("events").resolve(Layout.archive(0));
    byte[] whole = Files.readAllBytes(archive);
    Files.write(archive, Arrays.copyOf(whole, whole.length - 30));

    commitUpTo(1100);
    assertThat(looseEntries()).hasSize(1101);

    Files.write(archive, whole);
    commitUpTo(1200);
    assertThat(looseEntries()).hasSize(202);
  }

  @Test
  void anEntryOfAnotherLogIsNotTakenForAStates() throws IOException {
    commitUpTo(3);
    LogState state = table.log.state();
    FileUtils.deleteDirectory(root.resolve("events").toFile());
    create();
    commitUpTo(3);

    assertThatThrownBy(() -> table.log.segmentsPutBy(state, 2))
        .hasMessageContaining("created anew");
  }
}
