package dev.winnow.druid.segment;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.druid.segment.IndexMerger.SERIALIZER_UTILS;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.time.Interval;
import dev.winnow.druid.segment.ColumnFormat.Trait;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.apache.druid.java.util.common.io.smoosh.FileSmoosher;
import org.apache.druid.segment.DoubleColumnSerializerV2;
import org.apache.druid.segment.FloatColumnSerializerV2;
import org.apache.druid.segment.GenericColumnSerializer;
import org.apache.druid.segment.IndexIO;
import org.apache.druid.segment.IndexSpec;
import org.apache.druid.segment.LongColumnSerializerV2;
import org.apache.druid.segment.column.ColumnDescriptor;
import org.apache.druid.segment.column.ValueType;
import org.apache.druid.segment.data.BitmapSerdeFactory;
import org.apache.druid.segment.data.CompressionStrategy;
import org.apache.druid.segment.data.GenericIndexed;
import org.apache.druid.segment.file.SegmentFileChannel;
import org.apache.druid.segment.serde.ColumnPartSerde;
import org.apache.druid.segment.serde.ComplexColumnPartSerde;
import org.apache.druid.segment.serde.ComplexMetricSerde;
import org.apache.druid.segment.serde.DoubleNumericColumnPartSerdeV2;
import org.apache.druid.segment.serde.FloatNumericColumnPartSerdeV2;
import org.apache.druid.segment.serde.LongNumericColumnPartSerdeV2;
import org.apache.druid.segment.serde.Serializer;
import org.apache.druid.segment.writeout.SegmentWriteOutMedium;
import org.apache.druid.segment.writeout.TmpFileSegmentWriteOutMediumFactory;

/** Writes a segment's files into an empty local directory, a column at a time. */
public final class SegmentBuilder implements Closeable {
  private final Path directory;
  private final int rows;
  private final IndexSpec spec;
  private final FileSmoosher smoosher;
  private final List<ColumnFormat> columns = new ArrayList<>();
  private boolean isFinished;

  /** With Druid's default encodings. */
  public SegmentBuilder(Path directory, int rows) {
    this(directory, rows, IndexSpec.getDefault().getEffectiveSpec());
  }

  public SegmentBuilder(Path directory, int rows, IndexSpec spec) {
    this.directory = directory;
    this.rows = rows;
    this.spec = spec;
    this.smoosher = new FileSmoosher(directory.toFile());
  }

  public void add(ColumnFormat format, ColumnValues values) throws IOException {
    if (format.is(Trait.SPATIAL)) {
      throw new InvalidInputException(
          "Cannot write the column '" + format.name() + "'",
          "it has a spatial index, which would be lost",
          "Use Druid's own tasks for this datasource");
    }
    Path scratch = Files.createTempDirectory(directory, "column");
    try (SegmentWriteOutMedium medium =
        TmpFileSegmentWriteOutMediumFactory.instance()
            .makeSegmentWriteOutMedium(scratch.toFile())) {
      ColumnDescriptor column =
          switch (format.kind()) {
            case PLAIN ->
                format.type().equals("STRING")
                    ? new StringColumnWriter(format, rows, values, spec, medium).write()
                    : numbers(format, values, medium);
            case AUTO ->
                AutoColumnWriter.write(format, rows, values, spec, medium, scratch.toFile());
            case SKETCH -> sketches(format, values, medium);
          };
      ByteArrayOutputStream description = new ByteArrayOutputStream();
      SERIALIZER_UTILS.writeString(description, DruidSerdes.JSON.writeValueAsString(column));
      try (SegmentFileChannel channel =
          smoosher.addWithChannel(format.name(), description.size() + column.getSerializedSize())) {
        channel.write(ByteBuffer.wrap(description.toByteArray()));
        column.writeTo(channel, smoosher);
      }
    }
    PathUtils.deleteDirectory(scratch);
    columns.add(format);
  }

  private ColumnDescriptor numbers(
      ColumnFormat format, ColumnValues values, SegmentWriteOutMedium medium) throws IOException {
    String name = format.name();
    BitmapSerdeFactory bitmaps = spec.getBitmapSerdeFactory();
    CompressionStrategy compression = spec.getMetricCompression();
    ValueType type = format.columnType().getType();
    ColumnPartSerde part =
        switch (type) {
          case LONG -> {
            var writer =
                LongColumnSerializerV2.create(
                    name, medium, name, compression, spec.getLongEncoding(), bitmaps);
            yield LongNumericColumnPartSerdeV2.serializerBuilder()
                .withByteOrder(IndexIO.BYTE_ORDER)
                .withBitmapSerdeFactory(bitmaps)
                .withDelegate(fill(writer, values))
                .build();
          }
          case FLOAT -> {
            var writer = FloatColumnSerializerV2.create(name, medium, name, compression, bitmaps);
            yield FloatNumericColumnPartSerdeV2.serializerBuilder()
                .withByteOrder(IndexIO.BYTE_ORDER)
                .withBitmapSerdeFactory(bitmaps)
                .withDelegate(fill(writer, values))
                .build();
          }
          default -> {
            var writer = DoubleColumnSerializerV2.create(name, medium, name, compression, bitmaps);
            yield DoubleNumericColumnPartSerdeV2.serializerBuilder()
                .withByteOrder(IndexIO.BYTE_ORDER)
                .withBitmapSerdeFactory(bitmaps)
                .withDelegate(fill(writer, values))
                .build();
          }
        };
    return ColumnDescriptor.builder().setValueType(type).addSerde(part).build();
  }

  @SuppressWarnings("unchecked") // Druid's codecs have raw types.
  private ColumnDescriptor sketches(
      ColumnFormat format, ColumnValues values, SegmentWriteOutMedium medium) throws IOException {
    ComplexMetricSerde codec = DruidSerdes.codecOf(format);
    ColumnValues sketches =
        row ->
            values.get(row) instanceof byte[] bytes
                ? codec.fromBytes(bytes, 0, bytes.length)
                : null;
    ColumnPartSerde part =
        ComplexColumnPartSerde.serializerBuilder()
            .withTypeName(format.columnType().getComplexTypeName())
            .withDelegate(fill(codec.getSerializer(medium, format.name(), spec), sketches))
            .build();
    return ColumnDescriptor.builder().setValueType(ValueType.COMPLEX).addSerde(part).build();
  }

  private Serializer fill(GenericColumnSerializer<Object> writer, ColumnValues values)
      throws IOException {
    writer.open();
    SingleValueSelector cell = new SingleValueSelector();
    for (int row = 0; row < rows; row++) {
      writer.serialize(cell.holding(values.get(row)));
    }
    return writer;
  }

  /** Copies a column's smoosh entries as bytes from a segment with the same rows. */
  void copy(ColumnFormat format, OpenSegment source, List<String> entries) throws IOException {
    for (String entry : entries) {
      smoosher.add(entry, source.entry(entry));
    }
    columns.add(format);
  }

  public void finish(Interval interval, SegmentMetadata metadata) throws IOException {
    List<String> metrics = new ArrayList<>();
    List<String> dimensions = new ArrayList<>();
    for (ColumnFormat column : columns) {
      if (!column.equals(ColumnFormat.TIME)) {
        (column.is(Trait.METRIC) ? metrics : dimensions).add(column.name());
      }
    }
    List<String> all = Stream.concat(metrics.stream(), dimensions.stream()).toList();
    ByteArrayOutputStream index = new ByteArrayOutputStream();
    WritableByteChannel channel = Channels.newChannel(index);
    GenericIndexed.fromIterable(all, GenericIndexed.STRING_STRATEGY).writeTo(channel, smoosher);
    GenericIndexed.fromIterable(dimensions, GenericIndexed.STRING_STRATEGY)
        .writeTo(channel, smoosher);
    SERIALIZER_UTILS.writeLong(channel, interval.start());
    SERIALIZER_UTILS.writeLong(channel, interval.end());
    SERIALIZER_UTILS.writeString(
        channel, DruidSerdes.JSON.writeValueAsString(spec.getBitmapSerdeFactory()));
    smoosher.add(OpenSegment.INDEX, ByteBuffer.wrap(index.toByteArray()));
    smoosher.add(OpenSegment.METADATA, UTF_8.encode(metadata.ofColumns(Set.copyOf(all)).json()));
    smoosher.close();
    isFinished = true;
    Files.write(
        directory.resolve("version.bin"),
        ByteBuffer.allocate(Integer.BYTES).putInt(IndexIO.V9_VERSION).array());
    Files.writeString(directory.resolve("factory.json"), "{\"type\":\"mMapSegmentFactory\"}");
  }

  @Override
  public void close() throws IOException {
    if (!isFinished) {
      smoosher.abort();
    }
  }
}
