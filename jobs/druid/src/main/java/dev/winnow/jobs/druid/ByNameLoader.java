package dev.winnow.jobs.druid;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.change.TableLifecycle;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableState;
import dev.winnow.jobs.JobRun;
import dev.winnow.jobs.druid.expression.Field;
import dev.winnow.jobs.ingest.TableLoader;
import dev.winnow.jobs.ingest.TableLoader.ReplaceScope;
import dev.winnow.jobs.input.TypeWidening;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.MetadataChanges;
import dev.winnow.spark.schema.TimeColumn;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Loads rows by name, as Druid does: {@code __time} is the time column, a column that the rows lack
 * is null, and one that the table lacks is added in the same commit.
 *
 * @param layout table properties that hold for this write alone
 * @param newProperties those that a new table is given
 */
public record ByNameLoader(
    JobRun run, TableState read, Map<String, String> layout, Map<String, String> newProperties) {
  private static final String TIME = MetadataChanges.DEFAULT_TIME_COLUMN;

  /** Commits the rows. {@code copies} says whether any were read from the table itself. */
  public TableLoader.Result load(Dataset<Row> rows, ReplaceScope replaced, boolean copies) {
    TableLifecycle.requireRoom(run.table().directory(), read);
    StructType given = dataColumns(rows.schema());
    TableMetadata definition =
        read.definition()
            .map(known -> withNewColumns(known, given))
            .orElseGet(() -> MetadataChanges.create(read, given, TIME, newProperties));
    Columns columns = Columns.of(definition);
    List<Column> selected = new ArrayList<>();
    Set<Integer> omitted = new HashSet<>();
    for (StructField column : columns.schema().fields()) {
      String name = column.name().equals(columns.time().name()) ? TIME : column.name();
      Optional<StructField> source = Columns.find(rows.schema().asNullable(), name);
      Column value =
          source.isPresent() ? convert(source.get(), column) : lit(null).cast(column.dataType());
      selected.add(value.as(column.name()));
      if (source.isEmpty()) {
        omitted.add(Columns.id(columns.require(column.name())));
      }
    }
    Stream.of(rows.columns())
        .filter(name -> name.startsWith(Columns.RESERVED_PREFIX))
        .forEach(name -> selected.add(col(name)));
    return new TableLoader(run, read, definition, layout, omitted, copies, null)
        .load(rows.select(selected.toArray(Column[]::new)), replaced);
  }

  /** Leaves out the reserved columns, and the table's own name for {@code __time}. */
  private StructType dataColumns(StructType schema) {
    String timeName = read.definition().map(known -> Columns.of(known).time().name()).orElse(TIME);
    List<StructField> fields = new ArrayList<>();
    for (StructField field : schema.asNullable().fields()) {
      String name = field.name();
      boolean repeatsTime = name.equalsIgnoreCase(timeName) && !name.equalsIgnoreCase(TIME);
      if (!name.startsWith(Columns.RESERVED_PREFIX) && !repeatsTime) {
        DataType type =
            field.dataType() instanceof NullType ? DataTypes.StringType : field.dataType();
        fields.add(DataTypes.createStructField(name, type, true));
      }
    }
    return DataTypes.createStructType(fields);
  }

  private TableMetadata withNewColumns(TableMetadata known, StructType given) {
    List<TableChange> added =
        Stream.of(given.fields())
            .filter(field -> !field.name().equalsIgnoreCase(TIME))
            .filter(field -> Columns.of(known).find(field.name()).isEmpty())
            .map(field -> TableChange.addColumn(new String[] {field.name()}, field.dataType()))
            .toList();
    return added.isEmpty() ? known : MetadataChanges.alter(read, known, added);
  }

  /** Strings are parsed, and a bad one fails the load. No other cast may lose anything. */
  private static Column convert(StructField source, StructField column) {
    Column value = Catalyst.column(source.name());
    DataType from = source.dataType();
    DataType to = column.dataType();
    if (from instanceof NullType) {
      return value.cast(to);
    }
    if (to instanceof ArrayType && from instanceof AtomicType) {
      value = Field.listOf(value);
      from = DataTypes.createArrayType(from);
    }
    boolean isParsed = from instanceof StringType && to instanceof AtomicType;
    boolean isRounded =
        from instanceof NumericType && (to instanceof DoubleType || to instanceof FloatType);
    if (isParsed || isRounded || (TimeColumn.accepts(from) && TimeColumn.accepts(to))) {
      return value.cast(to);
    }
    TypeWidening.requireFit(column.name(), from, to);
    return value;
  }

  /** Rows of two sources, in which a column may have types that differ. */
  static Dataset<Row> union(Dataset<Row> first, Dataset<Row> second) {
    Dataset<Row> left = withListsOf(second, first);
    Dataset<Row> right = withListsOf(first, second);
    StructType both = TypeWidening.widen("the sources", left.schema(), right.schema());
    return left.to(both).union(right.to(both));
  }

  /** Wraps each plain column in a list where the other rows have a list of that name. */
  private static Dataset<Row> withListsOf(Dataset<Row> other, Dataset<Row> rows) {
    Map<String, Column> lists = new HashMap<>();
    for (StructField field : rows.schema().fields()) {
      if (field.dataType() instanceof AtomicType
          && Columns.find(other.schema(), field.name())
              .filter(same -> same.dataType() instanceof ArrayType)
              .isPresent()) {
        lists.put(field.name(), Field.listOf(Catalyst.column(field.name())));
      }
    }
    return rows.withColumns(lists);
  }
}
