package dev.winnow.core.splice;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.column.values.bloomfilter.BloomFilter;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/**
 * Encodes one column chunk, into the same kind of page that the splicer edits. It starts with a
 * dictionary, and keeps it for as long as it pays.
 */
final class ColumnEncoder implements ColumnWriter {

  /** Values that come in turns, as polled devices do, repeat only after a whole round. */
  private static final int FAIR_TRIAL = 100_000;

  private static final double WORTHWHILE = 0.8;

  private final ColumnDescriptor column;
  private final PageCodec codec;
  private final boolean hasBloomFilter;
  private final List<EncodedPage> pages = new ArrayList<>();
  private final ValueBuffer plain;
  private ValueBuffer dictionary;
  private boolean interns;
  private long internedValues;
  private long internedBytes;
  private long encodedBytes;
  private final LongStream.Builder bloomHashes = LongStream.builder();

  private int[] repetitions = new int[16];
  private int[] definitions = new int[16];
  private int[] positions = new int[16];
  private int entries;
  private int valueCount;
  private int rows;

  ColumnEncoder(ColumnDescriptor column, boolean hasBloomFilter, PageCodec codec) {
    this.column = column;
    this.codec = codec;
    this.hasBloomFilter = hasBloomFilter;
    this.plain = new ValueBuffer(column.getPrimitiveType());
    this.dictionary = new ValueBuffer(column.getPrimitiveType());
    this.interns = !isBoolean();
  }

  @Override
  public void writeNull(int repetition, int definition) {
    if (repetition == 0) {
      if (rows == SegmentEncoding.PAGE_ROWS
          || plain.bytes() + entries >= SegmentEncoding.PAGE_BYTES) {
        endPage();
      }
      rows++;
    }
    if (entries == definitions.length) {
      repetitions = Arrays.copyOf(repetitions, 2 * entries);
      definitions = Arrays.copyOf(definitions, 2 * entries);
      positions = Arrays.copyOf(positions, 2 * entries);
    }
    repetitions[entries] = repetition;
    definitions[entries++] = definition;
  }

  @Override
  public void write(boolean value, int repetition, int definition) {
    writeNull(repetition, definition);
    positions[valueCount++] = value ? 1 : 0;
  }

  @Override
  public void write(int value, int repetition, int definition) {
    write((long) value, repetition, definition);
  }

  @Override
  public void write(float value, int repetition, int definition) {
    write(Float.floatToIntBits(value), repetition, definition);
  }

  @Override
  public void write(double value, int repetition, int definition) {
    write(Double.doubleToLongBits(value), repetition, definition);
  }

  @Override
  public void write(long value, int repetition, int definition) {
    writeNull(repetition, definition);
    positions[valueCount++] = plain.add(value);
  }

  @Override
  public void write(Binary value, int repetition, int definition) {
    writeNull(repetition, definition);
    positions[valueCount++] = plain.add(value.getBytesUnsafe());
  }

  private void endPage() {
    // A page at a time, so that one column's dictionary has the processor's cache to itself.
    int known = dictionary.size();
    if (interns) {
      plain.values().internInto(dictionary, positions);
      internedValues += valueCount;
      internedBytes += plain.bytes();
    }
    PlainValues values =
        isBoolean() ? PlainValues.booleans() : (interns ? dictionary : plain).values();
    Page.Levels levels = new Page.Levels(repetitions, definitions, entries);
    add(new Page(column, levels, values, positions, valueCount, interns), rows);
    // The share of this page's values that were known estimates how complete the dictionary is.
    double share =
        internedValues < FAIR_TRIAL
            ? 1
            : (valueCount - (dictionary.size() - known) + 1.0) / (valueCount + 1);
    if (interns && dictionary.bytes() / share > SegmentEncoding.DICTIONARY_BYTES) {
      closeDictionary();
    }
    plain.clear();
    entries = 0;
    valueCount = 0;
    rows = 0;
  }

  private void add(Page page, int pageRows) {
    EncodedPage encoded = EncodedPage.of(page, pageRows, page.statistics(), codec);
    pages.add(encoded);
    encodedBytes += encoded.compressed().size();
    for (int i = 0; hasBloomFilter && !page.usesDictionary() && i < page.valueCount(); i++) {
      bloomHashes.add(page.values().bloomHash(page.position(i)));
    }
  }

  /** Later pages are plain. So are those until now, unless the dictionary has made them smaller. */
  private void closeDictionary() {
    interns = false;
    long idBytes = internedValues * RleBitPacking.widthOf(dictionary.size()) / Byte.SIZE;
    if (dictionary.bytes() + idBytes < WORTHWHILE * internedBytes) {
      return;
    }
    List<EncodedPage> byIds = List.copyOf(pages);
    pages.clear();
    encodedBytes = 0;
    for (EncodedPage page : byIds) {
      byte[] ids = codec.decompressForNow(page.compressed(), page.size());
      add(new Page(column, ids, page.entries(), dictionary.values()).asPlain(), page.rows());
    }
    dictionary = new ValueBuffer(column.getPrimitiveType());
  }

  void writeTo(ParquetFileWriter writer) throws IOException {
    endPage();
    if (interns) {
      closeDictionary();
    }
    PlainValues distinct = dictionary.values();
    BloomFilter filter = hasBloomFilter ? bloomFilter(distinct) : null;
    EncodedPage.writeChunk(writer, column, pages, () -> distinct.asDictionaryPage(codec), filter);
  }

  private BloomFilter bloomFilter(PlainValues distinct) {
    IntStream.range(0, distinct.size()).mapToLong(distinct::bloomHash).forEach(bloomHashes);
    long[] hashes = bloomHashes.build().toArray();
    BloomFilter filter = SegmentEncoding.bloomFilter(hashes.length);
    LongStream.of(hashes).forEach(filter::insertHash);
    return filter;
  }

  private boolean isBoolean() {
    return column.getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.BOOLEAN;
  }

  @Override
  public long getBufferedSizeInMemory() {
    return encodedBytes + dictionary.bytes() + plain.bytes() + entries;
  }

  @Override
  public void close() {
    // Nothing is held but the heap.
  }
}
