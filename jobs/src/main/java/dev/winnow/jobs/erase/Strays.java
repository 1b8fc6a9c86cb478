package dev.winnow.jobs.erase;

import dev.winnow.core.StorageException;
import dev.winnow.core.WinnowException;
import dev.winnow.core.change.Sweep;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Content;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.Erasure.Tally;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.core.splice.SourceFile;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.storage.ParquetFiles;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.time.Interval;
import dev.winnow.spark.table.StoredTable;
import java.io.IOException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.schema.Type;

/** Finds the files that no commit names and that hold a match, or cannot be shown not to. */
record Strays(StoredTable table, Erasing erasing) {

  /** The matching rows of each such file, which is 0 for one that could not be read. */
  record Found(Map<String, Long> rows) {
    Tally tally() {
      return new Tally(
          rows.values().stream().mapToLong(count -> count).sum(), 0, 0, rows.size(), 0);
    }

    /** A file that has been committed since it was listed belongs to a write after this erasure. */
    Tally condemn(Transaction transaction) {
      Map<String, Long> still = new HashMap<>(rows);
      still.keySet().removeAll(transaction.state().namedFiles());
      still.keySet().forEach(transaction::condemn);
      return new Found(still).tally();
    }
  }

  /** A stray file's rows and top-level columns; no columns if it is not a whole Parquet file. */
  private record Footer(DataFile file, Set<String> columns) implements Serializable {}

  Found find() {
    Directory directory = table.directory();
    List<StoredFile> listing = directory.everything();
    TableState state = table.catalog().state();
    List<StoredFile> strays =
        Sweep.strays(state, listing).stream()
            .filter(file -> !Layout.holdsNoValues(file.path()))
            .toList();
    Map<String, Long> rows = new TreeMap<>();
    List<Segment> readable = new ArrayList<>();
    Predicate<Set<String>> canSearch = erasing.canSearch(state);
    for (Footer footer : table.each(strays, file -> footer(directory, file))) {
      if (!footer.columns.isEmpty() && canSearch.test(footer.columns)) {
        readable.add(Segment.uncommitted(Content.of(Interval.ETERNITY, footer.file)));
      } else {
        rows.put(footer.file.path(), 0L);
      }
    }
    search(state, readable, rows);
    return new Found(rows);
  }

  private static Footer footer(Directory directory, StoredFile file) {
    try (SourceFile source =
        SourceFile.open(ParquetFiles.input(directory, file.path(), file.bytes()))) {
      return new Footer(
          new DataFile(
              file.path(),
              file.bytes(),
              source.rowGroups().stream().mapToLong(BlockMetaData::getRowCount).sum()),
          source.schema().getFields().stream().map(Type::getName).collect(Collectors.toSet()));
    } catch (IOException | RuntimeException notParquet) {
      return new Footer(new DataFile(file.path(), file.bytes(), 0), Set.of());
    }
  }

  /**
   * One file that cannot be read fails the whole query, so the files are halved until it is found.
   */
  private void search(TableState state, List<Segment> files, Map<String, Long> rows) {
    if (files.isEmpty()) {
      return;
    }
    try {
      for (Erasing.Search search : erasing.straySearches(state, files)) {
        search
            .matches()
            .count()
            .forEach(count -> rows.merge(count.segment().id(), count.rows(), Math::max));
      }
    } catch (Exception e) {
      if (!(WinnowException.findIn(e).orElse(null) instanceof StorageException)) {
        throw e;
      }
      if (files.size() == 1) {
        rows.putIfAbsent(files.get(0).id(), 0L);
      } else {
        search(state, files.subList(0, files.size() / 2), rows);
        search(state, files.subList(files.size() / 2, files.size()), rows);
      }
    }
  }
}
