package dev.winnow.jobs.request;

import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.erase.Doubt;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.secret.Secret;
import dev.winnow.spark.execution.RowPositions;
import dev.winnow.spark.read.RowIdColumn;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.ColumnLineage;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.SchemaMapping;
import dev.winnow.spark.schema.SchemaMappings;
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
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * Files that are searched alike, and the queries that put a request to them. Each query takes their
 * rows as {@link #definition} describes them, whoever has read them, and keeps their positions.
 */
public final class FileGroup {
  /** The column of {@link #matches} that has a row's time. */
  public static final String MICROS = Columns.RESERVED_PREFIX + "micros";

  private final Request request;
  private final TableMetadata asked;
  private final TableMetadata definition;
  private final List<Segment> segments;
  private final Views views;
  private final @Nullable Secret hashSecret;
  private final boolean includesUncertain;

  /**
   * One reading of the files.
   *
   * @param earlier the stored fields that it takes for the request's, unless that is what they
   *     certainly are
   */
  record View(SchemaMapping reading, LostValues lost, List<List<StructField>> earlier) {}

  /**
   * Every reading of the files.
   *
   * @param primary empty if the request cannot be put to their columns
   * @param unfit the stored fields that the request may mean, and cannot be put to
   * @param retyped the stored fields that have had the request's names and other types, with the
   *     asked types
   * @param copies the fields of other columns, in files that an edit has superseded and that lack
   *     the request's
   * @param isOfLastTable false for files from before the table was replaced
   */
  record Views(
      Optional<View> primary,
      List<View> others,
      List<ValueSearch> unfit,
      Map<List<StructField>, DataType> retyped,
      List<ValueSearch> copies,
      boolean isOfLastTable) {}

  FileGroup(
      Request request,
      TableMetadata asked,
      TableMetadata definition,
      List<Segment> segments,
      Views views,
      @Nullable Secret hashSecret,
      boolean includesUncertain) {
    this.hashSecret = hashSecret;
    this.request = request;
    this.asked = asked;
    this.definition = definition;
    this.segments = segments;
    this.views = views;
    this.includesUncertain = includesUncertain;
  }

  public TableMetadata definition() {
    return definition;
  }

  public List<Segment> segments() {
    return segments;
  }

  public String incarnation() {
    return definition.incarnation();
  }

  /** How many of some groups' files have rows that lost a value which the request reads. */
  public static long notWhole(List<FileGroup> groups) {
    return groups.stream()
        .filter(group -> group.views.primary.filter(view -> view.lost.losses().isEmpty()).isEmpty())
        .mapToLong(group -> group.segments.size())
        .sum();
  }

  /** The rows that certainly match, with the request's columns, the subject and {@link #MICROS}. */
  public Dataset<Row> matches(Dataset<Row> stored) {
    return views
        .primary
        .map(view -> where(view, stored, MatchConditions::certain))
        .orElseGet(
            () ->
                project(
                        new SchemaMapping(
                            Columns.of(asked).annotated(), Map.of(), SchemaMapping.Mode.OWN_TYPES),
                        stored)
                    .filter(lit(false)));
  }

  /** The positions of the rows to erase. */
  public Dataset<Row> positions(Dataset<Row> stored) {
    return includesUncertain
        ? union(all(), stored, MatchConditions::plausible)
        : positionsOf(matches(stored));
  }

  /** Counts the other rows that the request may mean, in those that a filter leaves. */
  public List<Doubt> doubts(
      RowPositions.Finder reader, List<Segment> files, UnaryOperator<Dataset<Row>> scope) {
    List<Doubt> doubts = new ArrayList<>();
    Finder finder =
        (kind, fields, query) ->
            doubts.addAll(
                reader
                    .find(definition, files, stored -> query.apply(scope.apply(stored)))
                    .doubts(kind, fields));
    Dataset<Row> sample = reader.find(definition, files, stored -> stored).rows();
    for (View view : all()) {
      Dataset<Row> projected = project(view.reading, sample);
      MatchConditions test = test(view, projected);
      if (!includesUncertain && view.earlier.isEmpty() && test.ifTrusted().isPresent()) {
        finder.find(
            Doubt.Kind.LOST_VALUE,
            describe(
                request.fields(asked).stream()
                    .filter(
                        path ->
                            view.lost.losses().stream()
                                .anyMatch(
                                    loss ->
                                        loss.covers(Columns.names(path))
                                            || loss.isInside(Columns.names(path))))),
            stored ->
                where(
                    view,
                    stored,
                    some -> some.plausible().and(MatchConditions.isNotTrue(some.certain()))));
      }
      for (List<String> path : test.opaque()) {
        // The test for a hash stands by itself too, since Parquet's statistics can then rule out
        // most files.
        LostValues.hashedInAny(List.of(path), projected.schema())
            .ifPresent(
                hashed ->
                    finder.find(
                        !view.earlier.isEmpty()
                            ? unfitKind()
                            : hashSecret == null ? Doubt.Kind.NO_SECRET : Doubt.Kind.HASHED,
                        describe(
                            view.earlier.isEmpty()
                                ? Stream.of(Columns.of(asked).follow(path))
                                : view.earlier.stream()),
                        stored ->
                            where(
                                view,
                                stored,
                                some ->
                                    hashed
                                        .and(some.possible())
                                        .and(MatchConditions.isNotTrue(some.plausible())))));
      }
    }
    if (!includesUncertain && !views.others.isEmpty()) {
      finder.find(
          Doubt.Kind.EARLIER_COLUMN,
          describe(views.others.stream().flatMap(view -> view.earlier.stream())),
          stored ->
              except(
                  union(views.others, stored, MatchConditions::plausible),
                  union(views.primary.stream().toList(), stored, MatchConditions::plausible)));
    }
    seek(finder, unfitKind(), views.unfit, sought -> Optional.of(hasValue(sought.stored())));
    NestedValues.anyOf(
            views.retyped.entrySet().stream()
                .flatMap(field -> unconverted(field.getKey(), field.getValue()).stream()))
        .ifPresent(
            found ->
                finder.find(
                    unfitKind(),
                    describe(views.retyped.keySet().stream()),
                    stored -> except(positionsOf(stored.filter(found)), positions(stored))));
    seek(finder, Doubt.Kind.EARLIER_COPY, views.copies, sought -> Optional.empty());
    return doubts;
  }

  private Doubt.Kind unfitKind() {
    return views.isOfLastTable ? Doubt.Kind.DROPPED_COLUMN : Doubt.Kind.EARLIER_TABLE;
  }

  /**
   * True where a stored value has no meaning in the asked type, and so was converted in some
   * unknown way.
   */
  private static Optional<Column> unconverted(List<StructField> stored, DataType asked) {
    return NestedValues.along(
        stored,
        (value, type) ->
            Optional.of(
                KeyTypes.isConvertible(type, asked)
                    ? value.isNotNull().and(value.try_cast(asked).isNull())
                    : value.isNotNull()));
  }

  /** The function gives the rows in doubt where the request is not for particular values. */
  private void seek(
      Finder finder,
      Doubt.Kind kind,
      List<ValueSearch> fields,
      Function<ValueSearch, Optional<Column>> otherwise) {
    NestedValues.anyOf(
            fields.stream()
                .flatMap(
                    sought ->
                        sought
                            .foundIn(request, asked, hashSecret)
                            .or(() -> otherwise.apply(sought))
                            .stream()))
        .ifPresent(
            found ->
                finder.find(
                    kind,
                    describe(fields.stream().map(ValueSearch::stored)),
                    stored -> except(positionsOf(stored.filter(found)), positions(stored))));
  }

  private interface Finder {
    void find(Doubt.Kind kind, String fields, UnaryOperator<Dataset<Row>> query);
  }

  private List<View> all() {
    return Stream.concat(views.primary.stream(), views.others.stream()).toList();
  }

  private MatchConditions test(View view, Dataset<Row> projected) {
    return request.test(asked, projected, view.lost);
  }

  /** Throws if Spark cannot put the request to a view of some rows. */
  void check(View view, Dataset<Row> stored) {
    // Constants are cast as the plan is optimised.
    where(view, stored, MatchConditions::certain).queryExecution().optimizedPlan();
  }

  /** A NULL in an earlier column holds nothing that the request could mean. */
  private Dataset<Row> where(
      View view, Dataset<Row> stored, Function<MatchConditions, Column> condition) {
    Dataset<Row> projected =
        project(
            view.reading,
            view.earlier.isEmpty()
                ? stored
                : stored.filter(
                    Catalyst.anyOf(view.earlier.stream().map(FileGroup::hasValue).toList())));
    return projected.filter(condition.apply(test(view, projected)));
  }

  private Dataset<Row> project(SchemaMapping reading, Dataset<Row> stored) {
    Stream<StructField> columns =
        Stream.concat(
            request.fields(asked).stream().map(path -> path.get(0)),
            asked.settings().subject().map(Columns.of(asked)::require).stream());
    return stored.select(
        Stream.concat(
                columns.distinct().map(reading::column),
                Stream.of(
                    Columns.of(definition).time().microsColumn().as(MICROS),
                    RowIdColumn.SEGMENT.column(),
                    RowIdColumn.ROW.column()))
            .toArray(Column[]::new));
  }

  private Dataset<Row> union(
      List<View> some, Dataset<Row> stored, Function<MatchConditions, Column> condition) {
    return some.stream()
        .map(view -> positionsOf(where(view, stored, condition)))
        .reduce(Dataset::union)
        .orElseGet(() -> positionsOf(stored).filter(lit(false)));
  }

  private static Dataset<Row> positionsOf(Dataset<Row> rows) {
    return rows.select(RowIdColumn.SEGMENT.column(), RowIdColumn.ROW.column());
  }

  private static Dataset<Row> except(Dataset<Row> positions, Dataset<Row> others) {
    return positions.join(
        others, new String[] {RowIdColumn.SEGMENT.name(), RowIdColumn.ROW.name()}, "left_anti");
  }

  /** True where a stored field, or the array that it is in, is not null. */
  public static Column hasValue(List<StructField> path) {
    return Catalyst.column(Columns.names(strippable(path)).toArray(String[]::new)).isNotNull();
  }

  /** A path as far as it leads through structs. */
  private static List<StructField> strippable(List<StructField> path) {
    return SchemaMappings.isInStructs(path) ? path : strippable(path.subList(0, path.size() - 1));
  }

  /** As users know the fields, and as a list of columns takes them. */
  public static String describe(Stream<List<StructField>> paths) {
    return paths
        .map(path -> path.stream().map(ColumnLineage::lastName).collect(Collectors.joining(".")))
        .distinct()
        .collect(Collectors.joining(","));
  }
}
