package dev.winnow.druid.segment;

import dev.winnow.druid.segment.ColumnFormat.Trait;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.objects.Object2IntOpenHashMap;
import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.apache.druid.collections.bitmap.ImmutableBitmap;
import org.apache.druid.collections.bitmap.MutableBitmap;
import org.apache.druid.segment.IndexIO;
import org.apache.druid.segment.IndexSpec;
import org.apache.druid.segment.column.ColumnDescriptor;
import org.apache.druid.segment.column.StringEncodingStrategies;
import org.apache.druid.segment.column.ValueType;
import org.apache.druid.segment.data.ArrayBasedIndexedInts;
import org.apache.druid.segment.data.BitmapSerdeFactory;
import org.apache.druid.segment.data.ColumnarIntsSerializer;
import org.apache.druid.segment.data.CompressedVSizeColumnarIntsSerializer;
import org.apache.druid.segment.data.DictionaryWriter;
import org.apache.druid.segment.data.GenericIndexedWriter;
import org.apache.druid.segment.data.V3CompressedVSizeColumnarMultiIntsSerializer;
import org.apache.druid.segment.serde.ColumnPartSerde;
import org.apache.druid.segment.serde.DictionaryEncodedColumnPartSerde;
import org.apache.druid.segment.serde.NullColumnPartSerde;
import org.apache.druid.segment.writeout.SegmentWriteOutMedium;
import org.jspecify.annotations.Nullable;

/** Writes a string column. Its dictionary is rebuilt from the rows, so keeps no removed value. */
final class StringColumnWriter {
  private final ColumnFormat format;
  private final String name;
  private final int rows;
  private final IndexSpec spec;
  private final SegmentWriteOutMedium medium;

  /** Each distinct string, null among them, with its number in order of appearance. */
  private final Object2IntOpenHashMap<String> numbers = new Object2IntOpenHashMap<>();

  private final IntArrayList entries;
  private final int[] rowEnds;

  StringColumnWriter(
      ColumnFormat format,
      int rows,
      ColumnValues values,
      IndexSpec spec,
      SegmentWriteOutMedium medium) {
    this.format = format;
    this.name = format.name();
    this.rows = rows;
    this.spec = spec;
    this.medium = medium;
    this.entries = new IntArrayList(rows);
    this.rowEnds = new int[rows];
    numbers.defaultReturnValue(-1);
    for (int row = 0; row < rows; row++) {
      Object value = values.get(row);
      if (!(value instanceof List<?> several)) {
        entries.add(numberOf(value));
      } else if (several.isEmpty()) {
        numberOf(null);
      } else {
        several.forEach(each -> entries.add(numberOf(each)));
      }
      rowEnds[row] = entries.size();
    }
  }

  private int numberOf(@Nullable Object string) {
    int known = numbers.putIfAbsent((String) string, numbers.size());
    return known < 0 ? numbers.size() - 1 : known;
  }

  private int rowStart(int row) {
    return row == 0 ? 0 : rowEnds[row - 1];
  }

  ColumnDescriptor write() throws IOException {
    ColumnDescriptor.Builder descriptor = ColumnDescriptor.builder().setValueType(ValueType.STRING);
    if (numbers.size() == 1 && numbers.containsKey(null)) {
      return descriptor
          .addSerde(new NullColumnPartSerde(rows, spec.getBitmapSerdeFactory()))
          .build();
    }
    String[] sorted = numbers.keySet().toArray(String[]::new);
    Arrays.sort(sorted, Comparator.nullsFirst(Comparator.naturalOrder()));
    DictionaryWriter<String> dictionary =
        StringEncodingStrategies.getStringDictionaryWriter(
            spec.getStringDictionaryEncoding(), medium, name + ".dim_values");
    dictionary.open();
    int[] idByNumber = new int[sorted.length];
    for (int id = 0; id < sorted.length; id++) {
      dictionary.write(sorted[id]);
      idByNumber[numbers.getInt(sorted[id])] = id;
    }
    int[] ids = entries.intStream().map(number -> idByNumber[number]).toArray();
    boolean isMultiValue = format.is(Trait.MULTI_VALUE);

    ColumnPartSerde part =
        DictionaryEncodedColumnPartSerde.serializerBuilder()
            .withDictionary(dictionary)
            .withValue(isMultiValue ? lists(ids) : singles(ids), isMultiValue, true)
            .withBitmapSerdeFactory(spec.getBitmapSerdeFactory())
            .withBitmapIndex(format.is(Trait.UNINDEXED) ? null : index(ids))
            .withByteOrder(IndexIO.BYTE_ORDER)
            .build();
    return descriptor.setHasMultipleValues(isMultiValue).addSerde(part).build();
  }

  private ColumnarIntsSerializer singles(int[] ids) throws IOException {
    var writer =
        CompressedVSizeColumnarIntsSerializer.create(
            name,
            medium,
            name + ".forward_dim",
            numbers.size(),
            spec.getDimensionCompression(),
            medium.getCloser());
    writer.open();
    for (int id : ids) {
      writer.addValue(id);
    }
    return writer;
  }

  private ColumnarIntsSerializer lists(int[] ids) throws IOException {
    var writer =
        V3CompressedVSizeColumnarMultiIntsSerializer.create(
            name,
            medium,
            name + ".forward_dim",
            numbers.size(),
            spec.getDimensionCompression(),
            GenericIndexedWriter.MAX_FILE_SIZE);
    writer.open();
    for (int row = 0; row < rows; row++) {
      writer.addValues(
          new ArrayBasedIndexedInts(Arrays.copyOfRange(ids, rowStart(row), rowEnds[row])));
    }
    return writer;
  }

  /** The rows are grouped by id with a counting sort, so that one bitmap is held at a time. */
  private GenericIndexedWriter<ImmutableBitmap> index(int[] ids) throws IOException {
    BitmapSerdeFactory bitmaps = spec.getBitmapSerdeFactory();
    int[] next = new int[numbers.size() + 1];
    forEachEntry(ids, (id, row) -> next[id + 1]++);
    Arrays.parallelPrefix(next, Integer::sum);
    int[] grouped = new int[next[numbers.size()]];
    forEachEntry(ids, (id, row) -> grouped[next[id]++] = row);
    var writer =
        new GenericIndexedWriter<>(medium, name + ".inverted", bitmaps.getObjectStrategy());
    writer.open();
    writer.setObjectsNotSorted();
    for (int id = 0, at = 0; id < numbers.size(); id++) {
      MutableBitmap bitmap = bitmaps.getBitmapFactory().makeEmptyMutableBitmap();
      while (at < next[id]) {
        bitmap.add(grouped[at++]);
      }
      writer.write(bitmaps.getBitmapFactory().makeImmutableBitmap(bitmap));
    }
    return writer;
  }

  private interface EntryAction {
    void accept(int id, int row);
  }

  /** A row with no value is indexed under null, which is the first id. */
  private void forEachEntry(int[] ids, EntryAction action) {
    for (int row = 0; row < rows; row++) {
      if (rowStart(row) == rowEnds[row]) {
        action.accept(0, row);
      }
      for (int at = rowStart(row); at < rowEnds[row]; at++) {
        action.accept(ids[at], row);
      }
    }
  }
}
