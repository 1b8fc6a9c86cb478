package dev.winnow.spark;

import dev.winnow.core.ConflictException;
import dev.winnow.core.InvalidInputException;
import dev.winnow.core.change.Lifecycle;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.TableState;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.HadoopSettings;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.spark.intake.KindRule;
import dev.winnow.spark.schema.Definitions;
import dev.winnow.spark.table.Feature;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.write.ChunkFunction;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchFunctionException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;
import org.apache.spark.sql.connector.catalog.FunctionCatalog;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.StagedTable;
import org.apache.spark.sql.connector.catalog.StagingTableCatalog;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableChange;
import org.apache.spark.sql.connector.catalog.TableInfo;
import org.apache.spark.sql.connector.catalog.functions.UnboundFunction;

/** What the warehouse's catalog and the catalog of paths share: all but where a table is. */
abstract class BaseCatalog implements StagingTableCatalog, FunctionCatalog {
  /** Where the table of this name is, or would be; empty if no table can have the name. */
  abstract Optional<StoredTable> locate(Identifier identifier);

  /** The same, or an error that says what is wrong with the name. */
  abstract StoredTable place(Identifier identifier);

  private Optional<StoredTable> existing(Identifier identifier) {
    return locate(identifier).filter(table -> table.catalog().state().definition().isPresent());
  }

  /** A table with a history, even if it is dropped now. */
  private StoredTable withHistory(Identifier identifier) throws NoSuchTableException {
    locate(identifier)
        .ifPresent(table -> table.abilities().require(Feature.HISTORY, "read an earlier version"));
    return locate(identifier)
        .filter(table -> table.catalog().state().commit() >= 0)
        .orElseThrow(() -> new NoSuchTableException(identifier));
  }

  @Override
  public boolean tableExists(Identifier identifier) {
    return existing(identifier).isPresent();
  }

  Optional<Table> latest(StoredTable table) {
    TableState state = table.catalog().state();
    return state.definition().map(definition -> new WinnowTable(table, state.snapshot()));
  }

  @Override
  public Table loadTable(Identifier identifier, String version) throws NoSuchTableException {
    StoredTable table = withHistory(identifier);
    if (!version.matches("\\d{1,18}")) {
      throw new InvalidInputException(
          "Cannot read version '" + version + "'",
          "it is not a commit number",
          "Take one from " + table.name() + ".history");
    }
    return new WinnowTable(table, table.catalog().state().snapshotAt(Long.parseLong(version)));
  }

  @Override
  public Table loadTable(Identifier identifier, long micros) throws NoSuchTableException {
    StoredTable table = withHistory(identifier);
    return new WinnowTable(
        table, table.catalog().state().snapshotAtTime(Math.floorDiv(micros, 1000)));
  }

  @Override
  public Table createTable(Identifier identifier, TableInfo info)
      throws TableAlreadyExistsException {
    try {
      stageCreate(identifier, info).commitStagedChanges();
    } catch (ConflictException lostTheRace) {
      throw new TableAlreadyExistsException(identifier);
    }
    return latest(place(identifier)).orElseThrow();
  }

  @Override
  public StagedTable stageCreate(Identifier identifier, TableInfo info)
      throws TableAlreadyExistsException {
    StoredTable table = place(identifier);
    TableState state = table.catalog().state();
    if (state.definition().isPresent()) {
      throw new TableAlreadyExistsException(identifier);
    }
    return stage(table, state, info);
  }

  @Override
  public StagedTable stageReplace(Identifier identifier, TableInfo info)
      throws NoSuchTableException {
    if (!tableExists(identifier)) {
      throw new NoSuchTableException(identifier);
    }
    return stageCreateOrReplace(identifier, info);
  }

  @Override
  public StagedTable stageCreateOrReplace(Identifier identifier, TableInfo info) {
    StoredTable table = place(identifier);
    return stage(table, table.catalog().state(), info);
  }

  private static StagedTable stage(StoredTable table, TableState state, TableInfo info) {
    String location = info.properties().get(PROP_LOCATION);
    if (location != null
        && !table.directory().at(location).root().equals(table.directory().root())) {
      throw new InvalidInputException(
          "Cannot create " + table.name() + " at " + location,
          "its place is " + table.directory(),
          "Leave out LOCATION, or write with format(\"winnow\") to that path");
    }
    // Spark fills in its default format where a DataFrame names none.
    String provider = info.properties().getOrDefault(PROP_PROVIDER, WinnowSource.NAME);
    if (Stream.of(
            WinnowSource.NAME,
            table.abilities().name(),
            table.spark().sessionState().conf().defaultDataSourceName())
        .noneMatch(provider::equalsIgnoreCase)) {
      throw new InvalidInputException(
          "Cannot create " + table.name() + " using " + provider,
          "every table of this catalog is " + table.abilities().name() + "'s",
          "Leave the format out, or name another catalog");
    }
    return new NewTable(table, state, info);
  }

  @Override
  public Table alterTable(Identifier identifier, TableChange... changes)
      throws NoSuchTableException {
    StoredTable table =
        existing(identifier).orElseThrow(() -> new NoSuchTableException(identifier));
    table.abilities().require(Feature.POLICY, "alter " + table.name());
    Snapshot read = table.snapshot();
    Definition foreseen = Definitions.alter(read.state(), read.definition(), List.of(changes));
    if (!KindRule.isSame(foreseen, read.definition())) {
      KindRule.requireMet(table, foreseen, read.segments());
    }
    table.commit(
        table.by("alter", null),
        transaction -> {
          TableState state = transaction.state();
          Definition current = state.definitionOf(read.definition());
          Definition altered = Definitions.alter(state, current, List.of(changes));
          if (!KindRule.isSame(altered, current)
              && altered.settings().kind().hidesRows()
              && !(current.equals(read.definition()) && state.used().equals(read.segments()))) {
            throw new ConflictException(
                "the table changed while its rows were checked against the new kind");
          }
          transaction.define(altered);
          return altered;
        });
    return latest(table).orElseThrow(() -> new NoSuchTableException(identifier));
  }

  @Override
  public boolean dropTable(Identifier identifier) {
    locate(identifier).ifPresent(BaseCatalog::requireDroppable);
    return locate(identifier)
        .map(table -> table.commit(table.by("drop", null), Lifecycle::drop).result())
        .orElse(false);
  }

  private static void requireDroppable(StoredTable table) {
    table.abilities().require(Feature.POLICY, "drop " + table.name());
  }

  @Override
  public boolean purgeTable(Identifier identifier) {
    Optional<StoredTable> found = existing(identifier);
    if (found.isEmpty()) {
      return false;
    }
    StoredTable table = found.get();
    requireDroppable(table);
    List<StoredFile> listing = table.directory().everything();
    boolean dropped =
        table
            .commit(
                table.by("drop_purge", null),
                transaction -> Lifecycle.dropForGood(transaction, listing))
            .result();
    table.reap(table.by("drop_purge", null));
    return dropped;
  }

  @Override
  public void renameTable(Identifier from, Identifier to) {
    locate(from).ifPresent(table -> table.abilities().require(Feature.POLICY, "rename " + from));
    throw new InvalidInputException(
        "Cannot rename " + from,
        "a table's name is its directory, which holds its history",
        "Copy it with CREATE TABLE ... AS SELECT, and drop this one");
  }

  @Override
  public Identifier[] listFunctions(String[] namespace) {
    return new Identifier[0];
  }

  @Override
  public UnboundFunction loadFunction(Identifier identifier) throws NoSuchFunctionException {
    if (identifier.namespace().length == 0 && identifier.name().equals(ChunkFunction.NAME)) {
      return new ChunkFunction();
    }
    throw new NoSuchFunctionException(identifier);
  }

  static Directory directory(SparkSession spark, String location) {
    return new Directory(
        new Path(location), new HadoopSettings(spark.sessionState().newHadoopConf()));
  }
}
