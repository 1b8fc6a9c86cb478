package dev.winnow.druid.catalog;

import dev.winnow.core.ConflictException;
import dev.winnow.core.InvalidInputException;
import dev.winnow.core.StorageException;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IntervalSet;
import dev.winnow.druid.cluster.DruidClient;
import dev.winnow.druid.cluster.TaskLock;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One job's lock on a datasource, which it takes when it first needs one and keeps until its
 * outermost step ends.
 */
final class DatasourceLock {
  /** One try to find the range, one under its lock, and one for a range that grew meanwhile. */
  private static final int MOST_WIDENINGS = 3;

  private final DruidClient cluster;
  private final String name;
  private @Nullable TaskLock lock;
  private int depth;
  private int widenings;
  private boolean hasChangedDruid;

  DatasourceLock(DruidClient cluster, String name) {
    this.cluster = cluster;
    this.name = name;
  }

  Optional<TaskLock> held() {
    return Optional.ofNullable(lock);
  }

  <T> T around(Supplier<T> work) {
    depth++;
    try {
      return work.get();
    } finally {
      if (--depth == 0) {
        held().ifPresent(TaskLock::close);
        lock = null;
        widenings = 0;
      }
    }
  }

  /** Takes the lock anew, for what it has covered and a further range. */
  void widen(Attribution by, IntervalSet range) {
    if (widenings++ == MOST_WIDENINGS) {
      throw new InvalidInputException(
          "Cannot publish to " + name,
          "it has a version that sorts after the one which the Overlord gives now",
          "Check the Overlord's clock, and the versions of the segments");
    }
    Interval wider =
        held().map(old -> range.union(IntervalSet.of(old.interval()))).orElse(range).hull();
    held().ifPresent(TaskLock::close);
    lock = new TaskLock(cluster, name, wider, by);
    lock.acquire();
  }

  void noteChange() {
    hasChangedDruid = true;
    widenings = 0;
  }

  /**
   * A conflict says that nothing was changed, which is no longer so once a job is part of the way
   * through.
   */
  void requireNotLost() {
    try {
      held().ifPresent(TaskLock::requireHeld);
    } catch (ConflictException e) {
      throw hasChangedDruid
          ? new StorageException(
              "Stopped part of the way through",
              "the lock on " + name + " was lost",
              "What was published stands; run it again to finish")
          : e;
    }
  }
}
