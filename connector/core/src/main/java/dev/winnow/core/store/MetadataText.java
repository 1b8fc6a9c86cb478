package dev.winnow.core.store;

import java.io.Serializable;
import java.util.Set;

/**
 * The free text in one piece of a store's metadata, such as an entry of the log.
 *
 * @param isWhole false if some of it could not be read
 */
public record MetadataText(String place, boolean isWhole, Set<Text> texts) implements Serializable {
  /** Prose is a comment or a property, in which a plain word is no person's name. */
  public record Text(String value, boolean isProse) implements Serializable {}
}
