package dev.winnow.lake.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.winnow.core.StorageException;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.ParquetFiles;
import dev.winnow.core.storage.StoredFile;
import java.io.IOException;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;

/** Reads a Parquet file's footer, or its rows of metadata as JSON with every value as text. */
public final class ParquetRecords {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  private ParquetRecords() {}

  public static void forEach(Directory root, StoredFile file, Consumer<JsonNode> action)
      throws IOException {
    try (ParquetFileReader reader = open(root, file.path(), file.bytes())) {
      MessageType schema = reader.getFileMetaData().getSchema();
      for (int group = 0; group < reader.getRowGroups().size(); group++) {
        try (PageReadStore pages = reader.readRowGroup(group)) {
          RecordReader<Group> records =
              new ColumnIOFactory()
                  .getColumnIO(schema)
                  .getRecordReader(pages, new GroupRecordConverter(schema));
          for (long row = 0; row < pages.getRowCount(); row++) {
            action.accept(node(records.read()));
          }
        }
      }
    }
  }

  /** Whether a file is there, and its footer makes no sense or a page fails its checksum. */
  public static boolean isDamaged(Directory root, StoredFile file) {
    return MetadataFiles.parse(
                root,
                file,
                () -> {
                  try (ParquetFileReader reader = open(root, file.path(), file.bytes())) {
                    for (int group = 0; group < reader.getRowGroups().size(); group++) {
                      reader.readRowGroup(group).close();
                    }
                    return true;
                  }
                })
            .isEmpty()
        && root.hasFile(file.path());
  }

  public static ParquetMetadata footer(Directory root, DataFile file) {
    try (ParquetFileReader reader = open(root, file.path(), file.bytes())) {
      return reader.getFooter();
    } catch (IOException e) {
      throw StorageException.ofReading("Cannot read " + root.resolve(file.path()), file.path(), e);
    }
  }

  private static ParquetFileReader open(Directory root, String path, long bytes)
      throws IOException {
    return ParquetFileReader.open(
        ParquetFiles.input(root, path, bytes),
        ParquetReadOptions.builder(new PlainParquetConfiguration())
            .usePageChecksumVerification()
            .build());
  }

  /** A map or a list becomes an object, by its keys or its positions. */
  private static JsonNode node(Group group) {
    ObjectNode node = NODES.objectNode();
    for (int field = 0; field < group.getType().getFieldCount(); field++) {
      Type type = group.getType().getType(field);
      for (int i = 0; i < group.getFieldRepetitionCount(field); i++) {
        JsonNode value =
            type.isPrimitive()
                ? NODES.textNode(group.getValueToString(field, i))
                : node(group.getGroup(field, i));
        if (!type.isRepetition(Type.Repetition.REPEATED)) {
          node.set(type.getName(), value);
        } else if (value.has("key")) {
          node.set(value.get("key").asText(), value.get("value"));
        } else {
          node.set(Integer.toString(i), value);
        }
      }
    }
    return node;
  }

  /** Every single value at or below a node. */
  public static Stream<String> texts(JsonNode node) {
    return node.isContainerNode()
        ? node.valueStream().flatMap(ParquetRecords::texts)
        : Stream.of(node)
            .filter(some -> some.isValueNode() && !some.isNull())
            .map(JsonNode::asText);
  }
}
