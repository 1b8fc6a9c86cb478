package dev.winnow.jobs.erase;

import dev.winnow.core.model.ColumnHistory;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.core.rewrite.MatchCount;
import dev.winnow.core.rewrite.RewriteStep;
import dev.winnow.core.splice.FileEdit;
import dev.winnow.spark.table.SegmentFormat;
import java.io.Serializable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.roaringbitmap.RoaringBitmap;

/** Lets a task count and edit a file's rows for all the records that share it. */
public final class SharedFiles implements Serializable {
  private static final long serialVersionUID = 1;

  /** Only the files that have more than one record, which is all that tasks need to be sent. */
  private final Map<String, List<Segment>> records;

  public SharedFiles(TableState state) {
    records = new HashMap<>(state.byFile());
    records.values().removeIf(some -> some.size() == 1);
  }

  public MatchCount match(Segment file, RoaringBitmap rows, SegmentFormat.Rewriter rewriter) {
    long visible =
        of(file).stream()
            .filter(Segment::isUsed)
            .mapToLong(used -> rewriter.countVisible(used.content(), rows))
            .sum();
    return new MatchCount(file, visible, rows.getLongCardinality() - visible);
  }

  /** Takes the rows that an edit removes or changes. */
  public RewriteStep edit(
      Segment file,
      RoaringBitmap rows,
      SegmentFormat.Rewriter rewriter,
      FileEdit edit,
      ColumnHistory after) {
    MatchCount match = match(file, rows, rewriter);
    return new RewriteStep(
        rewriter.editInPlace(of(file), edit, after), match.rows(), match.hiddenRows());
  }

  private List<Segment> of(Segment file) {
    return records.getOrDefault(file.path(), List.of(file));
  }
}
