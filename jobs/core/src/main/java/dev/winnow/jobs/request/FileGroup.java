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
import dev.winnow.spark.schema.Declarations;
import dev.winnow.spark.schema.SchemaMapping;
import dev.winnow.spark.schema.SchemaMappings;
import dev.winnow.spark.table.StoredTable;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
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
 * Files that share a schema and a column history, and the queries that evaluate a request on them.
 * Each query takes their rows in the schema of {@link #definition}, and keeps the row positions.
 */
public record FileGroup(
    Request request,
    TableMetadata asked,
    TableMetadata definition,
    List<Segment> segments,
    Views views,
    @Nullable Secret hashSecret,
    boolean includesUncertain) {
  /** The column of {@link #matches} that has a row's time. */
  public static final String MICROS = Columns.RESERVED_PREFIX + "micros";

  /**
   * One mapping of the files' stored fields onto the request's columns.
   *
   * @param earlier the stored fields that it takes for the request's, unless that is what they
   *     certainly are
   */
  record View(SchemaMapping mapping, LostValues lost, List<List<StructField>> earlier) {}

  /**
   * Every such mapping, and the stored fields that none of them covers.
   *
   * @param primary empty if the request cannot be evaluated on their columns
   * @param unfit the stored fields that the request may mean, and cannot be evaluated on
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
      boolean isOfLastTable) {

    /** Whether no other stored field can give a doubt. */
    boolean isPrimaryAlone() {
      return primary.isPresent()
          && equals(new Views(primary, List.of(), List.of(), Map.of(), List.of(), isOfLastTable));
    }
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
    if (views.primary.isPresent()) {
      return where(views.primary.get(), stored, MatchConditions::certain);
    }
    SchemaMapping unmapped =
        new SchemaMapping(Columns.of(asked).annotated(), Map.of(), SchemaMapping.Mode.OWN_TYPES);
    return project(unmapped, stored).filter(lit(false));
  }

  /** The positions of the rows to erase. */
  public Dataset<Row> positions(Dataset<Row> stored) {
    return includesUncertain ? plausibleIn(all(), stored) : positionsOf(matches(stored));
  }

  /**
   * Those of some files in which {@link #matches} or {@link #doubts} may find a row. Where it can
   * tell, it reads them once for both.
   */
  public List<Segment> worthSearching(StoredTable table, List<Segment> files) {
    if (!views.isPrimaryAlone()) {
      return files;
    }
    View view = views.primary.orElseThrow();
    UnaryOperator<Dataset<Row>> query = stored -> where(view, stored, FileGroup::anyFinding);
    return onlyColumn(view)
        .map(column -> RowPositions.filesWithValue(table, definition, files, column, query))
        .orElseGet(() -> RowPositions.inspecting(table).find(definition, files, query).files());
  }

  /** The stored top-level column that the request reads, if it reads nothing else. */
  private Optional<StructField> onlyColumn(View view) {
    List<List<StructField>> paths = request.fields(asked).stream().distinct().toList();
    return paths.size() == 1 && paths.get(0).size() == 1 && !request.readsTime()
        ? view.mapping
            .source(paths.get(0).get(0))
            .filter(stored -> stored.size() == 1)
            .map(Columns::last)
        : Optional.empty();
  }

  private static Column anyFinding(MatchConditions test) {
    List<Column> findings = new ArrayList<>(List.of(test.certain()));
    test.ifTrusted().ifPresent(some -> findings.add(test.uncertain()));
    findings.addAll(test.opaque().values());
    return Catalyst.anyOf(findings);
  }

  /** Counts the other rows that the request may mean, in those that a filter leaves. */
  public List<Doubt> doubts(
      RowPositions.Finder reader, List<Segment> files, UnaryOperator<Dataset<Row>> scope) {
    return new DoubtSearch(this, reader, files, scope).run();
  }

  List<View> all() {
    return Stream.concat(views.primary.stream(), views.others.stream()).toList();
  }

  MatchConditions test(View view, Dataset<Row> projected) {
    return request.test(asked, projected, view.lost);
  }

  /** Throws if Spark cannot evaluate the request on a view. */
  void check(View view, Dataset<Row> stored) {
    // Constants are cast as the plan is optimised.
    where(view, stored, MatchConditions::certain).queryExecution().optimizedPlan();
  }

  /** A NULL in an earlier column holds nothing that the request could mean. */
  Dataset<Row> where(View view, Dataset<Row> stored, Function<MatchConditions, Column> condition) {
    List<Column> filled = view.earlier.stream().map(FileGroup::hasValue).toList();
    Dataset<Row> projected =
        project(view.mapping, filled.isEmpty() ? stored : stored.filter(Catalyst.anyOf(filled)));
    return projected.filter(condition.apply(test(view, projected)));
  }

  Dataset<Row> project(SchemaMapping mapping, Dataset<Row> stored) {
    Set<StructField> fields = new LinkedHashSet<>();
    request.fields(asked).forEach(path -> fields.add(path.get(0)));
    Declarations.subjectColumn(asked).map(Columns.of(asked)::require).ifPresent(fields::add);
    List<Column> columns = new ArrayList<>(fields.stream().map(mapping::column).toList());
    columns.add(Columns.of(definition).time().microsColumn().as(MICROS));
    columns.add(RowIdColumn.SEGMENT.column());
    columns.add(RowIdColumn.ROW.column());
    return stored.select(columns.toArray(Column[]::new));
  }

  Dataset<Row> plausibleIn(List<View> some, Dataset<Row> stored) {
    return some.stream()
        .map(view -> positionsOf(where(view, stored, MatchConditions::plausible)))
        .reduce(Dataset::union)
        .orElseGet(() -> positionsOf(stored).filter(lit(false)));
  }

  static Dataset<Row> positionsOf(Dataset<Row> rows) {
    return rows.select(RowIdColumn.SEGMENT.column(), RowIdColumn.ROW.column());
  }

  /** True where a stored field, or the array that it is in, is not null. */
  public static Column hasValue(List<StructField> path) {
    return Catalyst.column(Columns.names(strippable(path)).toArray(String[]::new)).isNotNull();
  }

  /** A path as far as it leads through structs. */
  private static List<StructField> strippable(List<StructField> path) {
    return SchemaMappings.isInStructs(path) ? path : strippable(path.subList(0, path.size() - 1));
  }

  /** The fields' names as users know them, joined by commas. */
  public static String describe(Stream<List<StructField>> paths) {
    return paths
        .map(path -> path.stream().map(ColumnLineage::lastName).collect(Collectors.joining(".")))
        .distinct()
        .collect(Collectors.joining(","));
  }
}
