package dev.winnow.jobs.input;

import de.siegmar.fastcsv.reader.AbstractBaseCsvCallbackHandler;
import de.siegmar.fastcsv.reader.CsvReader;
import de.siegmar.fastcsv.reader.FieldMismatchStrategy;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;

/**
 * Gathers each record's cells from FastCSV. FastCSV is used because Spark's tokeniser takes the
 * rest of a file for one value when a quote is never closed, and reports nothing.
 */
final class CsvCells extends AbstractBaseCsvCallbackHandler<List<String>> {
  private final boolean padded;
  private final LongConsumer onLine;
  private List<String> cells = new ArrayList<>();

  /**
   * @param padded whether to drop the spaces around a value that is not in quotes
   * @param onLine is told where each record starts, before it is read, and where the text ends
   */
  CsvCells(boolean padded, LongConsumer onLine) {
    this.padded = padded;
    this.onLine = onLine;
  }

  /** One that takes records of any width. */
  static CsvReader.CsvReaderBuilder tokeniser(char separator) {
    return CsvReader.builder()
        .fieldSeparator(separator)
        .extraFieldStrategy(FieldMismatchStrategy.IGNORE)
        .missingFieldStrategy(FieldMismatchStrategy.IGNORE);
  }

  @Override
  protected void handleBegin(long line) {
    onLine.accept(line);
    cells = new ArrayList<>(cells.size());
  }

  @Override
  protected void handleField(int index, char[] text, int offset, int length, boolean quoted) {
    String cell = new String(text, offset, length);
    cells.add(padded && !quoted ? cell.strip() : cell);
  }

  @Override
  protected List<String> buildRecord() {
    return cells;
  }
}
