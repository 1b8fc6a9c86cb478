package dev.winnow.jobs.erase;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.ConflictException;
import dev.winnow.core.StorageException;
import dev.winnow.core.change.FileSwap;
import dev.winnow.core.change.Work;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.Content;
import dev.winnow.core.model.Erasure;
import dev.winnow.core.model.Erasure.Tally;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.jobs.request.Doubt;
import dev.winnow.spark.table.Matches;
import dev.winnow.spark.table.Rounds;
import dev.winnow.spark.table.SegmentFormat;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.table.UnreadableFiles;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.roaringbitmap.RoaringBitmap;
import scala.Tuple2;

/**
 * Finds the files that hold a match, used or not, and edits each for all the records that share it.
 */
final class FileSwaps {
  private final StoredTable table;
  private final Erasing erasing;
  private final TableState read;
  private final Map<String, List<Segment>> byFile;
  private final Map<String, List<Doubt>> doubts;

  /** One edited file. */
  record Swapped(FileSwap swap, Tally tally) implements Work {
    @Override
    public List<Segment> inputs() {
      return swap.inputs();
    }

    @Override
    public List<String> newFiles() {
      return swap.newFiles();
    }
  }

  /** The records of the files that have more than one, which is all that tasks need to be sent. */
  private record Sharing(Map<String, List<Segment>> shared, SegmentFormat.Rewriter rewriter)
      implements Serializable {
    List<Segment> of(Segment segment) {
      return shared.getOrDefault(segment.content().file().path(), List.of(segment));
    }

    Tally tally(Segment segment, RoaringBitmap rows) {
      long visible =
          of(segment).stream()
              .filter(Segment::isUsed)
              .mapToLong(used -> rewriter.countVisible(used.content(), rows))
              .sum();
      return new Tally(rows.getLongCardinality(), visible, 1, 0, 0);
    }
  }

  /** The doubts about each file that is searched are put in a map, which later rounds share. */
  FileSwaps(StoredTable table, Erasing erasing, TableState read, Map<String, List<Doubt>> doubts) {
    this.doubts = doubts;
    this.table = table;
    this.erasing = erasing;
    this.read = read;
    this.byFile = FileSwap.byFile(read);
  }

  private List<Segment> files() {
    return byFile.values().stream().map(records -> records.get(0)).toList();
  }

  private Sharing sharing(Erasing.Search search) {
    Map<String, List<Segment>> shared = new HashMap<>(byFile);
    shared.values().removeIf(records -> records.size() == 1);
    return new Sharing(shared, table.format().rewriter(search.definition()));
  }

  /** Planning a search reads nothing, so this is cheap in every round. */
  private long notSearchable() {
    return byFile.size()
        - erasing.searches(read, files()).stream()
            .filter(Erasing.Search::isWhole)
            .mapToLong(search -> search.files().size())
            .sum();
  }

  Tally preview() {
    return search(files(), search -> sharing(search)::tally).stream()
        .reduce(new Tally(0, 0, 0, 0, notSearchable()), Tally::plus);
  }

  /** Runs a task on the matches in each file that can be read, and notes the doubts about all. */
  private <T> List<T> search(List<Segment> files, Function<Erasing.Search, Matches.Task<T>> task) {
    files.forEach(file -> doubts.remove(path(file)));
    try {
      return searchReadable(files, task);
    } catch (Exception e) {
      // A file that a later commit has given up is a lost race, and the next round has its
      // successor.
      if (!UnreadableFiles.areCauseOf(e) || StorageException.missingFile(e).isPresent()) {
        throw e;
      }
      Set<Segment> unreadable =
          Set.copyOf(
              UnreadableFiles.searchAround(
                  table.directory(),
                  files,
                  some -> erasing.searches(read, some).forEach(Erasing.Search::rehearse)));
      if (unreadable.isEmpty()) {
        throw e;
      }
      unreadable.forEach(file -> note(Doubt.unreadable(requireNonNull(byFile.get(path(file))))));
      return searchReadable(
          files.stream().filter(file -> !unreadable.contains(file)).toList(), task);
    }
  }

  /** A file that is a link stays as it is, for nothing else would say where its rows are. */
  private <T> List<T> searchReadable(
      List<Segment> files, Function<Erasing.Search, Matches.Task<T>> task) {
    Map<Boolean, List<Segment>> isLink =
        files.stream()
            .collect(
                Collectors.partitioningBy(
                    file -> table.directory().linkTarget(path(file)).isPresent()));
    List<Doubt> found = new ArrayList<>();
    for (Erasing.Search search : erasing.searches(read, isLink.getOrDefault(true, List.of()))) {
      search.matches().files().forEach(file -> found.add(Doubt.link(table, path(file))));
      found.addAll(search.doubts().get());
    }
    List<Erasing.Search> searches = erasing.searches(read, isLink.getOrDefault(false, List.of()));
    searches.forEach(search -> found.addAll(search.doubts().get()));
    List<Tuple2<Segment, T>> results = new ArrayList<>();
    searches.forEach(search -> results.addAll(search.matches().map(withFile(task.apply(search)))));
    erasing.found(read, results.stream().map(Tuple2::_1).toList());
    found.forEach(this::note);
    return results.stream().map(Tuple2::_2).toList();
  }

  private static <T> Matches.Task<Tuple2<Segment, T>> withFile(Matches.Task<T> task) {
    return (file, rows) -> new Tuple2<>(file, task.run(file, rows));
  }

  private void note(Doubt doubt) {
    doubts.computeIfAbsent(doubt.file(), file -> new ArrayList<>()).add(doubt);
  }

  private static String path(Segment segment) {
    return segment.content().file().path();
  }

  /** A round that swaps the files, and counts them in an erasure's receipt. */
  Rounds.Round<Swapped, Tally> recordingIn(long erasure) {
    return new Rounds.Round<>() {
      @Override
      public List<Segment> unexamined(Set<Content> examined) {
        Set<String> seen = paths(examined);
        return files().stream()
            .filter(file -> !seen.contains(file.content().file().path()))
            .toList();
      }

      @Override
      public List<Swapped> work(List<Segment> files) {
        return search(files, search -> edit(sharing(search), search.editor()));
      }

      @Override
      public boolean isCurrent(Swapped work) {
        return work.swap.isCurrent(byFile);
      }

      @Override
      public Tally commit(Transaction transaction, List<Swapped> work, Set<Content> examined) {
        requireAllExamined(transaction.state(), paths(examined));
        FileSwap.applyAll(transaction, work.stream().map(Swapped::swap).toList(), read.commit());
        erasing.alsoCommit(transaction);
        doubts.keySet().retainAll(FileSwap.byFile(transaction.state()).keySet());
        Tally tally =
            work.stream()
                .map(Swapped::tally)
                .reduce(new Tally(0, 0, 0, 0, notSearchable()), Tally::plus);
        Erasure receipt = Eraser.receipt(transaction.state(), erasure);
        // Another run of the same request may have finished it.
        transaction.record(
            new Action.Receipt(receipt.finished() == null ? receipt.hidden(tally) : receipt));
        return tally;
      }
    };
  }

  private static Matches.Task<Swapped> edit(Sharing sharing, Erasing.Editor editor) {
    return (file, rows) ->
        new Swapped(
            sharing.rewriter.editInPlace(
                sharing.of(file),
                editor.edit(file.content(), rows),
                editor.provenance(file.content(), rows)),
            sharing.tally(file, rows));
  }

  private static Set<String> paths(Set<Content> contents) {
    return contents.stream().map(content -> content.file().path()).collect(Collectors.toSet());
  }

  /**
   * A file that a rewrite made meanwhile holds old rows, and must be searched. One that was merely
   * appended comes after this erasure, which a steady writer could otherwise hold up for ever.
   */
  private void requireAllExamined(TableState latest, Set<String> examined) {
    FileSwap.byFile(latest)
        .forEach(
            (path, records) -> {
              long created = records.stream().mapToLong(Segment::createdBy).min().orElseThrow();
              if (!examined.contains(path)
                  && (erasing.coversAppends()
                      || created <= read.commit()
                      || latest.commitAt(created).counts().segmentsRetired() > 0)) {
                throw new ConflictException("another commit rewrote " + records.get(0).id());
              }
            });
  }
}
