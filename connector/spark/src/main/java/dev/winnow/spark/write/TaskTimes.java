package dev.winnow.spark.write;

import dev.winnow.core.time.Granularity;
import dev.winnow.core.time.Interval;
import dev.winnow.spark.schema.TimeColumn;
import java.io.Serializable;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/**
 * The times of the rows that one task would write if there were no shuffle.
 *
 * @param isSorted whether each chunk's rows come together and in order. The chunks need not, as
 *     Spark reads a task's files largest first
 * @param chunks their starts; null if there are too many, or a row has no valid time
 */
public record TaskTimes(long rows, boolean isSorted, @Nullable Set<Long> chunks)
    implements Serializable {
  /** For less input than this, a shuffle costs too little to be worth a segment more. */
  public static final long LEAST_BYTES = 16 << 20;

  /** Segments of this many rows are worth having, however many a chunk gets. */
  private static final long AMPLE_ROWS = 2_000_000;

  private static final int MOST_CHUNKS = 10_000;
  private static final TaskTimes SCATTERED = new TaskTimes(0, false, null);

  /** Takes rows that have only the time. */
  public static TaskTimes of(Iterator<InternalRow> rows, TimeColumn time, Granularity granularity) {
    Set<Long> chunks = new HashSet<>();
    Interval chunk = null;
    long count = 0;
    long last = Long.MIN_VALUE;
    boolean isSorted = true;
    for (; rows.hasNext(); count++) {
      InternalRow row = rows.next();
      long millis = row.isNullAt(0) ? Long.MIN_VALUE : time.millis(row, 0);
      if (chunk == null || !chunk.contains(millis)) {
        if (!TimeColumn.ROW_TIMES.contains(millis) || chunks.size() == MOST_CHUNKS) {
          return SCATTERED;
        }
        chunk = granularity.chunk(millis);
        isSorted &= chunks.add(chunk.start());
        last = Long.MIN_VALUE;
      }
      isSorted &= millis >= last;
      last = millis;
    }
    return new TaskTimes(count, isSorted, chunks);
  }

  /** For rows that are known to be in order, from the start of a span to its end. */
  public static TaskTimes sortedOver(Interval span, Granularity granularity) {
    Set<Long> chunks = new HashSet<>();
    for (long time = span.start(); time < span.end(); time = granularity.chunk(time).end()) {
      if (!TimeColumn.ROW_TIMES.contains(time) || chunks.size() == MOST_CHUNKS) {
        return SCATTERED;
      }
      chunks.add(granularity.chunk(time).start());
    }
    return new TaskTimes(0, true, chunks);
  }

  /** Whether the tasks would make few more segments than a shuffle does, or large ones. */
  public static boolean areGrouped(List<TaskTimes> tasks) {
    Set<Long> chunks = new HashSet<>();
    long segments = 0;
    for (TaskTimes task : tasks) {
      if (task.chunks == null) {
        return false;
      }
      chunks.addAll(task.chunks);
      segments += task.chunks.size();
    }
    // Rows in order of time have a chunk cut only where one task ends and the next begins.
    boolean hasFewCuts = segments < chunks.size() + tasks.size() && segments <= 2L * chunks.size();
    return segments > 0
        && (hasFewCuts || tasks.stream().mapToLong(TaskTimes::rows).sum() / segments >= AMPLE_ROWS);
  }
}
