package dev.winnow.spark.write;

import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.time.Interval;
import java.io.Closeable;
import java.io.IOException;
import java.io.Serializable;
import org.apache.spark.sql.catalyst.InternalRow;

/**
 * One segment that a task is writing, in any format. Nothing of it is in the table until it is
 * finished.
 */
public interface OpenFile extends Closeable {
  /** Whether it has room for a row of this time. */
  boolean takes(long millis);

  void write(InternalRow row) throws IOException;

  /** Puts the file into the table. If that fails, it leaves none. */
  SegmentData finish() throws IOException;

  /** Begins the files of one format. */
  interface Opener extends Serializable {
    OpenFile open(Directory directory, TableMetadata definition, Interval chunk) throws IOException;
  }
}
