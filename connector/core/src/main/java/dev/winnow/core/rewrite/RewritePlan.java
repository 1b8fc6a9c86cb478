package dev.winnow.core.rewrite;

import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.store.StoreTransaction;
import java.util.List;

/**
 * What a job does to a table's files, planned from one state. This is all that a job gives the
 * protocols.
 */
public interface RewritePlan {
  /** Counts what {@link #rewrite} would change, and writes nothing. */
  List<MatchCount> find(List<Segment> segments);

  /** Writes new files for whichever of the segments need it. */
  List<RewriteStep> rewrite(List<Segment> segments, Directory into);

  /**
   * Whether it edits files under their old records, in all of history, and so makes {@link
   * FileSwap}s. Otherwise it makes {@link Replacement}s of live segments.
   */
  default boolean isInPlace() {
    return false;
  }

  /** The segments to look at. In place, one record stands for each file. */
  default List<Segment> candidates(TableState state) {
    return isInPlace() ? state.files() : state.used();
  }

  /** Whether what it does to one segment depends on others, so that a lost race redoes them all. */
  default boolean comparesSegments() {
    return false;
  }

  /** Whether it may commit only once it has seen what was written while it ran. */
  default boolean coversAppends() {
    return false;
  }

  /** Adds whatever else belongs in the commit that swaps the files. */
  default void alsoCommit(StoreTransaction transaction, List<RewriteStep> steps) {}
}
