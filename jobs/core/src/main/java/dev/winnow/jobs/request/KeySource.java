package dev.winnow.jobs.request;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.Names;
import dev.winnow.core.StorageException;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableState;
import dev.winnow.jobs.Parameter;
import dev.winnow.jobs.input.Source;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.execution.RowPositions;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.Declarations;
import dev.winnow.spark.table.StoredTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.VariantType;
import org.slf4j.LoggerFactory;

/**
 * Resolves the argument {@code keys} to a list, file, view or table, and reads it once, so that a
 * later change to it has no effect.
 *
 * @param keyColumns empty if the user has named none
 */
record KeySource(
    Warehouse warehouse, SparkSession spark, List<StoredTable> tables, List<String> keyColumns) {

  KeyRequest read(Parameter.Given given) {
    if (given.isList() || !(given.type() instanceof StringType)) {
      return bare(given);
    }
    String text = given.values().get(0).toString().strip();
    if (text.isEmpty()) {
      return bare(Parameter.Given.of(List.of()));
    }
    NamedInput input = new NamedInput(warehouse);
    Optional<List<Source>> files = input.files(text);
    if (files.isPresent()) {
      return input
          .parquet(files.get(), this::collect)
          .orElseGet(
              () ->
                  new KeyFiles(spark, columnNames(), keyColumns, this::isKnown).read(files.get()));
    }
    if (tables.size() == 1
        && input
            .table(text)
            .filter(table -> table.name().equals(tables.get(0).name()))
            .isPresent()) {
      throw new InvalidInputException(
          "Cannot take the keys from " + tables.get(0).name(),
          "it is the table itself",
          "Name a view of just the keys");
    }
    return input.relation(text).map(this::collect).orElseGet(() -> values(text));
  }

  /** Whether any of some keys matches a row or a ledger's entry in any table. */
  private boolean isKnown(KeyRequest probe) {
    for (StoredTable table : tables) {
      try {
        TableState state = table.state();
        if (state.exists() && isKnown(table, state, probe)) {
          return true;
        }
      } catch (StorageException e) {
        LoggerFactory.getLogger(KeySource.class)
            .debug("The job itself will report {}", table.name(), e);
      }
    }
    return false;
  }

  private static boolean isKnown(StoredTable table, TableState state, KeyRequest probe) {
    TableMetadata asked = probe.columnsOf(state);
    KeyRequest keys = Declarations.subjectColumn(asked).isPresent() ? probe : probe.orByKey(asked);
    if (HistorySearch.refusal(() -> keys.fields(asked)).isPresent()) {
      return false;
    }
    if (!new LedgerLookup(table, state, keys).entries().isEmpty()) {
      return true;
    }
    for (FileGroup group : new HistorySearch(table, state, keys, false).groups(state.files())) {
      RowPositions matches =
          RowPositions.amongStored(
              table, group.definition(), group.segments(), List.of(), group::positions);
      if (!matches.files().isEmpty()) {
        return true;
      }
    }
    return false;
  }

  /** A misspelt view must not pass for a subject who has no rows. */
  private KeyRequest values(String text) {
    if (!text.contains(",")) {
      List<String> known =
          new ArrayList<>(Catalyst.list(spark.sessionState().catalog().getTempViewNames()));
      for (StoredTable table : warehouse.tables()) {
        known.addAll(List.of(table.name(), table.identifier().name()));
      }
      boolean inNamespace =
          text.matches("\\w+\\.\\w+")
              && warehouse.namespaces().contains(text.split("\\.")[0].toLowerCase(Locale.ROOT));
      Optional<String> near =
          known.stream()
              .filter(name -> Names.distance(name, text) <= Math.min(2, text.length() / 4))
              .findFirst();
      if (near.isPresent() || inNamespace) {
        throw new InvalidInputException(
            "Cannot find the keys '" + text + "'",
            "no table, view or file has that name"
                + near.map(name -> ", though '" + name + "' is near").orElse(""),
            "Check the name; if it is itself the key, put a comma after it");
      }
    }
    return bare(
        Parameter.Given.of(Stream.of(text.split(",\\s*|\\R+")).map(NamedInput::trimmed).toList()));
  }

  private KeyRequest bare(Parameter.Given given) {
    if (keyColumns.size() > 1) {
      throw new InvalidInputException(
          "Cannot use a bare list of keys",
          "key_columns names " + keyColumns.size() + " columns",
          "Give a view, or a file with a header");
    }
    requireAtomic("the list", given.type());
    List<Key> keys = new ArrayList<>();
    given.values().forEach(value -> keys.add(new Key(keys.size(), new Object[] {value})));
    return KeyRequest.given(spark, keyColumns, List.of(given.type()), keys, "");
  }

  /** Every column of every table that could be read, dropped ones included. */
  private Set<String> columnNames() {
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (StoredTable table : tables) {
      try {
        table.state().definitions().forEach(known -> names.addAll(Columns.of(known).names()));
      } catch (StorageException e) {
        LoggerFactory.getLogger(KeySource.class)
            .debug("The job itself will report {}", table.name(), e);
      }
    }
    return names;
  }

  private KeyRequest collect(Dataset<Row> relation) {
    Column[] named =
        keyColumns.stream().map(name -> keyColumn(relation, name)).toArray(Column[]::new);
    Dataset<Row> keys = keyColumns.isEmpty() ? relation : relation.select(named);
    List<StructField> fields = List.of(keys.schema().fields());
    fields.forEach(field -> requireAtomic("their column '" + field.name() + "'", field.dataType()));
    Column[] unpadded = fields.stream().map(KeySource::unpadded).toArray(Column[]::new);
    List<DataType> types = fields.stream().map(StructField::dataType).toList();
    return KeyRequest.given(spark, Columns.names(fields), types, rowsOf(keys.select(unpadded)), "");
  }

  private static Column keyColumn(Dataset<Row> relation, String name) {
    return Columns.find(relation.schema(), name)
        .map(field -> Catalyst.column(field.name()))
        .orElseThrow(() -> Names.unknown("key column", name, "keys", List.of(relation.columns())));
  }

  /** A CHAR's padding is no part of the key. */
  private static Column unpadded(StructField field) {
    Column column = Catalyst.column(field.name());
    return Columns.isPadded(field) ? functions.rtrim(column) : column;
  }

  private static void requireAtomic(String what, DataType type) {
    if (!(type instanceof AtomicType || type instanceof NullType) || type instanceof VariantType) {
      throw new InvalidInputException(
          "Cannot use the keys", what + " is " + type.sql(), "Give one value in each column");
    }
  }

  /** A query's rows, up to one more than a request may have. */
  static List<Key> rowsOf(Dataset<Row> relation) {
    StructField[] fields = relation.schema().fields();
    List<Key> keys = new ArrayList<>();
    var rows =
        Catalyst.execute(
            relation.queryExecution(), query -> query.executedPlan().executeToIterator());
    while (rows.hasNext() && keys.size() <= KeyRequest.MOST) {
      InternalRow row = rows.next();
      Object[] values = new Object[fields.length];
      Arrays.setAll(
          values,
          i -> row.isNullAt(i) ? null : InternalRow.copyValue(row.get(i, fields[i].dataType())));
      keys.add(new Key(keys.size(), values));
    }
    return keys;
  }
}
