package dev.winnow.core.model;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * When a segment was used, and why it no longer is.
 *
 * @param commits empty in a store that numbers none
 * @param unusedSince by the clock of the commit that retired it; null while it is used
 */
public record Usage(Status status, List<CommitRange> commits, @Nullable Long unusedSince)
    implements Serializable {

  /** Used, and named by no commit. */
  public static final Usage LIVE = new Usage(Status.USED, List.of(), null);

  /** Where a segment is in its life. */
  public enum Status {
    USED,
    /** Taken out with nothing in its place. */
    DROPPED,
    /** Superseded by a rewrite, an overwrite or a restore. */
    REPLACED,
    /** Killed, but its file stays for as long as it has rows of people under a hold. */
    HELD,
    /** Given up for good. Its record stays until its files are known to be gone. */
    KILLED;

    /** Whether the segment can never be used again. */
    public boolean isGivenUp() {
      return this == HELD || this == KILLED;
    }
  }

  public Usage {
    commits = List.copyOf(commits);
    if ((status == Status.USED) != (unusedSince == null)) {
      throw new IllegalArgumentException("Inconsistent usage: " + status + " in " + commits);
    }
  }

  public static Usage from(long commit) {
    return new Usage(Status.USED, List.of(new CommitRange(commit, null)), null);
  }

  public boolean usedAt(long commit) {
    return commits.stream().anyMatch(range -> range.contains(commit));
  }

  /** The commit that last took the segment out of use, if it is unused. */
  public @Nullable Long retiredBy() {
    return commits.isEmpty() ? null : commits.get(commits.size() - 1).until();
  }

  public Usage retire(Status reason, long commit, long time) {
    List<CommitRange> ranges = new ArrayList<>(commits);
    ranges.add(new CommitRange(ranges.remove(ranges.size() - 1).from(), commit));
    return new Usage(reason, ranges, time);
  }

  public Usage revive(long commit) {
    List<CommitRange> ranges = new ArrayList<>(commits);
    ranges.add(new CommitRange(commit, null));
    return new Usage(Status.USED, ranges, null);
  }

  public Usage giveUp(Status end) {
    return new Usage(end, commits, unusedSince);
  }
}
