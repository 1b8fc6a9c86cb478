package dev.winnow.core.model;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IntervalSet;
import java.io.Serializable;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The commits from {@code from} up to, but without, {@code until}; open-ended if that is null. */
public record CommitRange(long from, @Nullable Long until) implements Serializable {
  public boolean contains(long commit) {
    return from <= commit && (until == null || commit < until);
  }

  /** The same commits, in as few ranges as can hold them. All must have ended. */
  public static List<CommitRange> merge(Collection<CommitRange> ranges) {
    return IntervalSet.of(
            ranges.stream()
                .map(range -> new Interval(range.from, requireNonNull(range.until)))
                .toList())
        .intervals()
        .stream()
        .map(merged -> new CommitRange(merged.start(), merged.end()))
        .toList();
  }
}
