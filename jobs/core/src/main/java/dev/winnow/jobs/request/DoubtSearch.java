package dev.winnow.jobs.request;

import dev.winnow.core.erase.Doubt;
import dev.winnow.core.model.Segment;
import dev.winnow.core.secret.KeyedHash;
import dev.winnow.jobs.request.FileGroup.View;
import dev.winnow.jobs.request.FileGroup.Views;
import dev.winnow.spark.execution.RowPositions;
import dev.winnow.spark.read.RowIdColumn;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;

/**
 * Counts the rows in some of a group's files that its request may mean, and does not certainly
 * match.
 */
final class DoubtSearch {
  private final FileGroup group;
  private final Views views;
  private final RowPositions.Finder reader;
  private final List<Segment> files;
  private final UnaryOperator<Dataset<Row>> scope;
  private final List<Doubt> doubts = new ArrayList<>();

  /** Only the rows that {@code scope} leaves are searched. */
  DoubtSearch(
      FileGroup group,
      RowPositions.Finder reader,
      List<Segment> files,
      UnaryOperator<Dataset<Row>> scope) {
    this.group = group;
    this.views = group.views();
    this.reader = reader;
    this.files = files;
    this.scope = scope;
  }

  List<Doubt> run() {
    Dataset<Row> sample = reader.find(group.definition(), files, stored -> stored).rows();
    for (View view : group.all()) {
      MatchConditions test = group.test(view, group.project(view.mapping(), sample));
      countLost(view, test);
      test.opaque().forEach((path, hashed) -> countHashed(view, path, hashed));
    }
    countInEarlierColumns();
    countUnmatched(
        unfitKind(),
        views.unfit().stream().map(ValueSearch::stored),
        views.unfit().stream()
            .map(
                field -> foundIn(field).or(() -> Optional.of(FileGroup.hasValue(field.stored())))));
    countUnmatched(
        unfitKind(),
        views.retyped().keySet().stream(),
        views.retyped().entrySet().stream()
            .map(field -> unconverted(field.getKey(), field.getValue())));
    countUnmatched(
        Doubt.Kind.EARLIER_COPY,
        views.copies().stream().map(ValueSearch::stored),
        views.copies().stream().map(this::foundIn));
    return doubts;
  }

  /** Runs a query on some files, and records its rows as doubts about some fields. */
  private void count(
      List<Segment> among,
      Doubt.Kind kind,
      Stream<List<StructField>> fields,
      UnaryOperator<Dataset<Row>> query) {
    RowPositions rows =
        reader.find(group.definition(), among, stored -> query.apply(scope.apply(stored)));
    doubts.addAll(rows.doubts(kind, FileGroup.describe(fields)));
  }

  private void countLost(View view, MatchConditions test) {
    if (!group.includesUncertain() && view.earlier().isEmpty() && test.ifTrusted().isPresent()) {
      count(
          files,
          Doubt.Kind.LOST_VALUE,
          group.request().fields(group.asked()).stream()
              .filter(path -> view.lost().affects(path) || view.lost().isForeign()),
          stored -> group.where(view, stored, MatchConditions::uncertain));
    }
  }

  private void countHashed(View view, List<String> path, Column hashed) {
    List<StructField> fields = Columns.of(group.asked()).follow(path);
    boolean isPrimary = view.earlier().isEmpty();
    Doubt.Kind hashKind = group.hashSecret() == null ? Doubt.Kind.NO_SECRET : Doubt.Kind.HASHED;
    // The test for a hash stands by itself too, so that Parquet's statistics can skip pages.
    Function<MatchConditions, Column> behindHash =
        some -> hashed.and(some.possible()).and(MatchConditions.isNotTrue(some.plausible()));
    count(
        mayBeHashed(view, fields.get(0), hashed),
        isPrimary ? hashKind : unfitKind(),
        isPrimary ? Stream.of(fields) : view.earlier().stream(),
        stored -> group.where(view, stored, behindHash));
  }

  /**
   * Most tables have no hash, and their footers say so in less time than it takes to plan a query.
   */
  private List<Segment> mayBeHashed(View view, StructField field, Column hashed) {
    // Any other test, as of a nested value or of JSON, may find a hash that statistics do not show.
    Column isItselfAHash =
        LostValues.isHash(Catalyst.column(field.name()).cast(DataTypes.StringType));
    return view.mapping()
        .source(field)
        .filter(
            stored ->
                hashed.equals(isItselfAHash)
                    && stored.size() == 1
                    && stored.get(0).dataType().equals(DataTypes.StringType))
        .map(
            stored ->
                reader.mayHavePrefix(group.definition(), files, stored.get(0), KeyedHash.PREFIX))
        .orElse(files);
  }

  private void countInEarlierColumns() {
    if (!group.includesUncertain() && !views.others().isEmpty()) {
      List<View> primary = views.primary().stream().toList();
      count(
          files,
          Doubt.Kind.EARLIER_COLUMN,
          views.others().stream().flatMap(view -> view.earlier().stream()),
          stored ->
              except(
                  group.plausibleIn(views.others(), stored), group.plausibleIn(primary, stored)));
    }
  }

  /** Counts the rows that meet any of the conditions, and are not among those to erase. */
  private void countUnmatched(
      Doubt.Kind kind, Stream<List<StructField>> fields, Stream<Optional<Column>> conditions) {
    Optional<Column> any = NestedValues.anyOf(conditions);
    if (any.isPresent()) {
      count(
          files,
          kind,
          fields,
          stored ->
              except(FileGroup.positionsOf(stored.filter(any.get())), group.positions(stored)));
    }
  }

  private Doubt.Kind unfitKind() {
    return views.isOfLastTable() ? Doubt.Kind.DROPPED_COLUMN : Doubt.Kind.EARLIER_TABLE;
  }

  private Optional<Column> foundIn(ValueSearch field) {
    return field.foundIn(group.request(), group.asked(), group.hashSecret());
  }

  /** True where a stored value cannot be cast to the asked type, so its conversion is unknown. */
  private static Optional<Column> unconverted(List<StructField> stored, DataType asked) {
    return NestedValues.along(
        stored,
        (value, type) ->
            Optional.of(
                KeyTypes.isConvertible(type, asked)
                    ? value.isNotNull().and(value.try_cast(asked).isNull())
                    : value.isNotNull()));
  }

  private static Dataset<Row> except(Dataset<Row> positions, Dataset<Row> others) {
    return positions.join(
        others, new String[] {RowIdColumn.SEGMENT.name(), RowIdColumn.ROW.name()}, "left_anti");
  }
}
