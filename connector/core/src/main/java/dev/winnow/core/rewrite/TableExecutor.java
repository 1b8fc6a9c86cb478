package dev.winnow.core.rewrite;

import dev.winnow.core.ledger.Blocklist;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.store.Replacement;
import dev.winnow.core.time.Times;
import java.util.List;
import java.util.Set;

/** What the protocols need of an engine for one table's files. None of it commits anything. */
public interface TableExecutor {
  /** Every file of the table, named by a record or not. */
  List<StoredFile> list();

  /**
   * Opens files for their row counts and columns, and leaves out those that are not whole segments.
   */
  List<FileOutline> outline(List<StoredFile> files);

  /** Returns only if every file is known to be gone. */
  void delete(List<String> paths);

  /** Rewrites those of some new files that hold rows or mentions which a ledger keeps out. */
  List<Replacement> withoutErasedPeople(
      Blocklist ledger, TableMetadata definition, List<Segment> files, Directory into);

  /** Rewrites some new files without the columns that a definition lacks. */
  List<Replacement> withoutDroppedColumns(
      TableMetadata definition, List<Segment> files, Directory into);

  /** Hides the rows of a keyed table, standing or arriving, that an arriving row supersedes. */
  List<Replacement> withoutSupersededRows(
      TableMetadata definition, List<Segment> standing, List<Segment> arriving, Directory into);

  /** The ids of a definition's fields, at any depth. */
  Set<Integer> columnIds(TableMetadata definition);

  /** Whether two definitions have one kind and one key, whatever their columns are called. */
  boolean haveSameKind(TableMetadata first, TableMetadata second);

  /** Whether a failure may have come of one of the table's files, which could not be read. */
  boolean isReadFailure(Exception failure);

  /** Whether a failure came of the request, and so would come again. */
  boolean isBadInput(Exception failure);

  /** Lets go of any rows that the engine has cached. */
  void invalidateCaches();

  /** Tells whoever is watching that an operation has reached a step, which names no row's value. */
  default void report(String operation, String step) {}

  /**
   * Warns that a write has lost rows to the ledger, which may be those of people who have come
   * back.
   */
  default void warnTurnedAway(long rows) {}

  /** Waits for other writers. */
  default void pause(long millis) {
    Times.pause(millis);
  }
}
