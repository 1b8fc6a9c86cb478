package dev.winnow.spark;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.model.TableKind;
import dev.winnow.core.model.TableProperties;
import dev.winnow.spark.catalog.PathCatalog;
import dev.winnow.spark.source.PathSink;
import dev.winnow.spark.source.WinnowTable;
import dev.winnow.spark.source.WriteOptions;
import dev.winnow.spark.version.SparkVersion;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.CatalogV2Util;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.SupportsCatalogOptions;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.execution.streaming.Sink;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.DataSourceRegister;
import org.apache.spark.sql.sources.RelationProvider;
import org.apache.spark.sql.sources.StreamSinkProvider;
import org.apache.spark.sql.streaming.OutputMode;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** {@code format("winnow")}: a table by its path. */
public final class WinnowSource
    implements SupportsCatalogOptions, DataSourceRegister, RelationProvider, StreamSinkProvider {

  @Override
  public String shortName() {
    return WinnowTable.FORMAT;
  }

  /** A write can shuffle by chunk only through a catalog, so the session is given one. */
  @Override
  public String extractCatalog(CaseInsensitiveStringMap options) {
    SparkVersion.requireSupported();
    SparkSession.active()
        .conf()
        .set("spark.sql.catalog." + WinnowTable.PATH_CATALOG, PathCatalog.class.getName());
    return WinnowTable.PATH_CATALOG;
  }

  @Override
  public Identifier extractIdentifier(CaseInsensitiveStringMap options) {
    SparkVersion.requireSupported();
    String path = options.get("path");
    if (path == null || path.isBlank()) {
      throw new InvalidInputException(
          "Cannot use format(\"winnow\")",
          "it needs exactly one path",
          "Give one to load or save, or name the table in a Winnow catalog");
    }
    return Identifier.of(
        new String[0], PathCatalog.directory(SparkSession.active(), path).toString());
  }

  @Override
  public Optional<String> extractTimeTravelVersion(CaseInsensitiveStringMap options) {
    return Optional.ofNullable(options.get("versionAsOf"));
  }

  @Override
  public Optional<String> extractTimeTravelTimestamp(CaseInsensitiveStringMap options) {
    return Optional.ofNullable(options.get("timestampAsOf"));
  }

  @Override
  public StructType inferSchema(CaseInsensitiveStringMap options) {
    return CatalogV2Util.v2ColumnsToStructType(load(options).columns());
  }

  @Override
  public Table getTable(
      StructType schema, Transform[] partitioning, Map<String, String> properties) {
    return load(new CaseInsensitiveStringMap(properties));
  }

  private Table load(CaseInsensitiveStringMap options) {
    return new PathCatalog().loadTable(extractIdentifier(options));
  }

  /** Spark comes here only when the path's table cannot be read, because there is none. */
  @Override
  public BaseRelation createRelation(
      SQLContext context, scala.collection.immutable.Map<String, String> options) {
    throw new InvalidInputException(
        "Cannot read " + options.getOrElse("path", () -> "the path"),
        "there is no Winnow table there, or it has been dropped",
        "Check the path");
  }

  @Override
  public Sink createSink(
      SQLContext context,
      scala.collection.immutable.Map<String, String> parameters,
      Seq<String> partitionedBy,
      OutputMode mode) {
    Map<String, String> options = new HashMap<>(CollectionConverters.asJava(parameters));
    CaseInsensitiveStringMap anyCase = new CaseInsensitiveStringMap(options);
    WriteOptions.checkForStream(anyCase);
    Table table = load(anyCase);
    String kind =
        table instanceof WinnowTable
            ? table.properties().get(TableProperties.KIND)
            : anyCase.get(TableProperties.KIND);
    if (mode.equals(OutputMode.Update()) && !TableKind.KEYED.word().equalsIgnoreCase(kind)) {
      throw new InvalidInputException(
          "Cannot stream in update mode",
          "the table is not keyed, so each update would be another row",
          "Use append mode, or a keyed table");
    }
    if (!partitionedBy.isEmpty()) {
      throw new InvalidInputException(
          "Cannot use partitionBy",
          "a table is partitioned by its time column alone",
          "Use the options time-column and segment.granularity");
    }
    options.putIfAbsent(WriteOptions.OVERWRITE_MODE, "static");
    return new PathSink(options, mode.equals(OutputMode.Complete()));
  }
}
