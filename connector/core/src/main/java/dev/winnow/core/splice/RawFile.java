package dev.winnow.core.splice;

import dev.winnow.core.storage.ParquetFiles;
import java.io.IOException;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;
import org.apache.parquet.column.values.bloomfilter.BloomFilter;
import org.apache.parquet.format.BloomFilterHeader;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnIndex;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.OffsetIndex;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;
import shaded.parquet.org.apache.thrift.TBase;

/** A file that is being spliced: its stored footer, and the bytes that the footer points at. */
final class RawFile {
  private static final int INDEX_REACH = 64 << 10;
  private static final int BLOOM_HEADER_BYTES = 32;

  private final SeekableInputStream stream;
  private final long length;
  private final Footer footer;
  private final Origin origin;
  private final Window pages;

  // Each kind lies together in the file, so one read serves many chunks.
  private final Window columnIndexes;
  private final Window offsetIndexes;
  private final long lastIndex;

  RawFile(InputFile file, SeekableInputStream stream, Footer footer, Origin origin)
      throws IOException {
    this.stream = stream;
    this.length = file.getLength();
    this.footer = footer;
    this.origin = origin;
    this.pages = new Window(stream, length, Window.reachIn(file));
    this.columnIndexes = new Window(stream, length, INDEX_REACH);
    this.offsetIndexes = new Window(stream, length, INDEX_REACH);
    this.lastIndex =
        footer.stored().getRow_groups().stream()
            .flatMap(group -> group.getColumns().stream())
            .mapToLong(chunk -> chunk.getOffset_index_offset() + chunk.getOffset_index_length())
            .max()
            .orElse(0);
  }

  Footer footer() {
    return footer;
  }

  Origin origin() {
    return origin;
  }

  PageReader pages(ColumnDescriptor column, ColumnChunk chunk) {
    return new PageReader(column, ChunkExtent.of(chunk.getMeta_data()), pages);
  }

  /**
   * Whether it is known to be as Winnow wrote it, so that a chunk is exactly where the footer says.
   */
  boolean isSealed() {
    return origin == Origin.WINNOW && ParquetFiles.isSealed(stream);
  }

  void copy(ChunkExtent chunk, ParquetOutput out) throws IOException {
    pages.copy(chunk.start(), chunk.end(), out);
  }

  /** For a chunk that is to be edited. It is valid until the next is asked for. */
  StoredChunk chunk(ChunkFormat format, ColumnChunk chunk, int rows) throws IOException {
    OffsetIndex offsets = origin == Origin.OTHER ? null : offsetIndex(chunk);
    PageIndex index =
        offsets == null
            ? PageIndex.NONE
            : PageIndex.of(format, origin, offsets, columnIndex(chunk), rows);
    return new StoredChunk(
        format,
        ChunkExtent.of(chunk.getMeta_data()),
        rows,
        pages,
        index,
        format.codec()::dictionaryScratch);
  }

  /** For a chunk that is read while another is being edited. */
  StoredChunk neighbour(ChunkFormat format, ColumnChunk chunk, int rows) throws IOException {
    Window own = new Window(stream, length, Window.PAGES);
    return new StoredChunk(
        format, ChunkExtent.of(chunk.getMeta_data()), rows, own, PageIndex.NONE, byte[]::new);
  }

  @Nullable OffsetIndex offsetIndex(ColumnChunk chunk) throws IOException {
    if (!chunk.isSetOffset_index_offset()) {
      return null;
    }
    return index(
        new OffsetIndex(),
        offsetIndexes,
        chunk.getOffset_index_offset(),
        chunk.getOffset_index_length());
  }

  @Nullable ColumnIndex columnIndex(ColumnChunk chunk) throws IOException {
    if (!chunk.isSetColumn_index_offset()) {
      return null;
    }
    return index(
        new ColumnIndex(),
        columnIndexes,
        chunk.getColumn_index_offset(),
        chunk.getColumn_index_length());
  }

  private <T extends TBase<?, ?>> T index(T empty, Window window, long offset, int bytes)
      throws IOException {
    window.load(offset, bytes, end(offset, bytes));
    return Thrift.read(empty, window.range(offset, offset + bytes), "a page index");
  }

  /** Reads ahead no further than the last index, since a seal may follow, which cannot be read. */
  private long end(long offset, int bytes) {
    return Math.min(length, Math.max(offset + bytes, lastIndex));
  }

  @Nullable BloomFilter bloomFilter(ColumnChunk chunk) throws IOException {
    if (!chunk.getMeta_data().isSetBloom_filter_offset()) {
      return null;
    }
    // Its length is optional, so nothing is read ahead unless it is given.
    ColumnMetaData meta = chunk.getMeta_data();
    long offset = meta.getBloom_filter_offset();
    long end = meta.isSetBloom_filter_length() ? offset + meta.getBloom_filter_length() : length;
    Window window =
        new Window(
            stream, length, meta.isSetBloom_filter_length() ? Window.PAGES : BLOOM_HEADER_BYTES);
    Window.Range range = window.range(offset, end);
    BloomFilterHeader header = Thrift.read(new BloomFilterHeader(), range, "a Bloom filter");
    if (!header.getAlgorithm().isSetBLOCK()
        || !header.getHash().isSetXXHASH()
        || !header.getCompression().isSetUNCOMPRESSED()) {
      throw Refusal.ofFile("it has a Bloom filter of an unknown kind", Refusal.REWRITE);
    }
    return new BlockSplitBloomFilter(window.copy(range.position(), header.getNumBytes(), end));
  }
}
