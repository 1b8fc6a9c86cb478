package dev.winnow.jobs.input;

import java.io.IOException;
import java.io.Reader;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/**
 * The separator and the header position of a CSV or TSV file, detected from its first records.
 *
 * @param titles the number of records above the header that are not empty
 * @param padded whether spaces follow the separators
 */
record CsvDialect(char separator, int titles, boolean padded) {
  private static final int SAMPLE_RECORDS = 40;
  private static final int SAMPLE_CHARACTERS = 256_000;
  private static final int MOST_TITLES = 20;

  /** How one separator cuts the sample: into records, most of which have some width. */
  private record Cut(char separator, List<List<String>> records, int width, long agreeing) {}

  static CsvDialect of(Source file) throws IOException {
    char[] buffer = new char[SAMPLE_CHARACTERS];
    String sample;
    try (Reader text = TextFile.open(file)) {
      sample = new String(buffer, 0, org.apache.commons.io.IOUtils.read(text, buffer));
    }
    Cut best = cut(sample, file.format() == Format.TSV ? '\t' : ',');
    for (char separator : ",;\t|".toCharArray()) {
      Cut other = cut(sample, separator);
      // A separator that is really text, like a decimal comma, does not cut the header alike.
      if (other.width > 1
          && (best.width < 2
              || other.agreeing > best.agreeing
              || (other.agreeing == best.agreeing && other.width > best.width))) {
        best = other;
      }
    }
    for (int titles = 0; titles < Math.min(best.records.size(), MOST_TITLES); titles++) {
      List<String> record = best.records.get(titles);
      if (isHeader(record, best.width)) {
        return new CsvDialect(
            best.separator, titles, record.size() > 1 && record.get(1).startsWith(" "));
      }
      if (record.size() >= best.width && record.stream().anyMatch(TimeText::isWrittenTime)) {
        break;
      }
    }
    return new CsvDialect(best.separator, 0, false);
  }

  /** A title has fewer cells than the rows below it, or is padded with empty ones. */
  private static boolean isHeader(List<String> record, int width) {
    long filled = record.stream().filter(cell -> !cell.isBlank()).count();
    return filled >= Math.min(2, width)
        && filled > width / 2
        && record.size() >= width
        && record.stream().noneMatch(TimeText::isWrittenTime);
  }

  private static Cut cut(String sample, char separator) throws IOException {
    List<List<String>> records = new ArrayList<>();
    CSVFormat lenient =
        CSVFormat.DEFAULT
            .builder()
            .setDelimiter(separator)
            .setLenientEof(true)
            .setTrailingData(true)
            .get();
    try (CSVParser parser = CSVParser.parse(sample, lenient)) {
      parser.stream()
          .map(CSVRecord::toList)
          .filter(record -> !isEmpty(record))
          .limit(SAMPLE_RECORDS)
          .forEach(records::add);
    }
    Map<Integer, Long> widths =
        records.stream()
            .collect(Collectors.groupingBy(List::size, TreeMap::new, Collectors.counting()));
    // Titles can outnumber the rows of a short file, but they are not as wide.
    if (widths.size() > 1 && records.get(records.size() - 1).size() > 1) {
      widths.remove(1);
    }
    return widths.entrySet().stream()
        .max(Map.Entry.comparingByValue())
        .map(most -> new Cut(separator, records, most.getKey(), most.getValue()))
        .orElse(new Cut(separator, records, 0, 0));
  }

  static boolean isEmpty(List<String> record) {
    return record.stream().allMatch(String::isBlank);
  }

  CSVFormat format() {
    return CSVFormat.DEFAULT
        .builder()
        .setDelimiter(separator)
        .setIgnoreEmptyLines(false)
        .setIgnoreSurroundingSpaces(padded)
        .get();
  }
}
