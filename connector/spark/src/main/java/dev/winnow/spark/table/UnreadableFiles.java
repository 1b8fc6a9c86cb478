package dev.winnow.spark.table;

import dev.winnow.core.StorageException;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.Segment;
import dev.winnow.core.storage.Directory;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.spark.SparkThrowable;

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
      Directory directory, List<Segment> files, Consumer<List<Segment>> search) {
    if (files.isEmpty()) {
      return List.of();
    }
    try {
      search.accept(files);
      return List.of();
    } catch (Exception e) {
      // Spark's checked exceptions come through Scala undeclared.
      if (!areCauseOf(e)) {
        throw e;
      }
      int half = files.size() / 2;
      if (half == 0 && !answers(directory, files.get(0).content().file())) {
        throw e;
      }
      return half == 0
          ? files
          : Stream.of(files.subList(0, half), files.subList(half, files.size()))
              .flatMap(some -> searchAround(directory, some, search).stream())
              .toList();
    }
  }

  public static boolean areCauseOf(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
        .anyMatch(
            cause ->
                cause instanceof StorageException
                    || (cause instanceof SparkThrowable spark
                        && String.valueOf(spark.getCondition())
                            .matches("FAILED_READ_FILE.*|PATH_NOT_FOUND")));
  }

  private static boolean answers(Directory directory, DataFile file) {
    try (InputStream in = directory.open(file.path(), file.bytes())) {
      in.read();
      return true;
    } catch (IOException e) {
      // A file that is shorter than its record is damaged.
      return e instanceof FileNotFoundException || e instanceof EOFException;
    }
  }
}
