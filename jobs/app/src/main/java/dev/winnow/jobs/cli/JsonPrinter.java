package dev.winnow.jobs.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.winnow.spark.schema.Catalyst;
import java.io.PrintWriter;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.CollectionConverters;

/** One JSON object for each row. Times are ISO 8601 and bytes are Base64. */
record JsonPrinter(PrintWriter out) implements Printer {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  @Override
  public void print(StructType schema, Iterator<Row> rows) {
    rows.forEachRemaining(row -> out.println(node(row, schema)));
  }

  static JsonNode node(@Nullable Object value, DataType type) {
    if (value == null) {
      return NODES.nullNode();
    }
    if (type instanceof StructType struct) {
      ObjectNode object = NODES.objectNode();
      for (int i = 0; i < struct.size(); i++) {
        String name = struct.apply(i).name();
        object.set(
            object.has(name) ? name + "_" + (i + 1) : name,
            node(((Row) value).get(i), struct.apply(i).dataType()));
      }
      return object;
    }
    if (type instanceof ArrayType array) {
      ArrayNode elements = NODES.arrayNode();
      List<?> list =
          value instanceof scala.collection.Seq<?> seq ? Catalyst.list(seq) : (List<?>) value;
      list.forEach(element -> elements.add(node(element, array.elementType())));
      return elements;
    }
    if (type instanceof MapType map) {
      ObjectNode object = NODES.objectNode();
      CollectionConverters.asJava((scala.collection.Map<?, ?>) value)
          .forEach(
              (key, entry) ->
                  object.set(text(node(key, map.keyType())), node(entry, map.valueType())));
      return object;
    }
    if (value instanceof byte[] bytes) {
      return NODES.binaryNode(bytes);
    }
    if (value instanceof Number || value instanceof Boolean) {
      return NODES.pojoNode(value);
    }
    return NODES.textNode(value.toString());
  }

  static String text(JsonNode node) {
    return node.isContainerNode() ? node.toString() : node.asText();
  }
}
