package dev.winnow.core.people;

/** Is shown the values at one place in a row, and says which of them are to be erased. */
public interface Seeker {
  /** Takes a whole value, or a stretch of a text. A seeker that only looks returns false. */
  boolean takes(Identifier.Spelling value);

  /** Whether a stretch of text with this {@link TextSearch#prefix} could be one that it seeks. */
  default boolean mayStartWith(long prefix) {
    return true;
  }
}
