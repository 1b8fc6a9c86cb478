package dev.winnow.druid.catalog;

import dev.winnow.core.time.IntervalSet;
import dev.winnow.druid.cluster.TaskLock;

/** What a transaction asks of Druid. It is planned, and may be refused, before anything is done. */
sealed interface Step permits Publication, Marks, Forgetting {
  /** The times that it needs locked. */
  IntervalSet range();

  void carryOut(TaskLock lock);
}
