package dev.winnow.spark.write;

import dev.winnow.core.model.Content;
import dev.winnow.core.model.Definition;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.time.Interval;
import java.io.IOException;
import java.io.Serializable;
import org.apache.spark.sql.catalyst.InternalRow;

/** One segment that a task is writing, in any format. */
public interface OpenFile {
  /** Whether it has room for a row of this time. */
  boolean takes(long millis);

  void write(InternalRow row) throws IOException;

  Content finish() throws IOException;

  /** Leaves the file unfinished. */
  void abandon() throws IOException;

  /** Begins the files of one format. */
  interface Opener extends Serializable {
    /** A path in the table that no file has had. */
    String newPath(Interval chunk);

    OpenFile open(Directory directory, String path, Definition definition, Interval chunk)
        throws IOException;
  }

  /** Winnow's own files. */
  record Parquet() implements Opener {
    @Override
    public String newPath(Interval chunk) {
      return Layout.newSegmentFile(chunk);
    }

    @Override
    public OpenFile open(Directory directory, String path, Definition definition, Interval chunk)
        throws IOException {
      return new SegmentFile(directory, path, definition, chunk);
    }
  }
}
