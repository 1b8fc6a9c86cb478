package dev.winnow.core.storage;

import dev.winnow.core.time.Interval;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;

/**
 * Puts a finished segment file into a table in one go. An erasure cannot search a file that has no
 * footer yet, so it waits for it; were rows written straight into the table, it would wait for as
 * long as the slowest task.
 */
public final class Upload {
  private Upload() {}

  /** Writes the whole file, as often as it is asked to. */
  public interface Source {
    void writeTo(OutputStream out) throws IOException;
  }

  /**
   * Returns the file's path.
   *
   * @param copiedFrom the table's files that its rows were read from, if any
   */
  public static String segment(
      Directory directory, Interval chunk, List<String> copiedFrom, Source source)
      throws IOException {
    while (true) {
      String path = Layout.newSegmentFile(chunk, directory.ids().next());
      try {
        try (OutputStream out = directory.createCopy(path, copiedFrom)) {
          source.writeTo(out);
        }
        // If the upload stalled, an erasure may have taken its writer for dead.
        if (directory.exists(path)) {
          return path;
        }
      } catch (IOException | RuntimeException e) {
        directory.discard(List.of(path));
        throw e;
      }
    }
  }
}
