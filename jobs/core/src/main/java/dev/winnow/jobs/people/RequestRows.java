package dev.winnow.jobs.people;

import dev.winnow.core.InvalidInputException;
import dev.winnow.jobs.input.PlainRows;
import dev.winnow.jobs.input.Source;
import dev.winnow.jobs.request.NamedInput;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.Declarations;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;

/**
 * The cells of a file, a table or a view of requests, as text under their headings.
 *
 * @param numeric the headings of columns that had numbers, and so no leading zeros
 */
record RequestRows(
    String source, List<String> headings, List<List<String>> rows, Set<String> numeric) {
  static final int MOST = 1_000_000;
  private static final int MOST_TITLES = 20;

  /** One for each file. The test says which headings' cells are needed. */
  static List<RequestRows> read(Warehouse warehouse, String name, Predicate<String> isUsed) {
    NamedInput input = new NamedInput(warehouse);
    Optional<List<Source>> files = input.files(name);
    if (files.isPresent()) {
      return input
          .parquet(files.get(), rows -> List.of(of(name, rows, isUsed)))
          .orElseGet(() -> files.get().stream().map(RequestRows::of).toList());
    }
    // The text may be a person's identifier, given by mistake.
    return List.of(
        of(
            name,
            input
                .relation(name)
                .orElseThrow(
                    () ->
                        new InvalidInputException(
                            "Cannot find the requests",
                            "no file, table or view has that name",
                            "Name one with a ticket column and a column for each kind of"
                                + " identifier")),
            isUsed));
  }

  private static RequestRows of(String name, Dataset<Row> relation, Predicate<String> isUsed) {
    List<StructField> fields =
        Stream.of(relation.schema().fields()).filter(field -> isUsed.test(field.name())).toList();
    Column[] texts =
        fields.stream()
            .map(field -> Catalyst.column(field.name()).cast(DataTypes.StringType))
            .toArray(Column[]::new);
    List<List<String>> rows = new ArrayList<>();
    for (Iterator<Row> each = relation.select(texts).toLocalIterator();
        each.hasNext() && rows.size() <= MOST; ) {
      Row row = each.next();
      rows.add(
          IntStream.range(0, row.size())
              .mapToObj(i -> row.isNullAt(i) ? "" : row.getString(i))
              .toList());
    }
    Set<String> numeric =
        fields.stream()
            .filter(field -> field.dataType() instanceof NumericType)
            .map(StructField::name)
            .collect(Collectors.toSet());
    return new RequestRows(name, Columns.names(fields), rows, numeric);
  }

  private static RequestRows of(Source file) {
    List<List<String>> all = PlainRows.read(file, MOST + MOST_TITLES + 1);
    RequestRows empty = new RequestRows(file.toString(), List.of(), List.of(), Set.of());
    if (all.stream().flatMap(List::stream).anyMatch(cell -> cell.indexOf(0) >= 0)) {
      throw empty.refusal("it holds NUL characters, as UTF-16 does", "Save it as UTF-8");
    }
    int header =
        IntStream.range(0, Math.min(all.size(), MOST_TITLES))
            .filter(
                line ->
                    all.get(line).stream()
                        .map(NamedInput::squeezed)
                        .anyMatch(Declarations.TICKET::equals))
            .findFirst()
            .orElseThrow(empty::noTicketColumn);
    // Sorting a file moves its header, and the requests above it must not pass for a title.
    if (all.subList(0, header).stream()
        .anyMatch(row -> row.size() > 1 && !row.get(0).matches("(?s)\\s*(#|sep=).*"))) {
      throw empty.refusal(
          "it is ambiguous whether the rows above its header are a title or requests",
          "Put the header on the first line, and start any title with #");
    }
    List<List<String>> rows =
        all.stream().skip(header + 1L).filter(row -> !row.equals(all.get(header))).toList();
    return new RequestRows(file.toString(), all.get(header), rows, Set.of());
  }

  InvalidInputException noTicketColumn() {
    return refusal(
        "it has no column named ticket",
        "Give it a header with ticket and a column for each kind of identifier, such as"
            + " ticket,user_id,email");
  }

  InvalidInputException refusal(String cause, String remedy) {
    return new InvalidInputException("Cannot use the requests in " + source, cause, remedy);
  }
}
