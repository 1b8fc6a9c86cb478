package dev.winnow.core.store;

import dev.winnow.core.StorageException;
import dev.winnow.core.model.DeletionVector;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.storage.Directory;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/**
 * Segments and what takes their place. The rows must add up, which is what stops a rewrite that
 * skipped a file from being committed.
 */
public record Replacement(List<Segment> inputs, List<SegmentData> outputs, long rowsRemoved)
    implements PendingRewrite {
  public Replacement {
    inputs = List.copyOf(inputs);
    outputs = List.copyOf(outputs);
    requireSum(
        inputs.get(0),
        Segment.rows(inputs),
        outputs.stream().mapToLong(SegmentData::visibleRows).sum(),
        rowsRemoved);
  }

  static void requireSum(Segment input, long in, long out, long removed) {
    if (in != out + removed) {
      throw new StorageException(
          "Will not commit the rewrite of " + input.path(),
          "%d rows went in, but %d came out and %d were removed".formatted(in, out, removed),
          "Nothing was changed; check the file against the table's log");
    }
  }

  public static Replacement byNothing(Segment input) {
    return new Replacement(List.of(input), List.of(), input.rows());
  }

  /** Hides visible rows behind a larger mask, and leaves the data file as it is. */
  public static Replacement hiding(Segment input, RoaringBitmap rows, Directory directory) {
    RoaringBitmap hidden = RoaringBitmap.or(input.content().readHidden(directory), rows);
    List<SegmentData> outputs =
        hidden.getLongCardinality() == input.content().file().rows()
            ? List.of()
            : List.of(input.content().withMask(DeletionVector.write(directory, hidden)));
    return new Replacement(List.of(input), outputs, rows.getLongCardinality());
  }
}
