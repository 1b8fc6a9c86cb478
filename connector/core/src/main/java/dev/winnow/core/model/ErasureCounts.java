package dev.winnow.core.model;

import java.io.Serializable;

/**
 * What an erasure found.
 *
 * @param rows in all files, so that a row counts once for each version of its segment
 * @param visibleRows those among them that the table showed
 */
public record ErasureCounts(
    long rows, long visibleRows, long files, long strays, long notSearchable)
    implements Serializable {
  public static final ErasureCounts NONE = new ErasureCounts(0, 0, 0, 0, 0);

  /** What could not be searched is the same each time, so it is not summed. */
  public ErasureCounts plus(ErasureCounts other) {
    return new ErasureCounts(
        rows + other.rows,
        visibleRows + other.visibleRows,
        files + other.files,
        strays + other.strays,
        Math.max(notSearchable, other.notSearchable));
  }
}
