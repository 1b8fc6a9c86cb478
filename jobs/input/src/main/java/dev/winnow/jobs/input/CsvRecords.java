package dev.winnow.jobs.input;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;

/** Parsers of CSV and TSV. */
final class CsvRecords {
  private CsvRecords() {}

  /** Reads the cells of each row that is not empty. */
  static RecordParser<List<String>> rows(TextSplitReader text, CsvDialect dialect)
      throws IOException {
    BufferedReader lines = new BufferedReader(text);
    int skipped = text.split.start() == 0 ? dialect.skippedLines() : 0;
    for (int line = 1; line <= skipped && lines.readLine() != null; line++) {
      text.startRecord(line + 1L);
    }
    Iterator<List<String>> records =
        dialect.reader(lines, line -> text.startRecord(skipped + line)).iterator();
    return () -> {
      while (records.hasNext()) {
        List<String> cells = records.next();
        if (!CsvDialect.isEmpty(cells)) {
          return Optional.of(cells);
        }
      }
      return Optional.empty();
    };
  }

  /** Reads each row below the header as an object, in which an empty cell is null. */
  static RecordParser<ObjectNode> of(TextSplitReader text, CsvDialect dialect) throws IOException {
    RecordParser<List<String>> rows = rows(text, dialect);
    List<String> header;
    if (!dialect.columns().isEmpty()) {
      header = dialect.columns();
    } else if (text.split.start() == 0) {
      header = header(rows, dialect);
    } else {
      try (TextSplitReader top = new TextSplitReader(TextSplit.whole(text.split.file()))) {
        header = header(rows(top, dialect), dialect);
      }
    }
    if (dialect.titles() > 0) {
      text.notes.add("Lines above the header were taken for a title and left out.");
    }
    return rows.map(cells -> record(header, cells, dialect));
  }

  private static List<String> header(RecordParser<List<String>> rows, CsvDialect dialect)
      throws IOException {
    for (int title = 0; title < dialect.titles(); title++) {
      rows.next();
    }
    List<String> names = rows.next().orElse(List.of()).stream().map(String::strip).toList();
    Set<String> seen = new HashSet<>();
    for (String name : names) {
      if (TimeText.isWrittenTime(name)) {
        throw new BadRecordException(
            "it holds the time " + BadRecordException.quote(name) + " where a header should be",
            "Add a first line that names every column");
      }
      if (!name.isEmpty() && !seen.add(name.toLowerCase(Locale.ROOT))) {
        throw new BadRecordException(
            "the header names " + BadRecordException.quote(name) + " twice", "Rename one of them");
      }
    }
    return names;
  }

  private static ObjectNode record(List<String> header, List<String> cells, CsvDialect dialect) {
    if (cells.size() < filled(header).size() || filled(cells).size() > header.size()) {
      throw new BadRecordException(
              "it has " + cells.size() + " fields where the header has " + header.size(),
              "Mend or remove the line, and put quotes around a value that holds the separator")
          .skippable();
    }
    ObjectNode record =
        new ObjectNode(JsonNodeFactory.instance, new LinkedHashMap<>(2 * header.size()));
    for (int i = 0; i < Math.min(header.size(), cells.size()); i++) {
      if (!header.get(i).isEmpty() || !cells.get(i).isEmpty()) {
        String name = header.get(i).isEmpty() ? "column_" + (i + 1) : header.get(i);
        record.set(name, dialect.value(cells.get(i)));
      }
    }
    return record;
  }

  /** A row without the blank cells at its end. */
  static List<String> filled(List<String> cells) {
    int size = cells.size();
    while (size > 0 && cells.get(size - 1).isBlank()) {
      size--;
    }
    return cells.subList(0, size);
  }
}
