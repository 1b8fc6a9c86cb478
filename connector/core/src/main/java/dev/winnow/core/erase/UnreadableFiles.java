package dev.winnow.core.erase;

import dev.winnow.core.StorageException;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.Segment;
import dev.winnow.core.rewrite.TableExecutor;
import dev.winnow.core.storage.Directory;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Finds the files that make a search fail. One fails the whole query, so they are halved until it
 * is found.
 */
public final class UnreadableFiles {
  private UnreadableFiles() {}

  /**
   * Runs a search on all the files that can be read, and returns those that are damaged or missing.
   * If the storage will not open one, the search fails, since another try may succeed.
   */
  public static List<Segment> searchAround(
      TableExecutor executor,
      Directory directory,
      List<Segment> files,
      Consumer<List<Segment>> search) {
    return searchAround(executor, directory, files, search, false);
  }

  /** A file must fail twice, so that one fault of the storage does not condemn it. */
  private static List<Segment> searchAround(
      TableExecutor executor,
      Directory directory,
      List<Segment> files,
      Consumer<List<Segment>> search,
      boolean isSecondTry) {
    try {
      if (!files.isEmpty()) {
        search.accept(files);
      }
      return List.of();
    } catch (Exception e) {
      // Spark's checked exceptions come through Scala undeclared.
      if (!executor.isReadFailure(e)
          || (files.size() == 1 && !isToBlame(directory, files.get(0), e))) {
        throw e;
      }
      int half = files.size() / 2;
      return half == 0 && isSecondTry
          ? files
          : Stream.of(files.subList(0, half), files.subList(half, files.size()))
              .flatMap(some -> searchAround(executor, directory, some, search, half == 0).stream())
              .toList();
    }
  }

  /** A predicate's subquery reads other tables' files too, and fails the search of every file. */
  private static boolean isToBlame(Directory directory, Segment file, Exception failure) {
    return StorageException.unreadFile(failure).map(file.content().paths()::contains).orElse(true)
        && answers(directory, file.content().file());
  }

  /** Whether a file that could not be read is damaged or missing, and not merely out of reach. */
  public static boolean answers(Directory directory, DataFile file) {
    try (InputStream in = directory.open(file.path(), file.bytes())) {
      in.read();
      return true;
    } catch (IOException e) {
      // A file that is shorter than its record is damaged.
      return e instanceof FileNotFoundException || e instanceof EOFException;
    }
  }
}
