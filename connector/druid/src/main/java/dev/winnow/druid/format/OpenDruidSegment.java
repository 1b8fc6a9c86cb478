package dev.winnow.druid.format;

import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.time.Interval;
import dev.winnow.druid.segment.ColumnFormat;
import dev.winnow.druid.segment.SegmentBuilder;
import dev.winnow.druid.segment.SegmentMetadata;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.TimeColumn;
import dev.winnow.spark.write.OpenFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** Buffers a task's rows, because a column's dictionary is sorted before it is written. */
final class OpenDruidSegment implements OpenFile {
  /** About what one boxed value takes, besides its text or bytes. */
  private static final int VALUE_BYTES = 32;

  /** An executor's tasks may together fill one in this many parts of the heap. */
  private static final int HEAP_SHARE = 4;

  private final Opener opener;
  private final String path;
  private final Interval chunk;
  private final StructField[] fields;
  private final int timeOrdinal;
  private final TimeColumn time;
  private final LongUnaryOperator bucket;
  private final long maxRows;
  private final List<List<@Nullable Object>> columns;
  private long room;
  private long latest = Long.MIN_VALUE;
  private int rows;

  /**
   * Begins segments that are like the datasource's others.
   *
   * @param formats one for each column, the time among them
   */
  record Opener(DeepStorage storage, List<ColumnFormat> formats, SegmentMetadata metadata)
      implements OpenFile.Opener {

    @Override
    public OpenFile open(Directory directory, TableMetadata definition, Interval chunk) {
      return new OpenDruidSegment(this, storage.newPath(chunk), definition, chunk);
    }
  }

  private OpenDruidSegment(Opener opener, String path, TableMetadata definition, Interval chunk) {
    this.opener = opener;
    this.path = path;
    this.chunk = chunk;
    this.fields = Columns.of(definition).schema().fields();
    this.timeOrdinal = opener.formats.indexOf(ColumnFormat.TIME);
    this.time = Columns.of(definition).time();
    this.bucket = opener.metadata.queryGranularity();
    this.maxRows = Math.min(definition.settings().maxRows(), DruidFormat.MOST_ROWS);
    this.columns =
        Stream.<List<@Nullable Object>>generate(ArrayList::new).limit(fields.length).toList();
    Runtime jvm = Runtime.getRuntime();
    int cores = SparkEnv.get().conf().getInt("spark.executor.cores", jvm.availableProcessors());
    this.room = jvm.maxMemory() / HEAP_SHARE / Math.max(1, cores);
  }

  @Override
  public boolean takes(long millis) {
    return room > 0 && rows < maxRows && millis >= latest && chunk.contains(millis);
  }

  @Override
  public void write(InternalRow row) throws IOException {
    latest = time.millis(row, timeOrdinal);
    for (int i = 0; i < fields.length; i++) {
      DataType type = fields[i].dataType();
      if (i == timeOrdinal) {
        columns.get(i).add(Math.max(chunk.start(), bucket.applyAsLong(latest)));
      } else {
        Object value = row.isNullAt(i) ? null : row.get(i, type);
        columns.get(i).add(Conversions.toDruid(value, type, opener.formats.get(i)));
      }
    }
    room -=
        (long) VALUE_BYTES * fields.length
            + (row instanceof UnsafeRow packed ? packed.getSizeInBytes() : 0);
    rows++;
  }

  @Override
  public SegmentData finish() throws IOException {
    return SegmentData.of(chunk, new DataFile(path, opener.storage.push(path, this::build), rows));
  }

  private void build(Path directory) throws IOException {
    try (SegmentBuilder builder = new SegmentBuilder(directory, rows)) {
      for (int i = 0; i < fields.length; i++) {
        builder.add(opener.formats.get(i), columns.get(i)::get);
      }
      builder.finish(chunk, opener.metadata);
    }
  }

  @Override
  public void close() {
    columns.forEach(List::clear);
  }
}
