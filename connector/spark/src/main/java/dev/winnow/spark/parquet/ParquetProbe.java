package dev.winnow.spark.parquet;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.core.model.DataFile;
import dev.winnow.core.rewrite.FileOutline;
import dev.winnow.core.secret.LetterCase;
import dev.winnow.core.splice.SourceFile;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.ParquetFiles;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.spark.table.Inspector;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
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

/** Looks in a file's dictionaries, statistics and page indexes, with Parquet's own reader. */
public record ParquetProbe(Directory directory) implements Inspector.Probe {
  /** Parquet cuts a bound to 64 bytes, or to a few less so as not to split a character. */
  private static final int LEAST_CUT_BYTES = 60;

  private static final String DICTIONARY = "dictionary";

  ParquetFileReader open(StoredFile file) throws IOException {
    var options =
        HadoopReadOptions.builder(directory.configuration())
            .usePageChecksumVerification()
            .withUseHadoopVectoredIo(false)
            .build();
    return ParquetFileReader.open(
        ParquetFiles.input(directory, file.path(), file.bytes()), options);
  }

  @Override
  public boolean exists(String path) {
    return directory.exists(path);
  }

  @Override
  public Optional<FileOutline> outline(StoredFile file) {
    try (ParquetFileReader reader = open(file)) {
      return Optional.of(
          new FileOutline(
              new DataFile(file.path(), file.bytes(), reader.getRecordCount()),
              reader.getFileMetaData().getSchema().getFields().stream()
                  .map(Type::getName)
                  .collect(Collectors.toSet())));
    } catch (IOException | RuntimeException notParquet) {
      return Optional.empty();
    }
  }

  @Override
  public List<String> traces(StoredFile file, Set<String> values, Set<String> numericColumns)
      throws IOException {
    return places(
        file,
        column -> !values.isEmpty() && isSearched(column, numericColumns),
        text -> values.contains(text) || values.contains(LetterCase.fold(text)));
  }

  /**
   * False only if the footer shows that no string of a top-level column has a prefix. It is left to
   * the search to report a file that cannot be read.
   */
  boolean mayHavePrefix(DataFile file, String column, String prefix) {
    try (SourceFile source =
        SourceFile.open(ParquetFiles.input(directory, file.path(), file.bytes()))) {
      return source.mayHavePrefix(column, prefix);
    } catch (IOException | RuntimeException unreadable) {
      return true;
    }
  }

  /** Whether the dictionary of any of some top-level columns has a string that no row there has. */
  public boolean hasUnusedEntries(StoredFile file, Collection<String> columns) throws IOException {
    return places(
            file,
            column -> columns.contains(column.getPath()[0]) && isSearched(column, Set.of()),
            text -> true)
        .stream()
        .anyMatch(place -> place.startsWith("the " + DICTIONARY));
  }

  private List<String> places(
      StoredFile file, Predicate<ColumnDescriptor> isSearched, Predicate<String> isSought)
      throws IOException {
    try (ParquetFileReader reader = open(file)) {
      MessageType schema = reader.getFileMetaData().getSchema();
      List<String> traces = new ArrayList<>();
      for (int rowGroup = 0; rowGroup < reader.getRowGroups().size(); rowGroup++) {
        for (ColumnChunkMetaData chunk : reader.getRowGroups().get(rowGroup).getColumns()) {
          ColumnDescriptor column = schema.getColumnDescription(chunk.getPath().toArray());
          Map<String, String> places =
              isSearched.test(column)
                  ? suspects(isSought, reader, rowGroup, chunk, column)
                  : Map.of();
          if (!places.isEmpty() && chunk.getValueCount() > 0) {
            removeThoseInRows(reader, rowGroup, column, places);
          }
          places.values().stream()
              .distinct()
              .forEach(
                  place -> traces.add("the " + place + " of " + chunk.getPath().toDotString()));
        }
      }
      return traces;
    }
  }

  private static boolean isSearched(ColumnDescriptor column, Set<String> numericColumns) {
    return switch (column.getPrimitiveType().getPrimitiveTypeName()) {
      case BINARY -> true;
      case INT32, INT64 -> numericColumns.contains(column.getPath()[0]);
      default -> false;
    };
  }

  /** The requested values that the chunk holds outside its rows, each with where it is. */
  private static Map<String, String> suspects(
      Predicate<String> isSought,
      ParquetFileReader reader,
      int rowGroup,
      ColumnChunkMetaData chunk,
      ColumnDescriptor column)
      throws IOException {
    Map<String, String> places = new HashMap<>();
    BiConsumer<Object, String> see =
        (value, place) -> {
          String text = text(value);
          // Zero is what a scrubbed dictionary has in place of a number.
          if (isSought.test(text) && !(value instanceof Number number && number.longValue() == 0)) {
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
            DICTIONARY);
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
          removeExplained(
              places,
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

  /**
   * A row explains its own value, and a bound that was cut from it. An upper bound has its last
   * character raised.
   */
  private static void removeExplained(Map<String, String> places, String row) {
    places.remove(row);
    if (row.length() > LEAST_CUT_BYTES / 4) {
      places
          .entrySet()
          .removeIf(
              place -> {
                String bound = place.getKey();
                return !place.getValue().equals(DICTIONARY)
                    && row.length() > bound.length()
                    && row.regionMatches(0, bound, 0, bound.length() - 1)
                    && bound.getBytes(UTF_8).length >= LEAST_CUT_BYTES;
              });
    }
  }
}
