package dev.winnow.jobs.request;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.Names;
import dev.winnow.jobs.input.Format;
import dev.winnow.jobs.input.PlainRows;
import dev.winnow.jobs.input.Source;
import dev.winnow.jobs.input.SourceFiles;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.DataSource;

/**
 * Keys from files: Parquet, JSON objects, delimited text with a header, or one value on each line.
 *
 * @param known the columns that a header could name
 */
record KeyFiles(SparkSession spark, Set<String> known) {
  private static final int MOST_TITLES = 20;

  Keys read(SourceFiles sources) {
    List<Source> files = sources.files();
    if (files.stream().allMatch(file -> file.format() == Format.PARQUET)) {
      return KeySource.collect(
          spark
              .read()
              .option("ignoreCorruptFiles", false)
              .option(DataSource.GLOB_PATHS_KEY(), false)
              .option("mergeSchema", true)
              .parquet(files.stream().map(file -> file.path().toString()).toArray(String[]::new)));
    }
    List<String> names = null;
    List<List<String>> keys = new ArrayList<>();
    for (Source file : files) {
      List<List<String>> rows = PlainRows.read(file, Keys.MOST + MOST_TITLES + 1);
      int header = headerRow(file, rows);
      List<String> own =
          header < 0
              ? List.of()
              : rows.get(header).stream().map(this::column).map(Optional::orElseThrow).toList();
      if (!rows.isEmpty() && names != null && !names.equals(own)) {
        throw new InvalidInputException(
            "Cannot read the keys in " + file,
            "its header differs from the other files'",
            "Give them all the same one");
      }
      names = rows.isEmpty() ? names : own;
      for (int i = header + 1; i < rows.size(); i++) {
        add(rows.get(i), Math.max(1, own.size()), keys, file);
      }
    }
    return new Keys(spark, Objects.requireNonNullElse(names, List.of()), Set.of(), keys);
  }

  /**
   * Space around a value is nearly always the file's, and so is the choice between the two ways in
   * which Unicode spells an accent. A key is looked for in each form, and as it stands.
   */
  private static void add(List<String> row, int width, List<List<String>> keys, Source file) {
    if (row.size() > width) {
      throw new InvalidInputException(
          "Cannot read the keys in " + file,
          "key "
              + (keys.size() + 1)
              + " has "
              + row.size()
              + " fields, and no header names a column of the table for each",
          "Give the file a header of key columns alone, and put quotes around a value that holds"
              + " the separator");
    }
    List<String> stripped =
        IntStream.range(0, width).mapToObj(i -> i < row.size() ? row.get(i).strip() : "").toList();
    Stream.concat(
            Stream.of(List.copyOf(stripped)),
            Stream.of(Normalizer.Form.NFC, Normalizer.Form.NFD)
                .map(
                    form ->
                        stripped.stream().map(value -> Normalizer.normalize(value, form)).toList()))
        .distinct()
        .forEach(keys::add);
    if (row.size() == width && !stripped.equals(row)) {
      keys.add(row);
    }
  }

  /** The row that names columns, or -1 for a bare list. One that nearly does is an error. */
  private int headerRow(Source file, List<List<String>> rows) {
    for (int i = 0; i < Math.min(rows.size(), MOST_TITLES); i++) {
      if (rows.get(i).stream().allMatch(cell -> column(cell).isPresent())) {
        requireOnlyTitlesAbove(file, rows, i);
        return i;
      }
    }
    for (String cell : rows.isEmpty() ? List.<String>of() : rows.get(0)) {
      boolean mustBeAName = file.format() == Format.JSON || rows.get(0).size() > 1;
      boolean isNear =
          !cell.matches(".*\\d.*")
              && known.stream()
                  .anyMatch(
                      name -> Names.distance(name, cell.strip()) <= Math.min(2, name.length() / 4));
      if (mustBeAName
          && !isNear
          && rows.get(0).stream().map(this::column).allMatch(Optional::isEmpty)) {
        // The line may well be a person's data, which the message must not repeat.
        throw new InvalidInputException(
            "Cannot read the keys in " + file,
            "its first line names none of the table's columns",
            "Start it with a header of key columns");
      }
      if (column(cell).isEmpty() && (isNear || mustBeAName)) {
        throw Names.unknown(
            "column",
            cell.strip(),
            "the first line of " + file + " is taken for a header, and the table",
            known);
      }
    }
    return -1;
  }

  /**
   * In a bare list, a subject may be called "user"; the keys above it must not pass for a title.
   */
  private static void requireOnlyTitlesAbove(Source file, List<List<String>> rows, int index) {
    if (rows.get(index).size() == 1
        && !rows.subList(0, index).stream()
            .allMatch(row -> row.get(0).matches("(?s)\\s*(#|sep=).*"))) {
      throw new InvalidInputException(
          "Cannot read the keys in " + file,
          "row "
              + (index + 1)
              + " names a column, so it is ambiguous whether the rows above it are a title or keys",
          "Put the header on the first line, and start any title with #");
    }
  }

  /** The column that a header's cell names, whatever its letter case and separators. */
  private Optional<String> column(String cell) {
    return known.contains(cell.strip())
        ? Optional.of(cell.strip().toLowerCase(Locale.ROOT))
        : known.stream()
            .filter(name -> squeezed(name).equals(squeezed(cell)))
            .map(name -> name.toLowerCase(Locale.ROOT))
            .findFirst();
  }

  private static String squeezed(String name) {
    return name.toLowerCase(Locale.ROOT).replaceAll("[\\s_-]", "");
  }
}
