package dev.winnow.core.store;

import dev.winnow.core.ConflictException;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.TableState;
import dev.winnow.core.time.IntervalSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Puts new segments in and takes old ones out, checked against all that was committed since the
 * snapshot that it read.
 *
 * @param added new rows, which conflict with nothing
 * @param overwritten the range that the new rows take over; it must not have changed at all
 */
public record Swap(
    Snapshot read,
    List<Replacement> replacements,
    List<SegmentData> added,
    IntervalSet overwritten) {

  public static Swap replacing(Snapshot read, List<Replacement> replacements) {
    return new Swap(read, replacements, List.of(), IntervalSet.NONE);
  }

  /** The files that only this swap names. */
  public Set<String> newFiles() {
    return newFiles(replacements, added);
  }

  public static Set<String> newFiles(List<Replacement> replacements, List<SegmentData> added) {
    return Stream.concat(
            replacements.stream().flatMap(replacement -> replacement.newFiles().stream()),
            added.stream().flatMap(content -> content.paths().stream()))
        .collect(Collectors.toSet());
  }

  /** Refuses a state in which what this replaces has changed. */
  public void requireCurrent(TableState latest) {
    latest.definitionOf(read.definition());
    for (Replacement replacement : replacements) {
      for (Segment input : replacement.inputs()) {
        if (!latest.isCurrent(input)) {
          throw new ConflictException("another commit changed the segment " + input.id());
        }
      }
    }
    if (!overwritten.intervals().isEmpty()
        && !inRange(read.segments()).equals(inRange(latest.used()))) {
      throw new ConflictException("the range to overwrite has changed since it was read");
    }
  }

  private Set<SegmentData> inRange(List<Segment> segments) {
    return segments.stream()
        .map(Segment::content)
        .filter(content -> overwritten.overlaps(content.interval()))
        .collect(Collectors.toSet());
  }
}
