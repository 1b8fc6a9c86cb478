package dev.winnow.core.write;

import dev.winnow.core.model.SegmentData;
import dev.winnow.core.store.Replacement;
import java.util.List;

/**
 * What was left of a write in the end.
 *
 * @param removed what the statement itself took out
 * @param rowsDisplaced the rows that the table's kind took out to make room
 * @param isRepeat whether the write's id had been committed before, so that nothing was done
 */
public record WriteResult(
    List<SegmentData> added,
    List<Replacement> removed,
    long rowsBlocked,
    long rowsDisplaced,
    boolean isRepeat) {
  public long rows() {
    return added.stream().mapToLong(SegmentData::visibleRows).sum();
  }
}
