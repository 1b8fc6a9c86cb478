package dev.winnow.jobs.cli;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** Aligned columns; or, for one row that is too wide for them, a line for each of its values. */
record TablePrinter(PrintWriter out) implements Printer {
  private static final int WIDTH = 100;

  /** Columns are as wide as these first rows need, so a large result is never held whole. */
  private static final int MEASURED_ROWS = 1000;

  @Override
  public void print(StructType schema, Iterator<Row> rows) {
    List<String> names = Stream.of(schema.fieldNames()).map(TablePrinter::visible).toList();
    List<List<String>> first = new ArrayList<>();
    while (rows.hasNext() && first.size() < MEASURED_ROWS) {
      first.add(cells(rows.next(), schema));
    }
    int[] widths = new int[names.size()];
    Arrays.setAll(
        widths,
        i ->
            Stream.concat(Stream.of(names), first.stream())
                .mapToInt(row -> row.get(i).length())
                .max()
                .orElse(0));
    if (first.size() == 1 && IntStream.of(widths).sum() + 2 * widths.length > WIDTH) {
      printDownwards(names, first.get(0));
      return;
    }
    printLine(names, widths);
    printLine(IntStream.of(widths).mapToObj("-"::repeat).toList(), widths);
    first.forEach(row -> printLine(row, widths));
    rows.forEachRemaining(row -> printLine(cells(row, schema), widths));
  }

  private void printDownwards(List<String> names, List<String> cells) {
    int[] widths = {names.stream().mapToInt(String::length).max().orElse(0), 0};
    for (int i = 0; i < names.size(); i++) {
      String name = names.get(i);
      String wrapped =
          org.apache.commons.text.WordUtils.wrap(
              cells.get(i), Math.max(40, WIDTH - widths[0] - 2), "\n", false);
      for (String line : wrapped.split("\n")) {
        printLine(List.of(name, line), widths);
        name = "";
      }
    }
  }

  private void printLine(List<String> cells, int[] widths) {
    out.println(
        IntStream.range(0, cells.size())
            .mapToObj(
                i -> cells.get(i) + " ".repeat(Math.max(0, widths[i] - cells.get(i).length())))
            .collect(Collectors.joining("  "))
            .stripTrailing());
  }

  private static List<String> cells(Row row, StructType schema) {
    return IntStream.range(0, schema.size())
        .mapToObj(
            i ->
                row.isNullAt(i)
                    ? "NULL"
                    : visible(
                        JsonPrinter.text(JsonPrinter.node(row.get(i), schema.apply(i).dataType()))))
        .toList();
  }

  /** A value must not move the terminal's cursor. */
  private static String visible(String text) {
    return text.replace("\n", "\\n")
        .replace("\r", "\\r")
        .replace("\t", "\\t")
        .replaceAll("\\p{Cc}", "?");
  }
}
