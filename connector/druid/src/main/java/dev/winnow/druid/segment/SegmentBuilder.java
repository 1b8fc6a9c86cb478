package dev.winnow.druid.segment;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.time.Interval;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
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
import org.apache.druid.segment.IndexMerger;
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

  public void add(ColumnFormat shape, ColumnValues values) throws IOException {
    if (shape.is(ColumnFormat.Trait.SPATIAL)) {
      throw new InvalidInputException(
          "Cannot write the column '" + shape.name() + "'",
          "it has a spatial index, which would be lost",
          "Use Druid's own tasks for this datasource");
    }
    Path scratch = Files.createTempDirectory(directory, "column");
    try (SegmentWriteOutMedium medium =
        TmpFileSegmentWriteOutMediumFactory.instance()
            .makeSegmentWriteOutMedium(scratch.toFile())) {
      ColumnDescriptor column =
          switch (shape.kind()) {
            case PLAIN ->
                shape.type().equals("STRING")
                    ? new StringColumnWriter(shape, rows, values).write(spec, medium)
                    : numbers(shape, values, medium);
            case AUTO ->
                AutoColumnWriter.write(shape, rows, values, spec, medium, scratch.toFile());
            case SKETCH -> sketches(shape, values, medium);
          };
      ByteArrayOutputStream description = new ByteArrayOutputStream();
      IndexMerger.SERIALIZER_UTILS.writeString(
          description, DruidSerdes.JSON.writeValueAsString(column));
      try (SegmentFileChannel channel =
          smoosher.addWithChannel(shape.name(), description.size() + column.getSerializedSize())) {
        channel.write(ByteBuffer.wrap(description.toByteArray()));
        column.writeTo(channel, smoosher);
      }
    }
    PathUtils.deleteDirectory(scratch);
    columns.add(shape);
  }

  private ColumnDescriptor numbers(
      ColumnFormat shape, ColumnValues values, SegmentWriteOutMedium medium) throws IOException {
    String name = shape.name();
    BitmapSerdeFactory bitmaps = spec.getBitmapSerdeFactory();
    CompressionStrategy compression = spec.getMetricCompression();
    ValueType type = shape.columnType().getType();
    ColumnPartSerde part =
        switch (type) {
          case LONG ->
              LongNumericColumnPartSerdeV2.serializerBuilder()
                  .withByteOrder(IndexIO.BYTE_ORDER)
                  .withBitmapSerdeFactory(bitmaps)
                  .withDelegate(
                      fill(
                          LongColumnSerializerV2.create(
                              name, medium, name, compression, spec.getLongEncoding(), bitmaps),
                          values))
                  .build();
          case FLOAT ->
              FloatNumericColumnPartSerdeV2.serializerBuilder()
                  .withByteOrder(IndexIO.BYTE_ORDER)
                  .withBitmapSerdeFactory(bitmaps)
                  .withDelegate(
                      fill(
                          FloatColumnSerializerV2.create(name, medium, name, compression, bitmaps),
                          values))
                  .build();
          default ->
              DoubleNumericColumnPartSerdeV2.serializerBuilder()
                  .withByteOrder(IndexIO.BYTE_ORDER)
                  .withBitmapSerdeFactory(bitmaps)
                  .withDelegate(
                      fill(
                          DoubleColumnSerializerV2.create(name, medium, name, compression, bitmaps),
                          values))
                  .build();
        };
    return ColumnDescriptor.builder().setValueType(type).addSerde(part).build();
  }

  @SuppressWarnings("unchecked") // Druid's codecs have raw types.
  private ColumnDescriptor sketches(
      ColumnFormat shape, ColumnValues values, SegmentWriteOutMedium medium) throws IOException {
    ComplexMetricSerde codec = DruidSerdes.codecOf(shape);
    Serializer filled =
        fill(
            codec.getSerializer(medium, shape.name(), spec),
            row ->
                values.get(row) instanceof byte[] bytes
                    ? codec.fromBytes(bytes, 0, bytes.length)
                    : null);
    return ColumnDescriptor.builder()
        .setValueType(ValueType.COMPLEX)
        .addSerde(
            ComplexColumnPartSerde.serializerBuilder()
                .withTypeName(shape.columnType().getComplexTypeName())
                .withDelegate(filled)
                .build())
        .build();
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
  void copy(ColumnFormat shape, OpenSegment source, List<String> entries) throws IOException {
    for (String entry : entries) {
      smoosher.add(entry, source.entry(entry));
    }
    columns.add(shape);
  }

  public void finish(Interval interval, SegmentMetadata metadata) throws IOException {
    List<ColumnFormat> named =
        columns.stream().filter(column -> !column.equals(ColumnFormat.TIME)).toList();
    List<String> dimensions =
        named.stream()
            .filter(column -> !column.is(ColumnFormat.Trait.METRIC))
            .map(ColumnFormat::name)
            .toList();
    List<String> all =
        Stream.concat(
                named.stream()
                    .filter(column -> column.is(ColumnFormat.Trait.METRIC))
                    .map(ColumnFormat::name),
                dimensions.stream())
            .toList();
    ByteArrayOutputStream index = new ByteArrayOutputStream();
    WritableByteChannel channel = java.nio.channels.Channels.newChannel(index);
    GenericIndexed.fromIterable(all, GenericIndexed.STRING_STRATEGY).writeTo(channel, smoosher);
    GenericIndexed.fromIterable(dimensions, GenericIndexed.STRING_STRATEGY)
        .writeTo(channel, smoosher);
    IndexMerger.SERIALIZER_UTILS.writeLong(channel, interval.start());
    IndexMerger.SERIALIZER_UTILS.writeLong(channel, interval.end());
    IndexMerger.SERIALIZER_UTILS.writeString(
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
