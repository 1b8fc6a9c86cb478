package dev.winnow.druid.segment;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.winnow.core.InvalidInputException;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;
import org.apache.druid.java.util.common.granularity.Granularity;

/**
 * A segment's {@code metadata.drd}. It stays JSON, so that the aggregators of extensions come
 * through a rewrite as they were.
 */
public record SegmentMetadata(String json) implements Serializable {
  static final SegmentMetadata UNKNOWN = new SegmentMetadata("{}");

  /** The metadata of a segment without rollup. */
  public static final SegmentMetadata RAW =
      new SegmentMetadata(
          "{\"aggregators\":[],\"queryGranularity\":{\"type\":\"none\"},\"rollup\":false}");

  /** A key in Druid's {@code container}: column, then strip method, then whether in every row. */
  private static final String STRIPPED = "winnow.stripped";

  /** Another key there: for each hashed column, the fingerprint of the secret. */
  private static final String SECRETS = "winnow.secrets";

  /** Records that a column was stripped, and by which method. */
  public record Stripped(String column, String method, boolean inEveryRow) {}

  private ObjectNode tree() {
    return (ObjectNode) DruidSerdes.tree(json);
  }

  public List<Stripped> stripped() {
    List<Stripped> marks = new ArrayList<>();
    for (var column : tree().path("container").path(STRIPPED).properties()) {
      for (var method : column.getValue().properties()) {
        marks.add(new Stripped(column.getKey(), method.getKey(), method.getValue().asBoolean()));
      }
    }
    return marks;
  }

  SegmentMetadata with(Stripped mark) {
    ObjectNode tree = tree();
    ObjectNode marks = tree.withObjectProperty("container").withObjectProperty(STRIPPED);
    ObjectNode methods = marks.withObjectProperty(mark.column);
    // A value that is hashed no longer shows the method before.
    methods.properties().forEach(earlier -> earlier.setValue(BooleanNode.FALSE));
    methods.put(mark.method, mark.inEveryRow);
    return new SegmentMetadata(tree.toString());
  }

  public Stream<String> hashSecrets() {
    return tree().path("container").path(SECRETS).valueStream().map(JsonNode::asText);
  }

  SegmentMetadata hashedWith(String column, String fingerprint) {
    ObjectNode tree = tree();
    tree.withObjectProperty("container").withObjectProperty(SECRETS).put(column, fingerprint);
    return new SegmentMetadata(tree.toString());
  }

  /** The columns that the rows are sorted by. */
  List<String> ordering() {
    JsonNode ordering = tree().path("ordering");
    return ordering.isArray()
        ? ordering.valueStream().map(order -> order.path("columnName").asText()).toList()
        : List.of(ColumnFormat.TIME.name());
  }

  SegmentMetadata sortedBy(List<String> columns) {
    ObjectNode tree = tree();
    ArrayNode ordering = tree.putArray("ordering");
    columns.forEach(
        column -> ordering.addObject().put("columnName", column).put("order", "ascending"));
    return new SegmentMetadata(tree.toString());
  }

  List<String> projections() {
    Stream<JsonNode> projections = tree().path("projections").valueStream();
    return projections.map(one -> one.path("schema").path("name").asText()).toList();
  }

  /** Keeps the aggregators and strip records of these columns only. */
  SegmentMetadata ofColumns(Set<String> columns) {
    ObjectNode tree = tree();
    if (tree.get("aggregators") instanceof ArrayNode aggregators) {
      aggregators.removeIf(aggregator -> !columns.contains(nameOf(aggregator)));
    }
    for (String kind : List.of(STRIPPED, SECRETS)) {
      if (tree.path("container").path(kind) instanceof ObjectNode marks) {
        marks.retain(columns);
      }
    }
    return new SegmentMetadata(tree.toString());
  }

  private static String nameOf(JsonNode aggregator) {
    return aggregator.hasNonNull("name") || !aggregator.has("aggregator")
        ? aggregator.path("name").asText()
        : nameOf(aggregator.path("aggregator"));
  }

  /** The rollup, the granularity and the aggregators, for new rows of the same datasource. */
  public SegmentMetadata forNewRows() {
    return new SegmentMetadata(
            tree().retain("aggregators", "queryGranularity", "rollup").toString())
        .sortedBy(List.of(ColumnFormat.TIME.name()));
  }

  /** Truncates a time to the query granularity, as Druid's ingestion would. */
  public LongUnaryOperator queryGranularity() {
    JsonNode granularity = tree().path("queryGranularity");
    return granularity.isMissingNode() || granularity.isNull()
        ? millis -> millis
        : DruidSerdes.JSON.convertValue(granularity, Granularity.class)::bucketStart;
  }

  /** The metadata for two segments that are merged in time order. */
  SegmentMetadata merge(SegmentMetadata other) {
    ObjectNode mine = tree();
    ObjectNode theirs = other.tree();
    for (String setting : List.of("rollup", "queryGranularity")) {
      requireSame(setting, mine.path(setting), theirs.path(setting));
    }
    Map<String, JsonNode> aggregators = new LinkedHashMap<>();
    for (ObjectNode side : List.of(mine, theirs)) {
      for (JsonNode aggregator : side.path("aggregators")) {
        String name = nameOf(aggregator);
        JsonNode first = aggregators.computeIfAbsent(name, key -> aggregator);
        requireSame("aggregator for '" + name + "'", first.path("type"), aggregator.path("type"));
      }
    }
    mine.putArray("aggregators").addAll(aggregators.values());
    ObjectNode marks = mine.withObjectProperty("container").putObject(STRIPPED);
    if (theirs.path("container").path(SECRETS) instanceof ObjectNode secrets) {
      mine.withObjectProperty("container").withObjectProperty(SECRETS).setAll(secrets);
    }
    List<Stripped> left = stripped();
    List<Stripped> right = other.stripped();
    for (Stripped mark : Stream.concat(left.stream(), right.stream()).toList()) {
      boolean inEveryRow = mark.inEveryRow && left.contains(mark) && right.contains(mark);
      marks.withObjectProperty(mark.column).put(mark.method, inEveryRow);
    }
    return new SegmentMetadata(mine.toString()).sortedBy(List.of(ColumnFormat.TIME.name()));
  }

  private static void requireSame(String what, JsonNode mine, JsonNode theirs) {
    if (!mine.equals(theirs)) {
      throw new InvalidInputException(
          "Cannot merge segments",
          "they differ in their " + what,
          "Leave them apart, or compact them with Druid's own task");
    }
  }
}
