package dev.winnow.spark.execution;

import dev.winnow.core.model.Snapshot;
import dev.winnow.core.rewrite.MatchCount;
import dev.winnow.core.rewrite.Operation;
import dev.winnow.core.store.Replacement;
import dev.winnow.core.store.Swap;
import dev.winnow.spark.table.StoredTable;
import java.util.List;
import org.apache.spark.sql.Column;

/** Replaces the rows for which a condition is true, exactly, whatever the chunk boundaries. */
public final class Overwrite {
  private final Snapshot read;
  private final DeletePlan hiding;

  public Overwrite(StoredTable table, Snapshot read, Column condition) {
    this.read = read;
    this.hiding = DeletePlan.where(table, read.definition(), condition);
  }

  /** The rows that would be replaced. */
  public long rows() {
    return hiding.find(read.segments()).stream().mapToLong(MatchCount::rows).sum();
  }

  /** The swap that takes the old rows out, and that is yet to be given the new ones. */
  public Swap swap(Operation operation) {
    return new Swap(
        read,
        operation.copying(into -> hiding.rewrite(read.segments(), into)).stream()
            .map(step -> (Replacement) step.work())
            .toList(),
        List.of(),
        hiding.times().range());
  }
}
