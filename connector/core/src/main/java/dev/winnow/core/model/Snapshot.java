package dev.winnow.core.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A table as of one commit, seen from a state that may be later.
 *
 * @param commit null in a store that numbers none, whose only snapshot is the live table
 */
public record Snapshot(TableState state, @Nullable Long commit, TableMetadata definition) {
  /** The segments whose rows are visible. No segment hides another. */
  public List<Segment> segments() {
    return commit == null
        ? state.used()
        : state.segments().stream().filter(segment -> segment.usage().usedAt(commit)).toList();
  }

  public TableProperties settings() {
    return definition.settings();
  }
}
