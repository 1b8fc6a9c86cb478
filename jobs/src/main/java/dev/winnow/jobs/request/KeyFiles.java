package dev.winnow.jobs.request;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.Names;
import dev.winnow.core.secret.LetterCase;
import dev.winnow.jobs.input.Format;
import dev.winnow.jobs.input.PlainRows;
import dev.winnow.jobs.input.Source;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * Keys from text files: JSON objects, delimited text with a header, or one value on each line.
 *
 * @param known the columns that a header could name
 * @param keyColumns those that the user has named, or none
 * @param isKnown whether any of some lines, taken for keys, matches a row or a ledger's entry
 */
record KeyFiles(
    SparkSession spark,
    Set<String> known,
    List<String> keyColumns,
    Predicate<List<String>> isKnown) {
  private static final int MOST_TITLES = 20;
  private static final Pattern COMMENT = Pattern.compile("(?s)\\s*(#|sep=).*");
  private static final Pattern LIKE_A_NAME = Pattern.compile("[\\p{L}_][\\p{L}_ -]*\\d?");

  /** What tells a heading from the keys under it, where they all agree in it. */
  private static final List<Pattern> TRAITS =
      Stream.of("\\d", "\\p{L}", "@", " ", "_", "-", "\\.").map(Pattern::compile).toList();

  /**
   * Where a file's keys are.
   *
   * @param names empty for a bare list of the subject's values
   * @param cells the place of each name in a row
   */
  private record Header(
      int firstRow, int titles, List<String> names, List<Integer> cells, int width) {}

  Keys read(List<Source> files) {
    List<String> names = null;
    List<Key> keys = new ArrayList<>();
    int count = 0;
    int titles = 0;
    for (Source file : files) {
      List<List<String>> rows = PlainRows.read(file, Keys.MOST + MOST_TITLES + 1);
      if (rows.isEmpty()) {
        continue;
      }
      Header header = header(file, rows);
      if (names != null && !names.equals(header.names)) {
        throw refusal(
            file, "its header differs from the other files'", "Give them all the same one");
      }
      names = header.names;
      titles += header.titles;
      for (List<String> row : rows.subList(header.firstRow, rows.size())) {
        if (row.size() > header.width) {
          throw refusal(
              file,
              "key "
                  + (count + 1)
                  + " has "
                  + row.size()
                  + " fields, and no header names a column of the table for each",
              "Give the file a header, and put quotes around a value that holds the separator");
        }
        add(
            count++,
            header.cells.stream().map(cell -> cell < row.size() ? row.get(cell) : "").toList(),
            keys);
      }
    }
    List<String> columns = Objects.requireNonNullElse(names, List.of());
    return Keys.given(
        spark,
        columns,
        Collections.nCopies(Math.max(1, columns.size()), DataTypes.StringType),
        keys,
        titles == 0
            ? ""
            : "Passed over " + titles + (titles == 1 ? " title line." : " title lines."));
  }

  /**
   * Space around a value is nearly always the file's, and so is the choice between the two ways in
   * which Unicode spells an accent. A key is looked for in each form, and as it stands.
   */
  private static void add(int number, List<String> row, List<Key> keys) {
    List<String> stripped = row.stream().map(String::strip).toList();
    Stream.of(
            stripped,
            normalised(stripped, Normalizer.Form.NFC),
            normalised(stripped, Normalizer.Form.NFD),
            row)
        .distinct()
        .forEach(
            spelling ->
                keys.add(new Key(number, spelling.stream().map(UTF8String::fromString).toArray())));
  }

  private static List<String> normalised(List<String> values, Normalizer.Form form) {
    return values.stream().map(value -> Normalizer.normalize(value, form)).toList();
  }

  private Header header(Source file, List<List<String>> rows) {
    List<String> wanted =
        keyColumns.stream()
            .map(
                name ->
                    column(name)
                        .orElseThrow(() -> Names.unknown("key column", name, "the table", known)))
            .toList();
    List<List<String>> top = rows.subList(0, Math.min(rows.size(), MOST_TITLES));
    for (int i = 0; i < top.size(); i++) {
      List<String> named = top.get(i).stream().map(cell -> column(cell).orElse("")).toList();
      if (wanted.isEmpty() ? !named.contains("") : named.containsAll(wanted)) {
        List<String> names = wanted.isEmpty() ? named : wanted;
        if (names.stream().anyMatch(name -> Collections.frequency(named, name) > 1)) {
          throw refusal(file, "its header names a key column twice", "Keep one of them");
        }
        if (named.size() == 1) {
          requireOnlyTitles(file, rows.subList(0, i));
        }
        return new Header(
            i + 1, i, names, names.stream().map(named::indexOf).toList(), named.size());
      }
    }
    int comments =
        (int) top.stream().takeWhile(row -> row.get(0).matches("(?s)\\s*(# |sep=).*")).count();
    List<List<String>> rest = rows.subList(comments, rows.size());
    if (file.format() == Format.JSON
        || wanted.size() > 1
        || top.stream().skip(comments).filter(row -> row.size() > 1).count() > 1
        || (rest.size() == 1 && rest.get(0).size() > 1)) {
      throw noHeader(file, top, wanted);
    }
    if (!rest.isEmpty()) {
      requireNoHeading(file, rest);
    }
    return new Header(comments, comments, wanted, List.of(0), 1);
  }

  /** A line that names no column may well be a person's data, which the message must not repeat. */
  private InvalidInputException noHeader(Source file, List<List<String>> top, List<String> wanted) {
    if (!wanted.isEmpty()) {
      return refusal(
          file,
          "none of its first lines names " + String.join(" and ", wanted),
          "Give it a header that has each of key_columns");
    }
    for (List<String> row : top) {
      if (row.stream().anyMatch(cell -> column(cell).isPresent() || isNearAColumn(cell))) {
        String unknown =
            row.stream().filter(cell -> column(cell).isEmpty()).findFirst().orElseThrow();
        return Keys.unknownColumn(
            unknown.strip(),
            "a line of " + file + " is taken for a header, and the table",
            known,
            row.size());
      }
    }
    return refusal(
        file,
        "its first line names none of the table's columns",
        "Start it with a header of key columns");
  }

  /** A heading that is read as a key would have the lines under it read as the subject's values. */
  private void requireNoHeading(Source file, List<List<String>> rows) {
    String first = String.join(",", rows.get(0)).strip();
    List<String> below = rows.stream().skip(1).map(row -> row.get(0).strip()).toList();
    boolean isUnlike =
        !below.isEmpty()
            && !LetterCase.isIgnoredIn(first)
            && first.chars().anyMatch(Character::isLetter)
            && TRAITS.stream()
                .anyMatch(
                    trait ->
                        below.stream()
                            .noneMatch(
                                line -> trait.matcher(line).find() == trait.matcher(first).find()));
    if ((isUnlike || isNearAColumn(first)) && !isKnown.test(List.of(first))) {
      String line =
          LIKE_A_NAME.matcher(first).matches()
              ? "its first line, '" + first + "',"
              : "its first line";
      throw refusal(
          file,
          line
              + " may be a heading or a key. As a heading it names no column of the table"
              + Names.nearest(first, known)
                  .map(near -> " (the nearest is '" + near + "')")
                  .orElse("")
              + ", and as a key it matches no row and is unlike the lines under it",
          "Start the file with a header that names the keys' column, in place of that line if it is"
              + " a heading and above it if it is a key");
    }
  }

  /**
   * In a bare list, a subject may be called "user"; the keys above it must not pass for a title.
   */
  private void requireOnlyTitles(Source file, List<List<String>> above) {
    List<String> lines =
        above.stream()
            .map(row -> row.get(0).strip())
            .filter(line -> !line.isEmpty() && !COMMENT.matcher(line).matches())
            .toList();
    if (!lines.isEmpty() && isKnown.test(lines)) {
      throw refusal(
          file,
          "row "
              + (above.size() + 1)
              + " names a column, so it is ambiguous whether the rows above it are a title or keys",
          "Put the header on the first line, and start any title with #");
    }
  }

  private static InvalidInputException refusal(Source file, String cause, String remedy) {
    return new InvalidInputException("Cannot read the keys in " + file, cause, remedy);
  }

  private boolean isNearAColumn(String cell) {
    return !cell.matches(".*\\d.*")
        && known.stream()
            .anyMatch(name -> Names.distance(name, cell.strip()) <= Math.min(2, name.length() / 4));
  }

  /** The column that a header's cell names, whatever its letter case and separators. */
  private Optional<String> column(String cell) {
    return (known.contains(cell.strip())
            ? Optional.of(cell.strip())
            : known.stream().filter(name -> squeezed(name).equals(squeezed(cell))).findFirst())
        .map(name -> name.toLowerCase(Locale.ROOT));
  }

  private static String squeezed(String name) {
    return name.toLowerCase(Locale.ROOT).replaceAll("[\\s_-]", "");
  }
}
