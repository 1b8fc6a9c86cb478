package dev.winnow.core.splice;

import java.io.IOException;
import java.util.BitSet;
import java.util.function.UnaryOperator;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.values.bloomfilter.BloomFilter;
import org.apache.parquet.io.api.Binary;
import org.jspecify.annotations.Nullable;

/** Re-encodes a column chunk whose values are replaced, or writes one of nulls. */
final class ChunkEncoder {
  private final ColumnDescriptor column;
  private final ColumnEncoder values;
  private final ChunkWriter writer;

  /** Takes an empty Bloom filter if the chunk is to have one. */
  ChunkEncoder(ChunkFormat format, @Nullable BloomFilter bloomFilter, ParquetOutput out) {
    this.column = format.column();
    this.values = new ColumnEncoder(format, BloomBuilder.of(bloomFilter), DeltaPolicy.never());
    this.writer = new ChunkWriter(out, format);
  }

  /**
   * Copies a chunk with some changes, and without some rows. Takes the new definition level for
   * each old one, and what gives a value the new type.
   */
  WrittenChunk copy(
      StoredChunk chunk,
      int[] levels,
      UnaryOperator<Binary> promotion,
      BitSet removed,
      ChunkChanges changes)
      throws IOException {
    int row = -1;
    for (StoredChunk.Cursor pages = chunk.pages(); pages.next(); ) {
      Page page = pages.decoded();
      int value = 0;
      for (int entry = 0; entry < page.entries(); entry++) {
        int repetition = page.repetition(entry);
        int definition = levels[page.definition(entry)];
        row += repetition == 0 ? 1 : 0;
        int position = definition == column.getMaxDefinitionLevel() ? page.position(value++) : -1;
        Binary stored = position < 0 ? null : promotion.apply(page.values().binary(position));
        if (changes.take(row, repetition, definition, stored, page.usesDictionary() ? position : -1)
            && !removed.get(row)) {
          Binary left = changes.value();
          if (left == null) {
            values.writeNull(repetition, changes.definition());
          } else {
            values.write(left, repetition, changes.definition());
          }
          values.relieve(writer);
        }
      }
    }
    return values.finish(writer);
  }

  /** Writes the number of each row that stays. Takes the column's chunk, if the file has one. */
  WrittenChunk numbered(
      @Nullable StoredChunk chunk, FileEdit.Numbering numbering, RowGroupEdit edit)
      throws IOException {
    int row = 0;
    if (chunk != null) {
      for (StoredChunk.Cursor pages = chunk.pages(); pages.next(); ) {
        Page page = pages.decoded();
        int value = 0;
        for (int entry = 0; entry < page.entries(); entry++) {
          number(
              row++,
              page.definition(entry) == 0 ? null : page.values().binary(page.position(value++)),
              numbering,
              edit);
        }
      }
    }
    while (row < edit.rows()) {
      number(row++, null, numbering, edit);
    }
    return values.finish(writer);
  }

  private void number(
      int row, @Nullable Binary stored, FileEdit.Numbering numbering, RowGroupEdit edit)
      throws IOException {
    if (!edit.removed().get(row)) {
      Binary value = numbering.valueAt(edit.firstRow() + row, stored);
      if (value == null) {
        values.writeNull(0, 0);
      } else {
        values.write(value, 0, 1);
      }
      values.relieve(writer);
    }
  }

  /** Writes rows whose top-level field is null. All its pages but the last are the same one. */
  static ChunkWriter nulls(ChunkFormat format, int rows, ParquetOutput out) throws IOException {
    ChunkWriter writer = new ChunkWriter(out, format);
    writer.settle(null);
    EncodedPage page = null;
    for (int left = rows; left > 0; left -= SegmentEncoding.PAGE_ROWS) {
      int count = Math.min(left, SegmentEncoding.PAGE_ROWS);
      if (page == null || page.rows() != count) {
        page =
            EncodedPage.of(
                Page.ofNulls(format.column(), count), Bounds.ofNulls(count), format.codec(), false);
      }
      writer.add(page);
    }
    return writer;
  }

  /**
   * Nulls for a missing nested field, with the levels of its parent as a sibling has them and as
   * some changes leave them.
   */
  WrittenChunk nullsBeside(
      StoredChunk relative,
      BitSet removed,
      ChunkChanges changes,
      int parentRepetition,
      int parentDefinition)
      throws IOException {
    int row = -1;
    for (StoredChunk.Cursor pages = relative.pages(); pages.next(); ) {
      Page page = pages.decoded();
      for (int entry = 0; entry < page.entries(); entry++) {
        int repetition = page.repetition(entry);
        row += repetition == 0 ? 1 : 0;
        if (repetition <= parentRepetition
            && changes.take(
                row, repetition, Math.min(page.definition(entry), parentDefinition), null, -1)
            && !removed.get(row)) {
          values.writeNull(repetition, changes.definition());
        }
      }
    }
    return values.finish(writer);
  }
}
