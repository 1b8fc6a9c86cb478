package dev.winnow.core.store;

import org.jspecify.annotations.Nullable;

/**
 * The end of a change to a store.
 *
 * @param commit null if nothing was changed, or the store numbers no commits
 */
public record Outcome<T>(T result, @Nullable Long commit, boolean changed) {
  public static <T> Outcome<T> unchanged(T result) {
    return new Outcome<>(result, null, false);
  }
}
