package dev.winnow.core.store;

import java.util.Optional;

/**
 * A change that needs work before it can be committed, such as new files, and may need more if the
 * table moves on.
 */
public interface Update<X extends StoreTransaction, T> {
  /**
   * Does the work that the latest state calls for, and keeps what is still good from earlier calls.
   */
  default void prepare() {}

  /**
   * Applies the change; or applies nothing and returns nothing, if it must be prepared again for
   * this state.
   */
  Optional<T> applyTo(X transaction);

  /** Whether a failure came of another writer's commit, so that preparing again will mend it. */
  default boolean isLostRace(Exception failure) {
    return false;
  }

  /** Deletes the new files. It is called only when it is certain that nothing was committed. */
  default void abandon() {}

  default int mostPreparations() {
    return 20;
  }
}
