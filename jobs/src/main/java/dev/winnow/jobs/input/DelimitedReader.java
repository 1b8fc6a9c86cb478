package dev.winnow.jobs.input;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.jspecify.annotations.Nullable;

/** CSV or TSV with a header. Empty rows are passed over, and an empty cell is null. */
final class DelimitedReader implements RecordReader {
  private final TextFile text;
  private final CsvDialect dialect;
  private final CSVParser parser;
  private final Iterator<CSVRecord> records;
  private @Nullable List<String> header;
  private long skipped;
  private long line = 1;

  private DelimitedReader(TextFile text, CsvDialect dialect) throws IOException {
    this.text = text;
    this.dialect = dialect;
    this.parser = CSVParser.parse(text, dialect.format());
    this.records = parser.iterator();
  }

  static DelimitedReader open(Source file) throws IOException {
    CsvDialect dialect = CsvDialect.of(file);
    return new DelimitedReader(TextFile.open(file), dialect);
  }

  static DelimitedReader open(Source file, CsvOptions layout) throws IOException {
    TextFile text = TextFile.open(file);
    text.skipLines(layout.skippedLines());
    DelimitedReader reader =
        new DelimitedReader(text, new CsvDialect(layout.separator(), 0, false));
    reader.skipped = layout.skippedLines();
    reader.header = layout.columns().isEmpty() ? null : layout.columns();
    return reader;
  }

  @Override
  public @Nullable ObjectNode next() {
    if (header == null) {
      IntStream.range(0, dialect.titles()).forEach(title -> cells());
      header = names(cells());
    }
    List<String> cells = cells();
    if (cells.isEmpty()) {
      return null;
    }
    int named = header.size();
    while (header.get(named - 1).isEmpty()) {
      named--;
    }
    if (cells.size() < named
        || !CsvDialect.isEmpty(
            cells.subList(Math.min(header.size(), cells.size()), cells.size()))) {
      throw new BadRecordException(
              "it has " + cells.size() + " fields where the header has " + header.size(),
              "Mend or remove the line, and put quotes around a value that holds the separator")
          .skippable();
    }
    ObjectNode record = JsonNodeFactory.instance.objectNode();
    for (int i = 0; i < Math.min(header.size(), cells.size()); i++) {
      if (!header.get(i).isEmpty() || !cells.get(i).isEmpty()) {
        record.set(
            header.get(i).isEmpty() ? "column_" + (i + 1) : header.get(i),
            UntypedText.of(cells.get(i), dialect.separator() == ';'));
      }
    }
    return record;
  }

  private static List<String> names(List<String> cells) {
    List<String> names = cells.stream().map(String::strip).toList();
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

  /** The next record that is not empty, or no cells at the end. */
  private List<String> cells() {
    while (true) {
      line = skipped + parser.getCurrentLineNumber() + 1;
      if (!records.hasNext()) {
        return List.of();
      }
      List<String> cells = records.next().toList();
      text.endOfRecord();
      if (!CsvDialect.isEmpty(cells)) {
        return cells;
      }
    }
  }

  @Override
  public long line() {
    return line;
  }

  @Override
  public Optional<String> note() {
    return dialect.titles() == 0
        ? Optional.empty()
        : Optional.of("Lines above the header were taken for a title and left out.");
  }

  @Override
  public void close() throws IOException {
    parser.close();
  }
}
