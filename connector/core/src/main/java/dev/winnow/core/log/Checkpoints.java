package dev.winnow.core.log;

import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.storage.StoredFile;
import io.delta.storage.LogStore;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a log's checkpoints, and with them moves its old entries to the archive. */
final class Checkpoints {
  private static final Logger LOG = LoggerFactory.getLogger(Checkpoints.class);
  private static final int EVERY = 100;
  private static final int SEGMENTS_PER_STEP = 10_000;

  /** The latest entries stay in the log, so that readers and writers seldom need the archive. */
  private static final int ENTRIES_KEPT = 100;

  /**
   * A log that was never trimmed is archived at this many times the rate of new commits, so that no
   * one of them takes long.
   */
  private static final int CATCH_UP_RATE = 20;

  private Checkpoints() {}

  /**
   * The commits between two. A larger table waits longer, which keeps their cost for each commit
   * the same.
   */
  static long spacing(LogState state, int inSmallTable) {
    return inSmallTable
        * Long.highestOneBit(Math.max(1, state.segments().size() / SEGMENTS_PER_STEP));
  }

  /** The commit has landed by now, so nothing here may fail it. Two checkpoints are kept. */
  static void writeIfDue(
      Directory directory, LogStore store, LogReader reader, LogState committed) {
    long spacing = spacing(committed, EVERY);
    if (committed.commit() == 0 || committed.commit() % spacing != 0) {
      return;
    }
    LogState state = archive(directory, reader.archive(), committed, CATCH_UP_RATE * spacing);
    reader.remember(state);
    try {
      store.write(
          directory.resolve(Layout.checkpoint(state.commit())),
          LogFormat.write(state.asActions()),
          false,
          directory.configuration());
      List<StoredFile> files = directory.files(Layout.LOG);
      // The first entry stays, for it marks the directory as a table.
      Stream<String> trimmed =
          files.stream()
              .flatMapToLong(file -> Layout.entryNumber(file.path()).stream())
              .filter(number -> number > 0 && number < state.commits().archived())
              .mapToObj(Layout::entry);
      directory.delete(
          Stream.concat(Layout.checkpoints(files).skip(2).map(Layout::checkpoint), trimmed)
              .toList());
    } catch (IOException | RuntimeException e) {
      LOG.warn("Could not write a checkpoint of {}", directory, e);
    }
  }

  private static LogState archive(
      Directory directory, LogArchive archive, LogState state, long most) {
    Commits commits = state.commits();
    long end = Math.min(state.commit() - ENTRIES_KEPT, commits.archived() + most);
    try {
      while (commits.archived() + LogArchive.BLOCK <= end) {
        archive.add(commits.nextBlock());
        commits = commits.withoutNextBlock(archive);
      }
    } catch (IOException | RuntimeException e) {
      LOG.warn("Could not trim the log of {}", directory, e);
    }
    return state.with(commits);
  }
}
