package dev.winnow.druid.catalog;

import dev.winnow.core.time.IntervalSet;
import dev.winnow.druid.cluster.SegmentRecord;
import dev.winnow.druid.cluster.TaskLock;
import java.util.List;
import java.util.function.Consumer;

/** What a transaction asks of Druid. It is planned, and may be refused, before anything is done. */
sealed interface DruidCall permits PublishCall, MarkCall, DruidCall.Forget {
  /** The times that it needs locked. */
  IntervalSet range();

  void carryOut(TaskLock lock);

  /** Deletes records, once they are marked unused. */
  record Forget(List<SegmentRecord> records, Consumer<List<SegmentRecord>> withdraw)
      implements DruidCall {
    @Override
    public IntervalSet range() {
      return IntervalSet.of(records.stream().map(SegmentRecord::interval).toList());
    }

    @Override
    public void carryOut(TaskLock lock) {
      withdraw.accept(records);
      lock.forget(records);
    }
  }
}
