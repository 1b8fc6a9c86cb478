package dev.winnow.core.splice;

import java.io.IOException;
import java.util.List;
import java.util.function.Supplier;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.column.values.bloomfilter.BloomFilter;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.jspecify.annotations.Nullable;

/** A compressed data page, ready to be written. */
record EncodedPage(
    BytesInput compressed,
    int size,
    int entries,
    int rows,
    Encoding encoding,
    Statistics<?> statistics) {
  /** Version 1 pages give this name to both a dictionary and the pages that use it. */
  @SuppressWarnings("deprecation")
  static final Encoding DICTIONARY = Encoding.PLAIN_DICTIONARY;

  static EncodedPage of(Page page, int rows, Statistics<?> statistics, PageCodec codec) {
    int size = page.encode(codec.input(page.mostBytes()));
    BytesInput compressed = BytesInput.from(codec.compress(codec.input(size), size));
    Encoding encoding = page.usesDictionary() ? DICTIONARY : Encoding.PLAIN;
    return new EncodedPage(compressed, size, page.entries(), rows, encoding, statistics);
  }

  static DictionaryPage dictionary(byte[] plain, int size, int entries, PageCodec codec) {
    return new DictionaryPage(
        BytesInput.from(codec.compress(plain, size)), size, entries, DICTIONARY);
  }

  /** Writes a whole column chunk. The dictionary is asked for only if a page uses it. */
  static void writeChunk(
      ParquetFileWriter writer,
      ColumnDescriptor column,
      List<EncodedPage> pages,
      Supplier<DictionaryPage> dictionary,
      @Nullable BloomFilter bloomFilter)
      throws IOException {
    writer.startColumn(
        column, pages.stream().mapToLong(EncodedPage::entries).sum(), SegmentEncoding.CODEC);
    if (pages.stream().anyMatch(page -> page.encoding.usesDictionary())) {
      writer.writeDictionaryPage(dictionary.get());
    }
    for (EncodedPage page : pages) {
      writer.writeDataPage(
          page.entries,
          page.size,
          page.compressed,
          page.statistics,
          page.rows,
          Encoding.RLE,
          Encoding.RLE,
          page.encoding);
    }
    if (bloomFilter != null) {
      writer.addBloomFilter(String.join(".", column.getPath()), bloomFilter);
    }
    writer.endColumn();
  }
}
