package dev.winnow.core.splice;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriter;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/**
 * Encodes one column chunk, into the same kind of page that the splicer edits. It starts with a
 * dictionary, and keeps it for as long as it pays.
 */
public final class ColumnEncoder implements ColumnWriter {

  /** Values that come in turns, as polled devices do, repeat only after a whole round. */
  private static final int FAIR_TRIAL = 100_000;

  private static final double WORTHWHILE = 0.8;

  private static final int MOST_HELD_BYTES = 8 << 20;

  private final ColumnDescriptor column;
  private final ChunkFormat format;
  private final BloomBuilder bloomFilter;
  private final DeltaPolicy deltas;
  private final List<EncodedPage> pages = new ArrayList<>();
  private final LevelBuffer levels;
  private final ValueBuffer plain;
  private ValueBuffer dictionary;
  private boolean interns;
  private long internedValues;
  private long internedBytes;
  private long encodedBytes;

  /** Whether pages of ids have been handed on, so that the dictionary must stay. */
  private boolean owesDictionary;

  private int rows;

  ColumnEncoder(ChunkFormat format, BloomBuilder bloomFilter, DeltaPolicy deltas) {
    this.deltas = deltas;
    this.column = format.column();
    this.format = format;
    this.bloomFilter = bloomFilter;
    this.levels = new LevelBuffer(column);
    this.plain = new ValueBuffer(column.getPrimitiveType());
    this.dictionary = new ValueBuffer(column.getPrimitiveType());
    this.interns = !isBoolean();
  }

  ChunkFormat format() {
    return format;
  }

  @Override
  public void writeNull(int repetition, int definition) {
    if (repetition == 0) {
      if (rows == SegmentEncoding.PAGE_ROWS) {
        endPage();
      } else if (plain.bytes() + levels.entries() >= SegmentEncoding.PAGE_BYTES) {
        deltas.noteShortPage();
        endPage();
      }
      rows++;
    }
    levels.add(repetition, definition);
  }

  @Override
  public void write(boolean value, int repetition, int definition) {
    write(value ? 1L : 0L, repetition, definition);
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
    plain.add(value);
  }

  @Override
  public void write(Binary value, int repetition, int definition) {
    write(value.toByteBuffer(), repetition, definition);
  }

  /** Takes the rest of a buffer, and leaves its position as it is. */
  public void write(ByteBuffer value, int repetition, int definition) {
    writeNull(repetition, definition);
    plain.add(value);
  }

  private void endPage() {
    int valueCount = plain.size();
    int known = dictionary.size();
    PlainValues values = plain.values();
    int[] positions;
    if (interns) {
      // A page at a time, so that one column's dictionary has the processor's cache to itself.
      positions = values.internInto(dictionary);
      values = dictionary.values();
      internedValues += valueCount;
      internedBytes += plain.bytes();
    } else if (isBoolean()) {
      positions = values.asBits();
      values = PlainValues.booleans();
    } else {
      positions = values.inOrder();
    }
    add(new Page(column, levels.levels(), values, positions, valueCount, interns));
    // The share of this page's values that were known estimates how complete the dictionary is.
    double share =
        internedValues < FAIR_TRIAL
            ? 1
            : (valueCount - (dictionary.size() - known) + 1.0) / (valueCount + 1);
    if (interns && dictionary.bytes() / share > SegmentEncoding.DICTIONARY_BYTES) {
      closeDictionary();
    }
    plain.clear();
    levels.clear();
    rows = 0;
  }

  private void add(Page page) {
    EncodedPage encoded =
        EncodedPage.of(page, page.bounds(format), format.codec(), deltas.takes(column, page));
    pages.add(encoded);
    encodedBytes += encoded.stored().length();
    if (!page.usesDictionary()) {
      bloomFilter.add(page.values(), page.valueCount(), page::position);
    }
  }

  /** Later pages are plain. So are those until now, unless the dictionary has made them smaller. */
  private void closeDictionary() {
    interns = false;
    if (owesDictionary || dictionaryPays()) {
      return;
    }
    List<EncodedPage> byIds = List.copyOf(pages);
    pages.clear();
    encodedBytes = 0;
    PageDecoder decoder = new PageDecoder(format);
    try {
      for (EncodedPage page : byIds) {
        // Not into the codec's buffer, which may hold the page that the values are coming from.
        add(decoder.data(page.stored(), dictionary.values(), byte[]::new).asPlain());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    dictionary = new ValueBuffer(column.getPrimitiveType());
  }

  private boolean dictionaryPays() {
    long idBytes = internedValues * RleBitPacking.widthOf(dictionary.size()) / Byte.SIZE;
    return dictionary.bytes() + idBytes < WORTHWHILE * internedBytes;
  }

  /** Hands on the finished pages once they are many, so that a chunk of any size fits in memory. */
  void relieve(ChunkWriter writer) throws IOException {
    if (encodedBytes > MOST_HELD_BYTES) {
      if (interns && !dictionaryPays()) {
        closeDictionary();
      }
      owesDictionary = interns;
      handOn(writer);
    }
  }

  private void handOn(ChunkWriter writer) throws IOException {
    if (!interns && !writer.isSettled()) {
      PlainValues distinct = dictionary.values();
      bloomFilter.add(distinct, distinct.size(), id -> id);
      writer.settle(distinct.size() == 0 ? null : distinct.asDictionaryPage(format.codec()));
    }
    for (EncodedPage page : pages) {
      writer.add(page);
    }
    pages.clear();
    encodedBytes = 0;
  }

  WrittenChunk finish(ChunkWriter writer) throws IOException {
    endPage();
    if (interns) {
      closeDictionary();
    }
    handOn(writer);
    return writer.finish(bloomFilter.build());
  }

  private boolean isBoolean() {
    return column.getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.BOOLEAN;
  }

  @Override
  public long getBufferedSizeInMemory() {
    return encodedBytes + dictionary.bytes() + plain.bytes() + levels.entries();
  }

  @Override
  public void close() {
    // Nothing is held but the heap.
  }
}
