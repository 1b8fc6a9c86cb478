package dev.winnow.spark;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.TableKind;
import dev.winnow.core.storage.Directory;
import dev.winnow.spark.read.Position;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.Definitions;
import dev.winnow.spark.table.Feature;
import dev.winnow.spark.table.Hiding;
import dev.winnow.spark.table.Rewrite;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.version.SparkInternals;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.apache.spark.sql.connector.catalog.Column;
import org.apache.spark.sql.connector.catalog.MetadataColumn;
import org.apache.spark.sql.connector.catalog.SupportsDeleteV2;
import org.apache.spark.sql.connector.catalog.SupportsMetadataColumns;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.SupportsRowLevelOperations;
import org.apache.spark.sql.connector.catalog.SupportsWrite;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.RowLevelOperationBuilder;
import org.apache.spark.sql.connector.write.RowLevelOperationInfo;
import org.apache.spark.sql.connector.write.WriteBuilder;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** A table at one snapshot, as Spark reads and writes it. */
final class WinnowTable
    implements SupportsRead,
        SupportsWrite,
        SupportsMetadataColumns,
        SupportsDeleteV2,
        SupportsRowLevelOperations {
  private final StoredTable table;
  private final Snapshot snapshot;
  private final Columns columns;

  WinnowTable(StoredTable table, Snapshot snapshot) {
    this.table = table;
    this.snapshot = snapshot;
    this.columns = Columns.of(snapshot.definition());
  }

  @Override
  public String name() {
    return table.name();
  }

  /** With a version, Spark reloads the table each time that it runs a query or a view on it. */
  @Override
  public String version() {
    return Long.toString(snapshot.state().commit());
  }

  @Override
  public Column[] columns() {
    return SparkInternals.columns(
        // A permanent strip may have put nulls where an old commit had none.
        snapshot.commit() == snapshot.state().commit()
            ? columns.schema()
            : columns.schema().asNullable());
  }

  @Override
  public MetadataColumn[] metadataColumns() {
    return Position.both();
  }

  @Override
  public Transform[] partitioning() {
    return Definitions.partitioning(snapshot.definition());
  }

  @Override
  public Map<String, String> properties() {
    Map<String, String> properties = new TreeMap<>(snapshot.definition().properties());
    properties.put(TableCatalog.PROP_PROVIDER, WinnowSource.NAME);
    properties.put(TableCatalog.PROP_LOCATION, table.directory().toString());
    properties.put(TableCatalog.PROP_IS_MANAGED_LOCATION, "true");
    return properties;
  }

  @Override
  public Set<TableCapability> capabilities() {
    Set<TableCapability> capabilities =
        EnumSet.of(
            TableCapability.BATCH_READ,
            TableCapability.BATCH_WRITE,
            TableCapability.TRUNCATE,
            TableCapability.OVERWRITE_BY_FILTER,
            TableCapability.OVERWRITE_DYNAMIC,
            TableCapability.AUTOMATIC_SCHEMA_EVOLUTION);
    if (!isByPath() && table.abilities().has(Feature.HISTORY)) {
      // A stream into a path has no catalog to shuffle by chunk through, so it goes to a PathSink.
      capabilities.add(TableCapability.STREAMING_WRITE);
    }
    return capabilities;
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    ReadOptions.check(options);
    requireOwnPath(options);
    table.mayBeCached();
    return table.format().scan(columns, segments());
  }

  private List<Segment> segments() {
    return snapshot.segments().stream().sorted(Segment.BY_TIME).toList();
  }

  @Override
  public boolean canDeleteWhere(
      org.apache.spark.sql.connector.expressions.filter.Predicate[] predicates) {
    return Conditions.canConvert(predicates);
  }

  /** Unlike a row-level operation, this needs no scan of whole segments, and redoes a lost race. */
  @Override
  public void deleteWhere(
      org.apache.spark.sql.connector.expressions.filter.Predicate[] predicates) {
    Function<Snapshot, Hiding> plan =
        latest -> Hiding.where(table, latest.definition(), Conditions.allOf(predicates));
    Rewrite.run(
        table, table.by("delete", null), plan.apply(snapshot).times().range().hull(), plan::apply);
  }

  @Override
  public RowLevelOperationBuilder newRowLevelOperationBuilder(RowLevelOperationInfo info) {
    return () -> new RowOperation(table, snapshot, segments(), info.command());
  }

  @Override
  public WriteBuilder newWriteBuilder(LogicalWriteInfo info) {
    WriteOptions options = new WriteOptions(info.options());
    options.requireMetBy(snapshot.definition());
    requireOwnPath(info.options());
    WriteOptions effective = isByPath() ? options.withSessionOverwriteMode(table.spark()) : options;
    return snapshot.settings().kind() == TableKind.KEYED
        ? new TableWriteBuilder.Keyed(table, snapshot, info, effective)
        : new TableWriteBuilder(table, snapshot, info, effective);
  }

  private void requireOwnPath(CaseInsensitiveStringMap options) {
    if (options.containsKey("path") && !isAt(table.directory().at(options.get("path")))) {
      throw new InvalidInputException(
          "Cannot use the option path",
          name() + " is at " + table.directory(),
          "Leave it out, or use format(\"winnow\")");
    }
  }

  Snapshot snapshot() {
    return snapshot;
  }

  boolean isAt(Directory directory) {
    return table.directory().root().equals(directory.root());
  }

  private boolean isByPath() {
    return table.plugin() instanceof PathCatalog;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof WinnowTable that
        && isAt(that.table.directory())
        && snapshot.commit() == that.snapshot.commit()
        && last().equals(that.last());
  }

  @Override
  public int hashCode() {
    return last().hashCode();
  }

  /** The same commit reads differently from a later state once rows have been purged. */
  private Action.Commit last() {
    return snapshot.state().commitAt(snapshot.state().commit());
  }

  @Override
  public String toString() {
    return name();
  }
}
