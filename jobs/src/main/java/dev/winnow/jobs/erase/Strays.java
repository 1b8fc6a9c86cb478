package dev.winnow.jobs.erase;

import dev.winnow.core.change.Sweep;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Content;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.Erasure.Tally;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.storage.Remnant;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.time.Interval;
import dev.winnow.jobs.request.Doubt;
import dev.winnow.spark.table.Inspector;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.table.UnreadableFiles;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Finds the files that no commit names and that hold a match, or cannot be shown not to. */
record Strays(StoredTable table, Erasing erasing) {

  /**
   * The matching rows of each such file, which is 0 for one that could not be read, and the doubts
   * about the files that stay.
   */
  record Found(Map<String, Long> rows, List<Doubt> doubts) {
    Tally tally() {
      return new Tally(
          rows.values().stream().mapToLong(count -> count).sum(), 0, 0, rows.size(), 0);
    }

    /** A file that has been committed since it was listed belongs to a write after this erasure. */
    Tally condemn(Transaction transaction) {
      Map<String, Long> still = new HashMap<>(rows);
      Set<String> named = transaction.state().namedFiles();
      still.keySet().removeAll(named);
      // An upload may yet end before it is aborted.
      still.keySet().stream()
          .flatMap(
              path ->
                  Remnant.isUpload(path) ? Stream.of(path, Remnant.fileOf(path)) : Stream.of(path))
          .filter(path -> !named.contains(path) && !Layout.isLog(path))
          .forEach(transaction::condemn);
      return new Found(still, doubts).tally();
    }
  }

  Found find() {
    Inspector inspector = table.format().inspector();
    List<StoredFile> listing = inspector.files();
    TableState state = table.catalog().state();
    List<StoredFile> strays =
        Sweep.strays(state, listing).stream()
            .filter(file -> !Layout.holdsNoValues(file.path()))
            .toList();
    Map<String, Long> rows = new TreeMap<>();
    List<Segment> readable = new ArrayList<>();
    Predicate<Set<String>> canSearch = erasing.canSearch(state);
    Inspector.Probe probe = inspector.probe();
    for (Inspector.Outline outline :
        table.each(
            strays,
            file ->
                probe
                    .outline(file)
                    .orElse(
                        new Inspector.Outline(
                            new DataFile(file.path(), file.bytes(), 0), Set.of())))) {
      if (!outline.columns().isEmpty() && canSearch.test(outline.columns())) {
        readable.add(Segment.uncommitted(Content.of(Interval.ETERNITY, outline.file())));
      } else {
        rows.put(outline.file().path(), 0L);
      }
    }
    List<Doubt> doubts = new ArrayList<>();
    UnreadableFiles.searchAround(
            table.directory(), readable, some -> search(state, some, rows, doubts))
        .forEach(file -> rows.putIfAbsent(file.id(), 0L));
    doubts.removeIf(doubt -> rows.containsKey(doubt.file()));
    for (String path : List.copyOf(rows.keySet())) {
      if (table.directory().linkTarget(path).isPresent()) {
        rows.remove(path);
        doubts.add(Doubt.link(table, path));
      }
    }
    Sweep.otherTables(listing)
        .forEach(other -> doubts.add(new Doubt(Doubt.Kind.OTHER_TABLE, "", other, 0)));
    return new Found(rows, doubts);
  }

  /** Adds nothing to the doubts unless all the files can be read. */
  private void search(
      TableState state, List<Segment> files, Map<String, Long> rows, List<Doubt> doubts) {
    List<Doubt> found = new ArrayList<>();
    for (Erasing.Search search : erasing.straySearches(state, files)) {
      search
          .matches()
          .count()
          .forEach(count -> rows.merge(count.segment().id(), count.rows(), Math::max));
      found.addAll(search.doubts().get());
    }
    doubts.addAll(found.stream().distinct().toList());
  }
}
