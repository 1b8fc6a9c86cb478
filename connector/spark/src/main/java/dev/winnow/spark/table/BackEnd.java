package dev.winnow.spark.table;

import dev.winnow.core.log.CommitLog;
import dev.winnow.core.log.SegmentCatalog;
import dev.winnow.core.secret.Secrets;
import dev.winnow.core.storage.Directory;
import java.time.Clock;

/** Where one table's segments and their records are kept. */
public interface BackEnd {
  Abilities abilities();

  /** The directory of the table's files. */
  Directory directory();

  Clock clock();

  Secrets secrets();

  SegmentCatalog catalog();

  /** The format, as one session reads and writes it. */
  SegmentFormat format(StoredTable table);

  /** A directory with a commit log and Parquet files. */
  static BackEnd of(CommitLog log) {
    return new LogBackEnd(log);
  }
}
