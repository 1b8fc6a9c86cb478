package dev.winnow.core.splice;

import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IntervalSet;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToIntFunction;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.filter2.bloomfilterlevel.BloomFilterImpl;
import org.apache.parquet.filter2.predicate.FilterPredicate;
import org.apache.parquet.filter2.predicate.LogicalInverseRewriter;
import org.apache.parquet.filter2.statisticslevel.StatisticsFilter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ColumnPath;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.internal.column.columnindex.ColumnIndex;
import org.apache.parquet.internal.column.columnindex.OffsetIndex;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.SeekableInputStream;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.roaringbitmap.RoaringBitmap;

/** A segment file that is open for splicing. */
public final class SourceFile implements Closeable {
  private final InputFile file;
  private final SeekableInputStream stream;
  private final ParquetFileReader reader;

  private SourceFile(InputFile file, SeekableInputStream stream, ParquetFileReader reader) {
    this.file = file;
    this.stream = stream;
    this.reader = reader;
  }

  public static SourceFile open(InputFile file) throws IOException {
    SeekableInputStream stream = file.newStream();
    try {
      var options = ParquetReadOptions.builder(new PlainParquetConfiguration()).build();
      return new SourceFile(file, stream, ParquetFileReader.open(file, options, stream));
    } catch (IOException | RuntimeException e) {
      stream.close();
      throw e;
    }
  }

  /** The row groups that pass the options' filter. Closing it closes the stream. */
  public static SourceFile of(
      InputFile file,
      SeekableInputStream stream,
      ParquetMetadata footer,
      ParquetReadOptions options)
      throws IOException {
    return new SourceFile(file, stream, new ParquetFileReader(file, footer, options, stream));
  }

  static ColumnChunkMetaData chunk(BlockMetaData rowGroup, String column) {
    return rowGroup.getColumns().stream()
        .filter(chunk -> chunk.getPath().equals(ColumnPath.get(column)))
        .findFirst()
        .orElseThrow();
  }

  /** The min/max ranges of an INT64 column's pages that hold {@code rows}, by its page index. */
  public Optional<IntervalSet> boundsOfPages(
      String column, List<BlockMetaData> rowGroups, RoaringBitmap rows) throws IOException {
    List<Interval> bounds = new ArrayList<>();
    for (BlockMetaData rowGroup :
        schema().containsField(column) ? rowGroups : List.<BlockMetaData>of()) {
      ColumnChunkMetaData chunk = chunk(rowGroup, column);
      ColumnIndex index = reader.readColumnIndex(chunk);
      OffsetIndex pages = reader.readOffsetIndex(chunk);
      if (index == null
          || pages == null
          || chunk.getStatistics().getNumNulls() != 0
          || chunk.getPrimitiveType().getPrimitiveTypeName() != PrimitiveTypeName.INT64) {
        return Optional.empty();
      }
      long first = rowGroup.getRowIndexOffset();
      List<ByteBuffer> minimums = index.getMinValues();
      List<ByteBuffer> maximums = index.getMaxValues();
      for (int page = 0; page < pages.getPageCount(); page++) {
        long end = first + pages.getLastRowIndex(page, rowGroup.getRowCount()) + 1;
        if (rows.intersects(first + pages.getFirstRowIndex(page), end)) {
          long min = minimums.get(page).order(ByteOrder.LITTLE_ENDIAN).getLong(0);
          long max = maximums.get(page).order(ByteOrder.LITTLE_ENDIAN).getLong(0);
          bounds.add(new Interval(min, max + 1));
        }
      }
    }
    return Optional.of(IntervalSet.of(bounds));
  }

  public MessageType schema() {
    return reader.getFileMetaData().getSchema();
  }

  public List<BlockMetaData> rowGroups() {
    return reader.getRowGroups();
  }

  /** The row groups whose statistics and Bloom filters allow a match. */
  public List<BlockMetaData> rowGroupsFor(FilterPredicate predicate) {
    FilterPredicate withoutNot = LogicalInverseRewriter.rewrite(predicate);
    return rowGroups().stream().filter(group -> !canDrop(group, withoutNot)).toList();
  }

  /** False if the statistics of a top-level column of strings show that none has a prefix. */
  public boolean mayHavePrefix(String column, String prefix) {
    byte[] start = prefix.getBytes(StandardCharsets.UTF_8);
    ToIntFunction<byte[]> order =
        bound ->
            Arrays.compareUnsigned(
                bound, 0, Math.min(bound.length, start.length), start, 0, start.length);
    return !schema().containsField(column)
        || rowGroups().stream()
            .map(group -> chunk(group, column))
            .anyMatch(
                chunk -> {
                  Statistics<?> values = chunk.getStatistics();
                  return values.hasNonNullValue()
                      ? order.applyAsInt(values.getMinBytes()) <= 0
                          && order.applyAsInt(values.getMaxBytes()) >= 0
                      : values.getNumNulls() != chunk.getValueCount();
                });
  }

  private boolean canDrop(BlockMetaData group, FilterPredicate test) {
    return StatisticsFilter.canDrop(test, group.getColumns())
        || BloomFilterImpl.canDrop(
            test, group.getColumns(), reader.getBloomFilterDataReader(group));
  }

  Map<String, String> keyValues() {
    return reader.getFileMetaData().getKeyValueMetaData();
  }

  RawFile raw() throws IOException {
    return new RawFile(file, stream, Footer.read(stream, file.getLength()), Origin.WINNOW);
  }

  Window newWindow() throws IOException {
    return new Window(stream, file.getLength(), Window.reachIn(file));
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }
}
