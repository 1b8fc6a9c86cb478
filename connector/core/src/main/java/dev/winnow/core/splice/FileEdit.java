package dev.winnow.core.splice;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * What to take out of a file. Rows are positions in the file. A path names a column or a struct's
 * field, and is ignored if the file lacks it.
 *
 * @param omitted top-level columns to leave out altogether
 * @param changes at most one for any leaf
 */
public record FileEdit(RoaringBitmap removed, Set<String> omitted, List<Change> changes) {
  public static FileEdit removing(RoaringBitmap rows) {
    return new FileEdit(rows, Set.of(), List.of());
  }

  /** A change to one column in some rows. */
  public sealed interface Change {
    List<String> path();

    RoaringBitmap rows();
  }

  /** Sets a column to null. */
  public record Blank(List<String> path, RoaringBitmap rows) implements Change {}

  /** Replaces each string in a column by the function's result, where null is allowed. */
  public record Replace(List<String> path, RoaringBitmap rows, Replacer replacer)
      implements Change {}

  /**
   * Sets single values of one leaf column, which may lie inside arrays and maps.
   *
   * @param path as Parquet has it
   * @param values the new ones in their plain encoding, or empty for null
   */
  public record Overwrite(List<String> path, RoaringBitmap rows, Map<Slot, Optional<byte[]>> values)
      implements Change {}

  /** The place of a value, by its number among those of its row and column that are not null. */
  public record Slot(int row, int number) {}

  /** A function of one string. */
  @FunctionalInterface
  public interface Replacer {
    @Nullable String replace(String value);
  }
}
