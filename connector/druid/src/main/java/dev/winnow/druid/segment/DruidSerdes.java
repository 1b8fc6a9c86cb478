package dev.winnow.druid.segment;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.InjectableValues;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.winnow.core.InvalidInputException;
import java.io.UncheckedIOException;
import org.apache.druid.jackson.DefaultObjectMapper;
import org.apache.druid.segment.nested.NestedDataComplexTypeSerde;
import org.apache.druid.segment.serde.ComplexMetricSerde;
import org.apache.druid.segment.serde.ComplexMetrics;
import org.apache.druid.timeline.DataSegment;

/** Sets up Druid's JSON mapper and complex-type serdes, without Guice. */
public final class DruidSerdes {
  public static final ObjectMapper JSON = new DefaultObjectMapper();

  static {
    JSON.setInjectableValues(
        new InjectableValues.Std()
            .addValue(ObjectMapper.class, JSON)
            .addValue(DataSegment.PruneSpecsHolder.class, DataSegment.PruneSpecsHolder.DEFAULT));
    ComplexMetrics.registerSerde(
        NestedDataComplexTypeSerde.TYPE_NAME, NestedDataComplexTypeSerde.INSTANCE);
    OpaqueSketch.TYPES.forEach(type -> ComplexMetrics.registerSerde(type, new OpaqueSketch(type)));
  }

  private DruidSerdes() {}

  /** The serde of a complex column. Throws if its type is unknown. */
  static ComplexMetricSerde codecOf(ColumnFormat column) {
    String type = requireNonNull(column.columnType().getComplexTypeName());
    ComplexMetricSerde codec = ComplexMetrics.getSerdeForType(type);
    if (codec == null) {
      throw new InvalidInputException(
          "Cannot read the column '" + column.name() + "'",
          "its type " + type + " comes from an extension with a layout of its own",
          "Leave the column out of queries, and remove its rows with Druid's own tasks");
    }
    return codec;
  }

  /** Parses what is known to be JSON. */
  static JsonNode tree(String json) {
    try {
      return JSON.readTree(json);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
