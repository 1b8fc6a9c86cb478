package dev.winnow.spark.table;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.change.FileSwap;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.Content;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.core.splice.Edit;
import dev.winnow.core.storage.Directory;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.roaringbitmap.FastAggregation;
import org.roaringbitmap.RoaringBitmap;

/**
 * Splices out of a file the rows that no commit shows any more: those hidden in every record of it
 * that is left. The record that showed them was killed, so their buffer period has passed.
 */
public final class Reclaim {
  private Reclaim() {}

  /** Returns the number of rows. The old files are condemned, and left to the reaper. */
  public static long run(StoredTable table, Attribution by) {
    return new Rounds<FileSwap>(table, by)
        .run(state -> new Round(table, state, FileSwap.byFile(state)))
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

  private record Round(StoredTable table, TableState read, Map<String, List<Segment>> byFile)
      implements Rounds.Round<FileSwap, Long> {
    @Override
    public List<Segment> unexamined(Set<Content> examined) {
      return candidates(read).stream()
          .map(records -> records.get(0))
          .filter(first -> !examined.contains(first.content()))
          .toList();
    }

    @Override
    public List<FileSwap> work(List<Segment> files) {
      if (files.isEmpty()) {
        return List.of();
      }
      Directory directory = table.directory();
      SegmentFormat.Rewriter rewriter = table.format().rewriter(read.definitions().get(0));
      List<List<Segment>> sharing =
          files.stream()
              .map(file -> requireNonNull(byFile.get(file.content().file().path())))
              .toList();
      return table
          .context()
          .parallelize(sharing, sharing.size())
          .flatMap(
              records -> {
                RoaringBitmap dead =
                    FastAggregation.and(
                        records.stream()
                            .map(record -> record.content().readHidden(directory))
                            .iterator());
                return Stream.of(dead)
                    .filter(rows -> !rows.isEmpty())
                    .map(
                        rows ->
                            rewriter.editInPlace(
                                records,
                                Edit.removing(rows),
                                records.get(0).content().provenance()))
                    .iterator();
              })
          .collect();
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
}
