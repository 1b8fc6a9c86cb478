package dev.winnow.jobs.input;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import de.siegmar.fastcsv.reader.CsvReader;
import java.io.IOException;
import java.io.Reader;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongConsumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The layout of a CSV or TSV file, as a spec states it or as its first records show.
 *
 * @param padded whether spaces follow the separators
 * @param skippedLines the number of lines at the top that are not parsed
 * @param titles the number of records between those and the header that are not empty
 * @param columns empty if a header names them
 * @param listDelimiter between the values of a multi-value string, or empty if there are none
 */
public record CsvDialect(
    char separator,
    Quotes quotes,
    boolean padded,
    int skippedLines,
    int titles,
    List<String> columns,
    String listDelimiter)
    implements Serializable {
  private static final int SAMPLE_RECORDS = 40;

  private static final int MOST_TITLES = 20;

  /** FastCSV must have a quote character. This is the second half of a surrogate pair. */
  private static final char STARTS_NO_TEXT = Character.MIN_LOW_SURROGATE;

  /** Where a quote opens a value. */
  public enum Quotes {
    NOWHERE,
    /** Straight after the separator, as in RFC 4180. */
    AT_START,
    /** After spaces too, as people type them. More may follow the closing quote. */
    AFTER_SPACES
  }

  /** The sample as parsed with one separator: its commonest width, and how many records have it. */
  private record Cut(char separator, List<List<String>> records, int width, long agreeing) {}

  static CsvDialect detect(Source file) throws IOException {
    String sample = TextSplit.sample(file);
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
        boolean padded = record.size() > 1 && record.get(1).startsWith(" ");
        return new CsvDialect(
            best.separator, Quotes.AFTER_SPACES, padded, 0, titles, List.of(), "");
      }
      if (record.size() >= best.width && record.stream().anyMatch(TimeText::isWrittenTime)) {
        break;
      }
    }
    return new CsvDialect(best.separator, Quotes.AFTER_SPACES, false, 0, 0, List.of(), "");
  }

  /** A title has fewer cells than the rows below it, or is padded with empty ones. */
  private static boolean isHeader(List<String> record, int width) {
    long filled = record.stream().filter(cell -> !cell.isBlank()).count();
    return filled >= Math.min(2, width)
        && filled > width / 2
        && record.size() >= width
        && record.stream().noneMatch(TimeText::isWrittenTime);
  }

  /** It takes any text, as the separator may be wrong and the sample may end anywhere. */
  @SuppressWarnings("removal")
  private static Cut cut(String sample, char separator) {
    List<List<String>> records =
        CsvCells.tokeniser(separator)
            .allowUnclosedQuote(true)
            .allowExtraCharsAfterClosingQuote(true)
            .build(new CsvCells(false, line -> {}), sample)
            .stream()
            .filter(record -> !isEmpty(record))
            .limit(SAMPLE_RECORDS)
            .toList();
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
    return CsvRecords.filled(record).isEmpty();
  }

  /** A cell's value, which is null if it is empty. */
  JsonNode value(String cell) {
    if (listDelimiter.isEmpty() || !cell.contains(listDelimiter)) {
      return UntypedText.of(cell, separator == ';');
    }
    Stream<String> values = Stream.of(cell.split(Pattern.quote(listDelimiter), -1));
    return JsonNodeFactory.instance.arrayNode().addAll(values.map(UntypedText::of).toList());
  }

  CsvReader<List<String>> reader(Reader text, LongConsumer onLine) {
    return CsvCells.tokeniser(separator)
        .quoteCharacter(quotes == Quotes.NOWHERE ? STARTS_NO_TEXT : '"')
        .trimWhitespacesAroundQuotes(quotes == Quotes.AFTER_SPACES)
        .allowUnclosedQuote(false)
        .build(new CsvCells(padded, onLine), text);
  }
}
