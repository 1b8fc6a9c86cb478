package dev.winnow.spark.table;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.change.FileSwap;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.Content;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.spark.schema.DroppedColumns;
import java.io.Serializable;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.roaringbitmap.FastAggregation;
import org.roaringbitmap.RoaringBitmap;

/**
 * Splices out of a file what has been out of view for the buffer period: dropped columns, and the
 * rows hidden in every record of it that is left, since the record that showed them was killed.
 */
public final class Reclaim {
  private Reclaim() {}

  /** Returns the number of rows. The old files are condemned, and left to the reaper. */
  public static long run(StoredTable table, Attribution by) {
    return new Rounds<FileSwap>(table, by)
        .run(
            state ->
                new Round(
                    table, state, FileSwap.byFile(state), new DroppedColumns(state, table.now())))
        .result();
  }

  /** The records of each file in which all of them hide rows. */
  public static List<List<Segment>> candidates(TableState state) {
    return state.settings().hold()
        ? List.of()
        : FileSwap.byFile(state).values().stream()
            .filter(records -> records.stream().allMatch(record -> record.content().mask() != null))
            .toList();
  }

  private record Round(
      StoredTable table, TableState read, Map<String, List<Segment>> byFile, DroppedColumns dropped)
      implements Rounds.Round<FileSwap, Long> {
    @Override
    public List<Segment> unexamined(Set<Content> examined) {
      return Stream.concat(
              candidates(read).stream().map(records -> records.get(0)),
              byFile.values().stream()
                  .map(records -> records.get(0))
                  .filter(first -> !read.settings().hold() && dropped.areIn(first)))
          .distinct()
          .filter(first -> !examined.contains(first.content()))
          .toList();
    }

    @Override
    public List<FileSwap> work(List<Segment> files) {
      Map<String, SplicingRewriter> rewriters = new HashMap<>();
      List<Task> tasks =
          files.stream()
              .map(
                  file ->
                      new Task(
                          rewriters.computeIfAbsent(
                              read.incarnationOf(file),
                              incarnation ->
                                  new ParquetSegments(table).rewriter(dropped.kept(incarnation))),
                          requireNonNull(byFile.get(file.content().file().path())),
                          dropped.areIn(file)))
              .toList();
      return tasks.isEmpty()
          ? List.of()
          : table.context().parallelize(tasks, tasks.size()).flatMap(Task::run).collect();
    }

    @Override
    public boolean isCurrent(FileSwap work) {
      return !read.settings().hold() && work.isCurrent(byFile);
    }

    @Override
    public Long commit(Transaction transaction, List<FileSwap> work, Set<Content> examined) {
      FileSwap.applyAll(transaction, work, read.commit());
      return work.stream().mapToLong(FileSwap::rowsRemoved).sum();
    }
  }

  /** One file, by all of its records. */
  private record Task(SplicingRewriter rewriter, List<Segment> records, boolean holdsDropped)
      implements Serializable {
    Iterator<FileSwap> run() {
      RoaringBitmap dead =
          FastAggregation.and(
              records.stream().map(record -> rewriter.hidden(record.content())).iterator());
      return Stream.of(dead)
          .filter(rows -> holdsDropped || !rows.isEmpty())
          .map(rows -> rewriter.reclaim(records, rows))
          .iterator();
    }
  }
}
