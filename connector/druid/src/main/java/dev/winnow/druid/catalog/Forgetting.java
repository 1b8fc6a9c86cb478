package dev.winnow.druid.catalog;

import dev.winnow.core.time.IntervalSet;
import dev.winnow.druid.cluster.Descriptor;
import dev.winnow.druid.cluster.TaskLock;
import java.util.List;

/** Deletes the records of killed segments, whose files are gone or belong to other records. */
record Forgetting(Datasource datasource, List<Descriptor> records) implements Step {
  @Override
  public IntervalSet range() {
    return IntervalSet.of(records.stream().map(Descriptor::interval).toList());
  }

  @Override
  public void carryOut(TaskLock lock) {
    datasource.retire(records);
    lock.forget(records);
  }
}
