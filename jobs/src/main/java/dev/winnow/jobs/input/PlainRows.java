package dev.winnow.jobs.input;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/** A small text file as rows of text, for a caller that decides for itself what is a header. */
public final class PlainRows {
  private PlainRows() {}

  /**
   * Reads the rows that are not empty, without their trailing empty cells. JSON gives its first
   * object's keys as the first row.
   */
  public static List<List<String>> read(Source file, int most) {
    List<List<String>> rows = new ArrayList<>();
    if (file.format() == Format.JSON) {
      readJson(file, most, rows);
      return rows;
    }
    try (TextFile text = TextFile.open(file);
        CSVParser parser = CSVParser.parse(text, CsvDialect.of(file).format())) {
      for (Iterator<CSVRecord> records = parser.iterator();
          records.hasNext() && rows.size() < most;
          text.endOfRecord()) {
        List<String> cells = records.next().toList();
        int filled = cells.size();
        while (filled > 0 && cells.get(filled - 1).isBlank()) {
          filled--;
        }
        if (filled > 0) {
          rows.add(List.copyOf(cells.subList(0, filled)));
        }
      }
    } catch (IOException | UncheckedIOException | BadRecordException e) {
      throw SourceRecords.explain(e, file, "row " + (rows.size() + 1) + " of " + file);
    }
    return rows;
  }

  private static void readJson(Source file, int most, List<List<String>> rows) {
    Function<ObjectNode, List<String>> cells =
        record -> {
          if (rows.isEmpty()) {
            rows.add(record.propertyStream().map(Map.Entry::getKey).toList());
          }
          if (record.size() > rows.get(0).size()
              || record.valueStream().anyMatch(JsonNode::isContainerNode)) {
            throw new BadRecordException(
                "it has other fields than the first object, or a nested one",
                "Give each object the same plain fields");
          }
          return rows.get(0).stream().map(name -> record.path(name).asText("")).toList();
        };
    try (SourceRecords records = new SourceRecords(file)) {
      for (var row = records.next(cells);
          row.isPresent() && rows.size() < most;
          row = records.next(cells)) {
        rows.add(row.get());
      }
    }
  }
}
