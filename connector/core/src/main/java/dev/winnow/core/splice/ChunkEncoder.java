package dev.winnow.core.splice;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.io.api.Binary;

/** Re-encodes a column chunk whose values are replaced, or writes a missing one as nulls. */
final class ChunkEncoder {
  private final ColumnDescriptor column;
  private final ColumnEncoder values;

  ChunkEncoder(ColumnDescriptor column, boolean bloomFilter, PageCodec codec) {
    this.column = column;
    this.values = new ColumnEncoder(column, bloomFilter, codec);
  }

  /** Copies a chunk of strings, dropping the removed rows and replacing the values of others. */
  void replace(StoredChunk chunk, BitSet removed, BitSet replaced, FileEdit.Replacer replacer) {
    Map<Integer, Optional<Binary>> byDictionaryId = new HashMap<>();
    Function<Binary, Optional<Binary>> replacement =
        old ->
            Optional.ofNullable(replacer.replace(old.toStringUsingUTF8()))
                .map(text -> Binary.fromConstantByteArray(text.getBytes(UTF_8)));
    copy(
        chunk,
        removed,
        replaced,
        (page, position, row, number) ->
            page.usesDictionary()
                ? byDictionaryId.computeIfAbsent(
                    position, id -> replacement.apply(page.values().binary(id)))
                : replacement.apply(page.values().binary(position)));
  }

  /** The same for single values of any type, in a chunk that starts at some row of its file. */
  void overwrite(
      StoredChunk chunk, BitSet removed, BitSet changed, FileEdit.Overwrite change, int firstRow) {
    copy(
        chunk,
        removed,
        changed,
        (page, position, row, number) -> {
          FileEdit.Slot slot = new FileEdit.Slot(firstRow + row, number);
          return change.values().containsKey(slot)
              ? change.values().get(slot).map(Binary::fromConstantByteArray)
              : Optional.of(page.values().binary(position));
        });
  }

  /** What takes the place of a value in a changed row; empty for null. */
  private interface NewValue {
    Optional<Binary> of(Page page, int position, int row, int numberInRow);
  }

  private void copy(StoredChunk chunk, BitSet removed, BitSet changed, NewValue newValue) {
    for (StoredChunk.Slot slot : chunk.pages()) {
      Page page = chunk.decode(slot);
      int row = slot.firstRow() - 1;
      int value = 0;
      int numberInRow = 0;
      for (int entry = 0; entry < page.entries(); entry++) {
        int repetition = page.repetition(entry);
        int definition = page.definition(entry);
        if (repetition == 0) {
          row++;
          numberInRow = 0;
        }
        int position = definition == column.getMaxDefinitionLevel() ? page.position(value++) : -1;
        if (removed.get(row)) {
          continue;
        }
        if (position < 0) {
          values.writeNull(repetition, definition);
        } else if (!changed.get(row)) {
          values.write(page.values().binary(position), repetition, definition);
        } else {
          newValue
              .of(page, position, row, numberInRow++)
              .ifPresentOrElse(
                  text -> values.write(text, repetition, definition),
                  () -> values.writeNull(repetition, definition - 1));
        }
      }
    }
  }

  void nulls(long rows) {
    for (long row = 0; row < rows; row++) {
      values.writeNull(0, 0);
    }
  }

  /** Nulls for a missing nested field, with the levels of its parent as a sibling has them. */
  void nullsBeside(
      StoredChunk relative, BitSet removed, int parentRepetition, int parentDefinition) {
    for (StoredChunk.Slot slot : relative.pages()) {
      Page page = relative.decode(slot);
      int row = slot.firstRow() - 1;
      for (int entry = 0; entry < page.entries(); entry++) {
        row += page.repetition(entry) == 0 ? 1 : 0;
        if (!removed.get(row) && page.repetition(entry) <= parentRepetition) {
          values.writeNull(
              page.repetition(entry), Math.min(page.definition(entry), parentDefinition));
        }
      }
    }
  }

  void writeTo(ParquetFileWriter writer) throws IOException {
    values.writeTo(writer);
  }
}
