package dev.winnow.jobs.request;

import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Segment;
import dev.winnow.spark.read.Position;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.ColumnLineage;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.Reading;
import dev.winnow.spark.schema.Readings;
import dev.winnow.spark.table.Matches;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;

/**
 * Files that are searched alike, and the queries that put a request to them. Each query takes their
 * rows as {@link #definition} describes them, whoever has read them, and keeps their positions.
 */
public final class FileGroup {
  /** The column of {@link #matches} that has a row's time. */
  public static final String MICROS = Columns.RESERVED_PREFIX + "micros";

  private final Request request;
  private final Definition asked;
  private final Definition definition;
  private final List<Segment> segments;
  private final Views views;
  private final boolean includesUncertain;

  /**
   * One reading of the files.
   *
   * @param earlier the stored fields that it takes for the request's, unless that is what they
   *     certainly are
   */
  record View(Reading reading, LostValues lost, List<List<StructField>> earlier) {}

  /**
   * Every reading of the files.
   *
   * @param primary empty if the request cannot be put to their columns
   * @param unfit the stored fields that the request may mean, and cannot be put to
   * @param isOfLastTable false for files from before the table was replaced
   */
  record Views(
      Optional<View> primary,
      List<View> others,
      List<List<StructField>> unfit,
      boolean isOfLastTable) {}

  /** Reads files and runs a query on their rows, as an erasure does or as a check does. */
  public interface Reader {
    Matches find(Definition definition, List<Segment> files, UnaryOperator<Dataset<Row>> query);
  }

  FileGroup(
      Request request,
      Definition asked,
      Definition definition,
      List<Segment> segments,
      Views views,
      boolean includesUncertain) {
    this.request = request;
    this.asked = asked;
    this.definition = definition;
    this.segments = segments;
    this.views = views;
    this.includesUncertain = includesUncertain;
  }

  public Definition definition() {
    return definition;
  }

  public List<Segment> segments() {
    return segments;
  }

  public String incarnation() {
    return definition.incarnation();
  }

  /** Whether no row has lost a value that the request reads. */
  public boolean isWhole() {
    return views.primary.filter(view -> view.lost.losses().isEmpty()).isPresent();
  }

  /** The rows that certainly match, with the request's columns, the subject and {@link #MICROS}. */
  public Dataset<Row> matches(Dataset<Row> stored) {
    return views
        .primary
        .map(view -> where(view, stored, RowTest::certain))
        .orElseGet(
            () ->
                project(
                        new Reading(
                            Columns.of(asked).annotated(), Map.of(), Reading.Mode.OWN_TYPES),
                        stored)
                    .filter(lit(false)));
  }

  /** The positions of the rows to erase. */
  public Dataset<Row> positions(Dataset<Row> stored) {
    return includesUncertain
        ? union(all(), stored, RowTest::plausible)
        : positionsOf(matches(stored));
  }

  /** Counts the other rows that the request may mean, in those that a filter leaves. */
  public List<Doubt> doubts(Reader reader, List<Segment> files, UnaryOperator<Dataset<Row>> scope) {
    List<Doubt> doubts = new ArrayList<>();
    Finder finder =
        (kind, fields, query) ->
            doubts.addAll(
                Doubt.count(
                    kind,
                    fields,
                    reader.find(definition, files, stored -> query.apply(scope.apply(stored)))));
    Dataset<Row> sample = reader.find(definition, files, stored -> stored).rows();
    Optional<RowTest> test = views.primary.map(view -> test(view, project(view.reading, sample)));
    List<List<StructField>> fields = request.fields(asked);

    if (!includesUncertain && test.flatMap(RowTest::ifTrusted).isPresent()) {
      View view = views.primary.orElseThrow();
      finder.find(
          Doubt.Kind.LOST_VALUE,
          describe(
              fields.stream()
                  .filter(
                      path ->
                          view.lost.losses().stream()
                              .anyMatch(loss -> loss.covers(Columns.names(path))))),
          stored ->
              where(view, stored, some -> some.plausible().and(RowTest.isNotTrue(some.certain()))));
    }
    if (!includesUncertain && !views.others.isEmpty()) {
      finder.find(
          Doubt.Kind.EARLIER_COLUMN,
          describe(views.others.stream().flatMap(view -> view.earlier.stream())),
          stored ->
              except(
                  union(views.others, stored, RowTest::plausible),
                  union(views.primary.stream().toList(), stored, RowTest::plausible)));
    }
    boolean hasSecret = all().stream().anyMatch(view -> view.lost.hashSecret() != null);
    for (View view : all()) {
      Dataset<Row> projected = project(view.reading, sample);
      if (test(view, projected).ifUnhashed().isPresent()) {
        List<List<StructField>> texts =
            fields.stream()
                .filter(
                    path ->
                        LostValues.hashedInAny(List.of(Columns.names(path)), projected.schema())
                            .isPresent())
                .toList();
        // The test for a hash stands by itself too, since Parquet's statistics can then rule out
        // most files.
        Column hashed =
            LostValues.hashedInAny(texts.stream().map(Columns::names).toList(), projected.schema())
                .orElseThrow();
        finder.find(
            hasSecret ? Doubt.Kind.HASHED : Doubt.Kind.NO_SECRET,
            describe(
                (view.earlier.isEmpty() ? texts : view.earlier)
                    .stream().map(FileGroup::strippable)),
            stored ->
                where(
                    view,
                    stored,
                    some -> hashed.and(some.possible()).and(RowTest.isNotTrue(some.plausible()))));
      }
    }
    if (!views.unfit.isEmpty()) {
      finder.find(
          views.isOfLastTable ? Doubt.Kind.DROPPED_COLUMN : Doubt.Kind.EARLIER_TABLE,
          describe(views.unfit.stream()),
          stored ->
              except(
                  positionsOf(
                      stored.filter(
                          Catalyst.anyOf(views.unfit.stream().map(FileGroup::hasValue).toList()))),
                  positions(stored)));
    }
    return doubts;
  }

  private interface Finder {
    void find(Doubt.Kind kind, String fields, UnaryOperator<Dataset<Row>> query);
  }

  private List<View> all() {
    return Stream.concat(views.primary.stream(), views.others.stream()).toList();
  }

  private RowTest test(View view, Dataset<Row> projected) {
    return request.test(asked, projected, view.lost);
  }

  /** Throws if Spark cannot put the request to a view of some rows. */
  void check(View view, Dataset<Row> stored) {
    where(view, stored, RowTest::selected);
  }

  /** A NULL in an earlier column holds nothing that the request could mean. */
  private Dataset<Row> where(View view, Dataset<Row> stored, Function<RowTest, Column> condition) {
    Dataset<Row> projected =
        project(
            view.reading,
            view.earlier.isEmpty()
                ? stored
                : stored.filter(
                    Catalyst.anyOf(view.earlier.stream().map(FileGroup::hasValue).toList())));
    return projected.filter(condition.apply(test(view, projected)));
  }

  private Dataset<Row> project(Reading reading, Dataset<Row> stored) {
    Stream<StructField> columns =
        Stream.concat(
            request.fields(asked).stream().map(path -> path.get(0)),
            asked.settings().subject().map(Columns.of(asked)::require).stream());
    return stored.select(
        Stream.concat(
                columns.distinct().map(reading::column),
                Stream.of(
                    Columns.of(definition).time().microsColumn().as(MICROS),
                    Position.SEGMENT.column(),
                    Position.ROW.column()))
            .toArray(Column[]::new));
  }

  private Dataset<Row> union(
      List<View> some, Dataset<Row> stored, Function<RowTest, Column> condition) {
    return some.stream()
        .map(view -> positionsOf(where(view, stored, condition)))
        .reduce(Dataset::union)
        .orElseGet(() -> positionsOf(stored).filter(lit(false)));
  }

  private static Dataset<Row> positionsOf(Dataset<Row> rows) {
    return rows.select(Position.SEGMENT.column(), Position.ROW.column());
  }

  private static Dataset<Row> except(Dataset<Row> positions, Dataset<Row> others) {
    return positions.join(
        others, new String[] {Position.SEGMENT.name(), Position.ROW.name()}, "left_anti");
  }

  /** True where a stored field, or the array that it is in, is not null. */
  public static Column hasValue(List<StructField> path) {
    return Catalyst.column(Columns.names(strippable(path)).toArray(String[]::new)).isNotNull();
  }

  /** A path as far as it leads through structs. */
  private static List<StructField> strippable(List<StructField> path) {
    return Readings.isInStructs(path) ? path : strippable(path.subList(0, path.size() - 1));
  }

  /** As users know the fields, and as a list of columns takes them. */
  public static String describe(Stream<List<StructField>> paths) {
    return paths
        .map(path -> path.stream().map(ColumnLineage::lastName).collect(Collectors.joining(".")))
        .distinct()
        .collect(Collectors.joining(","));
  }
}
