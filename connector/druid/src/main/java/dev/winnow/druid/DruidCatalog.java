package dev.winnow.druid;

import static java.util.Objects.requireNonNull;

import dev.winnow.druid.catalog.DruidCluster;
import dev.winnow.druid.cluster.DruidClient;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.catalog.WarehouseCatalog;
import java.time.Clock;
import java.util.OptionalInt;
import java.util.Set;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableWritePrivilege;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** The catalog of a live Druid: {@code spark.sql.catalog.NAME}, with {@code NAME.url}. */
public final class DruidCatalog extends WarehouseCatalog {

  private @Nullable Settings settings;
  private @Nullable DruidClient client;

  @Override
  public void initialize(String name, CaseInsensitiveStringMap options) {
    super.initialize(name, options);
    settings = new Settings(name, options);
    client = settings.cluster(SparkSession.active().sessionState().newHadoopConf());
  }

  /** For jobs, which open every segment once to count its rows. */
  @Override
  public Warehouse warehouse() {
    return warehouse(OptionalInt.empty());
  }

  /** For queries and appends, which need only the columns. */
  private Warehouse sampled() {
    return warehouse(OptionalInt.of(requireNonNull(settings).schemaSegments()));
  }

  private Warehouse warehouse(OptionalInt sample) {
    SparkSession spark = SparkSession.active();
    JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
    String storage = requireNonNull(settings).storage();
    DruidCluster cluster =
        new DruidCluster(
            context, requireNonNull(client), directory(spark, "."), storage, Clock.systemUTC());
    return new DruidWarehouse(spark, this, cluster, sample);
  }

  @Override
  public Table loadTable(Identifier identifier) throws NoSuchTableException {
    return load(sampled(), identifier);
  }

  @Override
  public Table loadTable(Identifier identifier, Set<TableWritePrivilege> privileges)
      throws NoSuchTableException {
    boolean onlyAppends = Set.of(TableWritePrivilege.INSERT).containsAll(privileges);
    return load(onlyAppends ? sampled() : warehouse(), identifier);
  }

  @Override
  public boolean tableExists(Identifier identifier) {
    return sampled().canName(identifier)
        && requireNonNull(client).datasources().contains(identifier.name());
  }

  @Override
  public Identifier[] listTables(String[] namespace) throws NoSuchNamespaceException {
    if (!DruidWarehouse.isNamespace(namespace)) {
      throw new NoSuchNamespaceException(namespace);
    }
    return requireNonNull(client).datasources().stream()
        .map(datasource -> Identifier.of(namespace, datasource))
        .toArray(Identifier[]::new);
  }
}
