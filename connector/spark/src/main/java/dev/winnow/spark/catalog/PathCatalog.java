package dev.winnow.spark.catalog;

import dev.winnow.core.log.CommitLog;
import dev.winnow.core.model.TableState;
import dev.winnow.spark.parquet.ParquetSegments;
import dev.winnow.spark.source.AbsentTable;
import dev.winnow.spark.source.WinnowTable;
import dev.winnow.spark.table.StoredTable;
import java.time.Clock;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** The catalog behind {@code format("winnow")}, in which a table's name is its path. */
public final class PathCatalog extends BaseCatalog {

  @Override
  public void initialize(String name, CaseInsensitiveStringMap options) {
    // A path says all that there is to know.
  }

  @Override
  public String name() {
    return WinnowTable.PATH_CATALOG;
  }

  @Override
  Optional<StoredTable> locate(Identifier identifier) {
    return Optional.of(place(identifier));
  }

  @Override
  StoredTable place(Identifier identifier) {
    SparkSession spark = SparkSession.active();
    CommitLog log = new CommitLog(directory(spark, identifier.name()), Clock.systemUTC());
    return new StoredTable(spark, this, identifier, log, ParquetSegments::new);
  }

  /** Spark loads a table before it appends, so a path that has none must load too. */
  @Override
  public Table loadTable(Identifier identifier) {
    StoredTable table = place(identifier);
    TableState state = table.state();
    return state.definition().isPresent()
        ? new WinnowTable(table, state.snapshot())
        : new AbsentTable(table, state);
  }

  @Override
  public Identifier[] listTables(String[] namespace) {
    return new Identifier[0];
  }
}
