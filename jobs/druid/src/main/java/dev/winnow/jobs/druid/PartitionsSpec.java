package dev.winnow.jobs.druid;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.Names;
import dev.winnow.core.json.JsonSpec;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.time.Granularity;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.MetadataChanges;
import dev.winnow.spark.write.WriteDistribution;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/**
 * A {@code partitionsSpec}: how a chunk's rows are divided into segments. Without a row limit,
 * segments are cut by size.
 *
 * @param shards for hashed partitioning, the number of segments; 0 to work it out from the rows
 */
record PartitionsSpec(boolean isHashed, List<JsonSpec> dimensions, OptionalLong rows, long shards) {
  private static final long DEFAULT_ROWS = 5_000_000;

  static PartitionsSpec parse(JsonSpec tuning) {
    JsonSpec spec = tuning.get("partitionsSpec");
    if (!spec.isPresent()) {
      return new PartitionsSpec(
          false, List.of(), first(tuning, "maxRowsPerSegment", "targetPartitionSize"), 0);
    }
    List<String> types = List.of("dynamic", "hashed", "single_dim", "dimension", "range");
    String type =
        spec.get("type").isPresent() ? spec.get("type").oneOf("partitioning", types) : "hashed";
    OptionalLong rows =
        first(
            spec,
            "targetRowsPerSegment",
            "targetPartitionSize",
            "maxRowsPerSegment",
            "maxPartitionSize");
    OptionalLong shards = first(spec, "numShards");
    if (rows.isPresent() && shards.isPresent()) {
      throw spec.refuse("it has both numShards and a number of rows", "Give one of them");
    }
    return switch (type) {
      case "dynamic" -> new PartitionsSpec(false, List.of(), rows, 0);
      case "hashed" ->
          new PartitionsSpec(true, spec.get("partitionDimensions").list(), rows, shards.orElse(0));
      case "range" ->
          new PartitionsSpec(false, spec.get("partitionDimensions").required().list(), rows, 0);
      default ->
          new PartitionsSpec(false, List.of(spec.get("partitionDimension").required()), rows, 0);
    };
  }

  /** Druid writes -1 for a number that is not set. */
  private static OptionalLong first(JsonSpec spec, String... names) {
    return Stream.of(names)
        .map(spec::get)
        .filter(field -> field.isPresent() && !field.text().equals("-1"))
        .mapToLong(field -> field.number(1))
        .findFirst();
  }

  boolean isDynamic() {
    return !isHashed && dimensions.isEmpty();
  }

  /** The equivalent table properties. Hashing has none. */
  Map<String, String> properties() {
    Map<String, String> properties = new HashMap<>();
    if (!isHashed) {
      rows.ifPresent(most -> properties.put(TableProperties.MAX_ROWS, Long.toString(most)));
      if (!dimensions.isEmpty()) {
        properties.put(
            TableProperties.CLUSTER_BY,
            dimensions.stream().map(JsonSpec::text).collect(Collectors.joining(",")));
      }
    }
    return properties;
  }

  /** Gives hashed rows their shard, so that rows with the same dimensions share a segment. */
  Dataset<Row> arrange(Dataset<Row> frame, Granularity granularity) {
    List<Column> keys = dimensions.stream().map(name -> name.as(text -> key(frame, text))).toList();
    if (!isHashed) {
      return frame;
    }
    Column hash =
        functions.hash(keys.isEmpty() ? new Column[] {col("*")} : keys.toArray(Column[]::new));
    Column chunk = Rollup.floor(col(MetadataChanges.DEFAULT_TIME_COLUMN), granularity);
    Column chunkRows = functions.count(lit(1)).over(Window.partitionBy(chunk));
    Column count =
        shards > 0 ? lit(shards) : functions.ceil(chunkRows.divide(rows.orElse(DEFAULT_ROWS)));
    return frame.withColumn(
        WriteDistribution.SHARD, functions.pmod(hash, count).cast(DataTypes.IntegerType));
  }

  private static Column key(Dataset<Row> frame, String name) {
    return Columns.find(frame.schema(), name)
        .map(field -> Catalyst.column(field.name()))
        .orElseThrow(() -> Names.unknown("column", name, "the output", List.of(frame.columns())));
  }
}
