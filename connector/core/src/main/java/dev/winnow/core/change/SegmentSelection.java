package dev.winnow.core.change;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.core.time.Interval;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Whole segments, chosen as Druid chooses them: those that an interval contains.
 *
 * @param versions null for all
 * @param ids null for all
 */
public record SegmentSelection(
    Interval interval, @Nullable Set<String> versions, @Nullable Set<String> ids) {
  public static final SegmentSelection ALL = of(Interval.ETERNITY);

  public static SegmentSelection of(Interval interval) {
    return new SegmentSelection(interval, null, null);
  }

  /** Whether the user picked the segments out, rather than gave a range of time. */
  boolean isExplicit() {
    return versions != null || ids != null;
  }

  /** Takes the chosen ones among some candidates, and reports those that only overlap. */
  List<Segment> choose(TableState state, Predicate<Segment> candidate, SelectionResult result) {
    if (ids != null) {
      for (String id : ids) {
        if (state.segment(id).isEmpty()) {
          throw new InvalidInputException(
              "Unknown segment '" + id + "'",
              "the table has no record of it, or it has been killed",
              "Take ids from the table's segments");
        }
      }
    }
    List<Segment> chosen = new ArrayList<>();
    for (Segment segment : state.segments()) {
      if (candidate.test(segment)
          && (versions == null || versions.contains(segment.version()))
          && (ids == null || ids.contains(segment.id()))) {
        if (interval.contains(segment.interval())) {
          chosen.add(segment);
        } else if (interval.overlaps(segment.interval())) {
          result.passOver("only partly inside the interval");
        }
      }
    }
    return chosen;
  }
}
