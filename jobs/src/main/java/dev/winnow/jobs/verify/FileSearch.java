package dev.winnow.jobs.verify;

import dev.winnow.core.model.DataFile;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.ParquetFiles;
import dev.winnow.core.storage.Remnant;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.spark.table.StoredTable;
import java.io.IOException;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnReader;
import org.apache.parquet.column.Dictionary;
import org.apache.parquet.column.impl.ColumnReadStoreImpl;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.DictionaryPageReadStore;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.internal.column.columnindex.ColumnIndex;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;

/**
 * Looks in dictionaries, statistics and page indexes for a requested value that no row of the same
 * column chunk has. It uses Parquet's own reader.
 */
final class FileSearch {
  private static final int TASKS_PER_CORE = 4;

  private final StoredTable table;
  private final Set<String> values;
  private final Set<String> requestColumns;

  /** One file, with its top-level columns; it has none if it could not be read. */
  record Searched(DataFile file, Set<String> columns, List<Finding> findings)
      implements Serializable {
    Searched(StoredFile file, Set<String> columns, List<Finding> findings) {
      this(new DataFile(file.path(), file.bytes(), 0), columns, findings);
    }

    String path() {
      return file.path();
    }
  }

  /** Strings are looked for in every column, and whole numbers in the request's own. */
  FileSearch(StoredTable table, Map<String, Set<String>> values, Set<String> requestColumns) {
    this.table = table;
    this.values = values.values().stream().flatMap(Set::stream).collect(Collectors.toSet());
    this.requestColumns = requestColumns;
  }

  List<Searched> search(List<StoredFile> files) {
    JavaSparkContext context = table.context();
    Task task = new Task(table.directory(), context.broadcast(values), requestColumns);
    return context
        .parallelize(
            files,
            Math.max(1, Math.min(files.size(), TASKS_PER_CORE * context.defaultParallelism())))
        .map(task::search)
        .collect();
  }

  private record Task(
      Directory directory, Broadcast<Set<String>> values, Set<String> requestColumns)
      implements Serializable {
    Searched search(StoredFile file) {
      // Spark's reader would pass over such a name without a word.
      boolean hidden = directory.resolve(file.path()).getName().matches("[._].*|.*\\._COPYING_");
      var options =
          HadoopReadOptions.builder(directory.configuration())
              .usePageChecksumVerification()
              .withUseHadoopVectoredIo(false)
              .build();
      try (ParquetFileReader reader =
          ParquetFileReader.open(
              ParquetFiles.input(directory, file.path(), file.bytes()), options)) {
        MessageType schema = reader.getFileMetaData().getSchema();
        List<Finding> findings = new ArrayList<>();
        for (int rowGroup = 0;
            rowGroup < reader.getRowGroups().size() && !values.value().isEmpty();
            rowGroup++) {
          for (ColumnChunkMetaData chunk : reader.getRowGroups().get(rowGroup).getColumns()) {
            ColumnDescriptor column = schema.getColumnDescription(chunk.getPath().toArray());
            Map<String, String> places =
                isSearched(column) ? suspects(reader, rowGroup, chunk, column) : Map.of();
            if (!places.isEmpty()) {
              removeThoseInRows(reader, rowGroup, column, places);
            }
            places.values().stream()
                .distinct()
                .forEach(
                    place ->
                        findings.add(
                            new Finding(
                                Finding.Kind.TRACE,
                                file.path(),
                                1,
                                "the " + place + " of " + chunk.getPath().toDotString())));
          }
        }
        return hidden
            ? unreadable(file)
            : new Searched(
                file,
                schema.getFields().stream().map(Type::getName).collect(Collectors.toSet()),
                findings);
      } catch (IOException | RuntimeException e) {
        return Remnant.of(file.path()).isPresent() || directory.exists(file.path())
            ? unreadable(file)
            : new Searched(file, Set.of(), List.of());
      }
    }

    private static Searched unreadable(StoredFile file) {
      return new Searched(file, Set.of(), List.of(Finding.unreadable(file.path())));
    }

    private boolean isSearched(ColumnDescriptor column) {
      return switch (column.getPrimitiveType().getPrimitiveTypeName()) {
        case BINARY -> true;
        case INT32, INT64 -> requestColumns.contains(column.getPath()[0]);
        default -> false;
      };
    }

    /** The requested values that the chunk holds outside its rows, each with where it is. */
    private Map<String, String> suspects(
        ParquetFileReader reader, int rowGroup, ColumnChunkMetaData chunk, ColumnDescriptor column)
        throws IOException {
      Map<String, String> places = new HashMap<>();
      BiConsumer<Object, String> see =
          (value, place) -> {
            String text = text(value);
            // Zero is what a scrubbed dictionary has in place of a number.
            if (values.value().contains(text)
                && !(value instanceof Number number && number.longValue() == 0)) {
              places.put(text, place);
            }
          };
      if (chunk.getStatistics().hasNonNullValue()) {
        see.accept(chunk.getStatistics().genericGetMin(), "statistics");
        see.accept(chunk.getStatistics().genericGetMax(), "statistics");
      }
      ColumnIndex index = reader.readColumnIndex(chunk);
      if (index != null) {
        Stream.concat(index.getMinValues().stream(), index.getMaxValues().stream())
            .filter(ByteBuffer::hasRemaining)
            .forEach(bound -> see.accept(decode(bound, column), "page index"));
      }
      DictionaryPageReadStore dictionaries = reader.getDictionaryReader(rowGroup);
      DictionaryPage page =
          chunk.hasDictionaryPage() ? dictionaries.readDictionaryPage(column) : null;
      if (page != null) {
        Dictionary dictionary = page.getEncoding().initDictionary(column, page);
        for (int id = 0; id <= dictionary.getMaxId(); id++) {
          see.accept(
              switch (column.getPrimitiveType().getPrimitiveTypeName()) {
                case INT32 -> dictionary.decodeToInt(id);
                case INT64 -> dictionary.decodeToLong(id);
                default -> dictionary.decodeToBinary(id);
              },
              "dictionary");
        }
      }
      return places;
    }

    private static Object decode(ByteBuffer bound, ColumnDescriptor column) {
      ByteBuffer bytes = bound.duplicate().order(ByteOrder.LITTLE_ENDIAN);
      return switch (column.getPrimitiveType().getPrimitiveTypeName()) {
        case INT32 -> bytes.getInt();
        case INT64 -> bytes.getLong();
        default -> Binary.fromConstantByteBuffer(bytes);
      };
    }

    private static String text(Object value) {
      return value instanceof Binary binary ? binary.toStringUsingUTF8() : value.toString();
    }

    private static void removeThoseInRows(
        ParquetFileReader reader, int rowGroup, ColumnDescriptor column, Map<String, String> places)
        throws IOException {
      MessageType schema = reader.getFileMetaData().getSchema();
      reader.setRequestedSchema(
          new MessageType(schema.getName(), schema.getType(column.getPath()[0])));
      try (PageReadStore pages = reader.readRowGroup(rowGroup)) {
        long entries = pages.getPageReader(column).getTotalValueCount();
        ColumnReader rows =
            new ColumnReadStoreImpl(
                    pages,
                    new GroupRecordConverter(schema).getRootConverter(),
                    schema,
                    reader.getFileMetaData().getCreatedBy())
                .getColumnReader(column);
        for (long entry = 0; entry < entries && !places.isEmpty(); entry++, rows.consume()) {
          if (rows.getCurrentDefinitionLevel() == column.getMaxDefinitionLevel()) {
            places.remove(
                text(
                    switch (column.getPrimitiveType().getPrimitiveTypeName()) {
                      case INT32 -> rows.getInteger();
                      case INT64 -> rows.getLong();
                      default -> rows.getBinary();
                    }));
          }
        }
      }
    }
  }
}
