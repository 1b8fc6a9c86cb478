package dev.winnow.core.log;

import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.TableState;
import dev.winnow.core.time.Interval;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a job needs of a table's metadata: its state, and an atomic change to it. */
public interface SegmentCatalog {
  /** The latest state. */
  TableState state();

  /**
   * Applies a change to the latest state and commits it, applying it again for as long as other
   * commits come first. A change that does nothing makes no commit.
   *
   * @throws ConflictException if the change refuses the latest state; nothing was committed
   * @throws UnknownOutcomeException if the commit may have landed
   */
  <T> Outcome<T> commit(Attribution by, Function<Transaction, T> change);

  /** What {@link #commit} would do now, without doing it. */
  <T> Outcome<T> preview(Function<Transaction, T> change);

  /**
   * Does some work with other writers kept out of a range of time, where the catalog has locks. The
   * state is read anew inside. A nested call changes nothing, and a commit needs no such call.
   */
  default <T> T locked(Attribution by, Interval range, Supplier<T> work) {
    return work.get();
  }

  /**
   * The end of a change.
   *
   * @param commit null if no entry was written, or the catalog numbers none
   */
  record Outcome<T>(T result, @Nullable Long commit, boolean changed) {
    public Outcome(T result, @Nullable Long commit) {
      this(result, commit, commit != null);
    }
  }
}
