package dev.winnow.core.splice;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.IntBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.roaringbitmap.RoaringBitmap;

/** Evaluates IN on a top-level column, comparing each dictionary entry only once. */
public final class ColumnLookup {
  private ColumnLookup() {}

  /**
   * The matching rows.
   *
   * @param values for each of them in turn, the index of its value among those sought
   */
  public record Found(RoaringBitmap rows, IntBuffer values) {}

  /**
   * Empty if the file lacks the column, if a value is not a string, long or int of the column's
   * type, or as soon as more than {@code limit} rows match.
   */
  public static Optional<Found> find(SourceFile file, String name, List<Object> values, long limit)
      throws IOException {
    MessageType schema = file.schema();
    if (!schema.containsField(name) || !schema.getType(name).isPrimitive()) {
      return Optional.empty();
    }
    ColumnDescriptor column = schema.getColumnDescription(new String[] {name});
    PrimitiveTypeName type = column.getPrimitiveType().getPrimitiveTypeName();
    ValueBuffer given = new ValueBuffer(column.getPrimitiveType());
    for (Object value : values) {
      if (value instanceof String text && type == PrimitiveTypeName.BINARY) {
        given.add(UTF_8.encode(text));
      } else if ((value instanceof Long && type == PrimitiveTypeName.INT64)
          || (value instanceof Integer && type == PrimitiveTypeName.INT32)) {
        given.add(((Number) value).longValue());
      } else {
        return Optional.empty();
      }
    }
    ValueBuffer wanted = new ValueBuffer(column.getPrimitiveType());
    int[] interned = given.values().internInto(wanted);
    int[] indexes = new int[wanted.size()];
    for (int index = 0; index < interned.length; index++) {
      indexes[interned[index]] = index;
    }
    IntStream.Builder found = IntStream.builder();
    RoaringBitmap rows = new RoaringBitmap();
    Window window = file.newWindow();
    try (PageCodecs codecs = new PageCodecs()) {
      for (BlockMetaData rowGroup : file.rowGroups()) {
        ColumnChunkMetaData stored = SourceFile.chunk(rowGroup, name);
        ChunkFormat format = ChunkFormat.ofSegment(column, codecs.of(stored.getCodec()));
        StoredChunk chunk =
            new StoredChunk(
                format,
                ChunkExtent.of(stored),
                (int) rowGroup.getRowCount(),
                window,
                PageIndex.NONE,
                format.codec()::dictionaryScratch);
        boolean[] ids =
            chunk.dictionaryPage().isEmpty() ? new boolean[0] : chunk.dictionary().among(wanted);
        boolean hasAny = ArrayUtils.contains(ids, true);
        for (StoredChunk.Cursor pages = chunk.pages(); pages.next(); ) {
          if (!pages.stored().usesDictionary() || hasAny) {
            Page page = pages.decoded();
            int firstRow = (int) rowGroup.getRowIndexOffset() + pages.firstRow();
            boolean[] matching = page.usesDictionary() ? ids : page.values().among(wanted);
            page.forEachAt(
                matching,
                (entry, position) -> {
                  rows.add(firstRow + entry);
                  found.add(indexes[page.values().positionIn(wanted, position)]);
                });
            if (rows.getLongCardinality() > limit) {
              return Optional.empty();
            }
          }
        }
      }
    }
    return Optional.of(new Found(rows, IntBuffer.wrap(found.build().toArray())));
  }
}
