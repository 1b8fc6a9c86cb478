package dev.winnow.jobs.input;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Reads a text file on the driver as rows of strings, with the header among them. */
public final class PlainRows {
  private PlainRows() {}

  /**
   * Reads the rows that are not empty, without their trailing empty cells. JSON gives its objects'
   * keys as the first row.
   */
  public static List<List<String>> read(Source file, int most) {
    List<List<String>> rows = new ArrayList<>();
    RecordParser.Factory<List<String>> parser =
        text ->
            file.format() == Format.JSON
                ? TextInput.records(text).map(record -> cells(record, rows))
                : CsvRecords.rows(text, CsvDialect.detect(file))
                    .map(cells -> List.copyOf(CsvRecords.filled(cells)));
    try (TextSplitReader text = new TextSplitReader(TextSplit.whole(file))) {
      text.records(parser).limit(most).forEachOrdered(rows::add);
    }
    return rows;
  }

  /** A writer of JSON may leave out null fields, so the header grows by each new name. */
  private static List<String> cells(ObjectNode record, List<List<String>> rows) {
    if (record.valueStream().anyMatch(JsonNode::isContainerNode)) {
      throw new BadRecordException("it has a nested field", "Give each object plain fields");
    }
    if (rows.isEmpty()) {
      rows.add(new ArrayList<>());
    }
    List<String> header = rows.get(0);
    record
        .propertyStream()
        .map(Map.Entry::getKey)
        .filter(name -> !header.contains(name))
        .forEach(header::add);
    return header.stream().map(name -> record.path(name).asText("")).toList();
  }
}
