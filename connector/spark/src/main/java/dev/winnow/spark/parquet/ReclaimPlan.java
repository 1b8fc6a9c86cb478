package dev.winnow.spark.parquet;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.StorageException;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.TableState;
import dev.winnow.core.model.Usage;
import dev.winnow.core.rewrite.MatchCount;
import dev.winnow.core.rewrite.Operation;
import dev.winnow.core.rewrite.RewritePlan;
import dev.winnow.core.rewrite.RewriteProtocol;
import dev.winnow.core.rewrite.RewriteStep;
import dev.winnow.core.splice.FileEdit;
import dev.winnow.core.storage.Directory;
import dev.winnow.spark.execution.HeldRows;
import dev.winnow.spark.schema.DroppedColumns;
import dev.winnow.spark.table.StoredTable;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.roaringbitmap.FastAggregation;
import org.roaringbitmap.RoaringBitmap;

/**
 * Splices out of a file what has been out of view for the buffer period: dropped columns, and the
 * rows hidden in every record of it that is left, since the record that showed them was killed. The
 * rows of people under a hold stay, with all their columns. Of a file that was killed under a hold,
 * nothing else does.
 */
public final class ReclaimPlan implements RewritePlan {
  private final StoredTable table;
  private final TableState read;
  private final Map<String, List<Segment>> byFile;
  private final DroppedColumns dropped;
  private final Predicate<Segment> scope;

  public ReclaimPlan(StoredTable table, TableState read) {
    this(table, read, record -> true);
  }

  private ReclaimPlan(StoredTable table, TableState read, Predicate<Segment> scope) {
    this.table = table;
    this.read = read;
    this.scope = scope;
    this.byFile = read.byFile();
    this.dropped = new DroppedColumns(read, table.now());
  }

  /**
   * Ends the kills that holds on people have put off: each file is cut down to those people's rows,
   * or condemned if it has none. Returns how many rows are left in such files.
   */
  public static long finishKills(StoredTable table, Operation operation) {
    if (hasKillsToFinish(table.state())) {
      RewriteProtocol.run(
          operation, latest -> new ReclaimPlan(table, latest, ReclaimPlan::wasKilled));
    }
    return Segment.rows(table.state().files().stream().filter(ReclaimPlan::wasKilled).toList());
  }

  public static boolean hasKillsToFinish(TableState state) {
    return state.files().stream().anyMatch(ReclaimPlan::wasKilled);
  }

  private static boolean wasKilled(Segment record) {
    return record.status() == Usage.Status.HELD;
  }

  /** Whether all the records of a file hide rows. */
  public static boolean areAllMasked(List<Segment> records) {
    return records.stream().allMatch(record -> record.content().mask() != null);
  }

  @Override
  public boolean isInPlace() {
    return true;
  }

  @Override
  public List<Segment> candidates(TableState state) {
    return state.byFile().values().stream()
        .filter(
            records ->
                !state.settings().hold()
                    && scope.test(records.get(0))
                    && (wasKilled(records.get(0))
                        || areAllMasked(records)
                        || dropped.areIn(records.get(0))))
        .map(records -> records.get(0))
        .toList();
  }

  /** From the records alone, and so an upper bound. */
  @Override
  public List<MatchCount> find(List<Segment> files) {
    return files.stream()
        .map(
            file ->
                new MatchCount(
                    file,
                    records(file).stream()
                        .mapToLong(record -> record.content().hiddenRows())
                        .min()
                        .orElseThrow(),
                    0))
        .toList();
  }

  @Override
  public List<RewriteStep> rewrite(List<Segment> files, Directory into) {
    Map<String, SplicingRewriter> rewriters = new HashMap<>();
    HeldRows held = new HeldRows(table, read);
    List<Task> tasks =
        files.stream()
            .map(
                file ->
                    new Task(
                        rewriters.computeIfAbsent(
                            read.incarnationOf(file),
                            incarnation ->
                                new ParquetSegments(table, into)
                                    .splicer(dropped.kept(incarnation))),
                        records(file),
                        dropped.areIn(file),
                        held,
                        read.incarnationOf(file)))
            .toList();
    return tasks.isEmpty()
        ? List.of()
        : table.context().parallelize(tasks, tasks.size()).flatMap(Task::run).collect();
  }

  private List<Segment> records(Segment file) {
    return requireNonNull(byFile.get(file.path()));
  }

  /** One file, by all of its records. */
  private record Task(
      SplicingRewriter rewriter,
      List<Segment> records,
      boolean holdsDropped,
      HeldRows held,
      String incarnation)
      implements Serializable {
    Iterator<RewriteStep> run() {
      SegmentData content = records.get(0).content();
      RoaringBitmap staying;
      try {
        staying = held.in(incarnation, content);
      } catch (StorageException e) {
        if (!wasKilled(records.get(0))) {
          throw e;
        }
        // A file that cannot be read may have held rows, and stays whole. One that is missing has
        // none.
        staying =
            rewriter.directory().exists(content.file().path())
                ? RoaringBitmap.bitmapOfRange(0, content.file().rows())
                : new RoaringBitmap();
      }
      return without(content, staying);
    }

    private Iterator<RewriteStep> without(SegmentData content, RoaringBitmap staying) {
      RoaringBitmap dead =
          wasKilled(records.get(0))
              ? RoaringBitmap.bitmapOfRange(0, content.file().rows())
              : FastAggregation.and(
                  records.stream().map(record -> rewriter.hidden(record.content())).iterator());
      return Stream.of(RoaringBitmap.andNot(dead, staying))
          .filter(rows -> (holdsDropped && staying.isEmpty()) || !rows.isEmpty())
          .map(
              rows ->
                  staying.isEmpty()
                      ? rewriter.reclaim(records, rows)
                      : rewriter.editInPlace(
                          records, FileEdit.removing(rows), content.provenance()))
          .map(RewriteStep::new)
          .iterator();
    }
  }
}
