package dev.winnow.spark.table;

import dev.winnow.core.log.CommitLog;
import dev.winnow.core.secret.Secrets;
import dev.winnow.core.storage.Directory;
import java.time.Clock;

/** Winnow's own tables. */
record LogBackEnd(CommitLog catalog) implements BackEnd {
  @Override
  public Abilities abilities() {
    return Abilities.WINNOW;
  }

  @Override
  public Directory directory() {
    return catalog.directory();
  }

  @Override
  public Clock clock() {
    return catalog.clock();
  }

  /** Those of the warehouse, which is two levels up however the table was reached. */
  @Override
  public Secrets secrets() {
    return new Secrets(directory().parent().flatMap(Directory::parent).orElse(directory().at("/")));
  }

  @Override
  public SegmentFormat format(StoredTable table) {
    return new ParquetSegments(table);
  }
}
