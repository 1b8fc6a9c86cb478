package dev.winnow.jobs.erase;

import dev.winnow.core.erase.Doubt;
import dev.winnow.core.erase.ErasurePlan;
import dev.winnow.core.model.ColumnHistory;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableState;
import dev.winnow.core.rewrite.MatchCount;
import dev.winnow.core.rewrite.RewriteStep;
import dev.winnow.core.splice.FileEdit;
import dev.winnow.core.storage.Directory;
import dev.winnow.jobs.request.FileGroup;
import dev.winnow.jobs.request.HistorySearch;
import dev.winnow.jobs.request.Request;
import dev.winnow.spark.execution.HeldRows;
import dev.winnow.spark.execution.RowPositions;
import dev.winnow.spark.table.SegmentFormat;
import dev.winnow.spark.table.StoredTable;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/** An erasure's plan as Spark queries: one for each group of files that are searched alike. */
public abstract class SearchPlan implements ErasurePlan {
  protected final StoredTable table;
  protected final TableState state;
  protected final HistorySearch history;
  protected final HeldRows held;

  private final SharedFiles shared;

  /**
   * One group's query.
   *
   * @param doubts counts the other rows that the request may mean
   */
  public record Search(
      TableMetadata definition, RowPositions rows, Editor editor, Supplier<List<Doubt>> doubts) {}

  /** Says, inside a task, what is to be done to the rows of one file. */
  public interface Editor extends Serializable {
    FileEdit edit(SegmentData content, RoaringBitmap rows);

    default ColumnHistory provenance(SegmentData content, RoaringBitmap rows) {
      return content.provenance();
    }
  }

  protected SearchPlan(
      StoredTable table, TableState state, Request request, boolean includesUncertain) {
    this.table = table;
    this.state = state;
    this.history = new HistorySearch(table, state, request, includesUncertain);
    this.held = new HeldRows(table, state);
    this.shared = new SharedFiles(state);
  }

  protected abstract List<Search> searches(FileGroup group);

  private Stream<Search> searches(List<Segment> files) {
    return history.groups(files).stream().flatMap(group -> searches(group).stream());
  }

  @Override
  public List<MatchCount> find(List<Segment> files) {
    return searches(files)
        .flatMap(
            search -> search.rows.except(held).map(task(search, table.directory())::match).stream())
        .toList();
  }

  @Override
  public List<RewriteStep> rewrite(List<Segment> files, Directory into) {
    return searches(files)
        .flatMap(search -> search.rows.except(held).map(task(search, into)::edit).stream())
        .toList();
  }

  @Override
  public List<Doubt> doubts(List<Segment> files) {
    return searches(files)
        .flatMap(
            search ->
                Stream.concat(search.doubts.get().stream(), search.rows.heldBy(held).stream()))
        .toList();
  }

  @Override
  public void rehearse(List<Segment> files) {
    searches(files).forEach(search -> search.rows.files());
    doubts(files);
  }

  @Override
  public long notSearchable() {
    return FileGroup.notWhole(history.groups(state.files()));
  }

  @Override
  public boolean canSearch(Set<String> columns) {
    return history.canSearch(columns);
  }

  private FileTask task(Search search, Directory into) {
    return new FileTask(shared, table.format(into).rewriter(search.definition), search.editor);
  }

  /** What a task does with the matching rows of one file. */
  private record FileTask(SharedFiles shared, SegmentFormat.Rewriter rewriter, Editor editor)
      implements Serializable {
    MatchCount match(Segment file, RoaringBitmap rows) {
      return shared.match(file, rows, rewriter);
    }

    RewriteStep edit(Segment file, RoaringBitmap rows) {
      return shared.edit(
          file,
          rows,
          rewriter,
          editor.edit(file.content(), rows),
          editor.provenance(file.content(), rows));
    }
  }
}
