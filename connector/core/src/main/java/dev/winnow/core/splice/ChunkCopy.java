package dev.winnow.core.splice;

import java.io.IOException;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.format.ColumnChunk;
import org.apache.parquet.format.ColumnMetaData;
import org.apache.parquet.format.OffsetIndex;

/**
 * Copies a column chunk that no edit touches, with its statistics, page indexes and Bloom filter.
 */
final class ChunkCopy {
  private ChunkCopy() {}

  static WrittenChunk write(
      RawFile source, ColumnDescriptor column, ColumnChunk chunk, ParquetOutput out)
      throws IOException {
    long start = out.position();
    ChunkExtent extent = ChunkExtent.of(chunk.getMeta_data());
    long shift = start - extent.start();
    long firstDataPage = chunk.getMeta_data().getData_page_offset() + shift;
    if (source.isSealed()) {
      source.copy(extent, out);
    } else {
      firstDataPage = copyPages(source.pages(column, chunk), out);
    }
    ColumnMetaData meta = chunk.getMeta_data().deepCopy().setData_page_offset(firstDataPage);
    meta.unsetDictionary_page_offset();
    meta.unsetIndex_page_offset();
    if (firstDataPage > start) {
      meta.setDictionary_page_offset(start);
    }
    meta.setTotal_compressed_size(out.position() - start);
    OffsetIndex offsets = source.offsetIndex(chunk);
    if (offsets != null) {
      offsets.getPage_locations().forEach(page -> page.setOffset(page.getOffset() + shift));
    }
    return new WrittenChunk(meta, source.columnIndex(chunk), offsets, source.bloomFilter(chunk));
  }

  /**
   * Goes by the pages' headers, so that padding stays behind and a wrong length is noticed. Returns
   * where the data pages start.
   */
  private static long copyPages(PageReader pages, ParquetOutput out) throws IOException {
    long firstDataPage = out.position();
    for (StoredPage page = pages.next(); page != null; page = pages.next()) {
      int header = pages.headerBytes(page.header());
      out.write(page.bytes(), page.offset() - header, header + page.length());
      if (page.isDictionary()) {
        firstDataPage = out.position();
      }
    }
    return firstDataPage;
  }
}
