package dev.winnow.core.rewrite;

import dev.winnow.core.model.Segment;
import java.io.Serializable;

/**
 * How many of one segment's visible rows a job removes or changes, and how many of its hidden ones.
 */
public record MatchCount(Segment segment, long rows, long hiddenRows) implements Serializable {
  /** For a segment that is rewritten with its rows as they are. */
  public static MatchCount none(Segment segment) {
    return new MatchCount(segment, 0, 0);
  }
}
