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
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * Gathers a task's rows in memory, since a column's dictionary is sorted before any of it is
 * written.
 */
final class OpenDruidSegment implements OpenFile {
  /** About what one boxed value takes, besides its text or bytes. */
  private static final int VALUE_BYTES = 32;

  /** The share of the heap that the tasks of an executor may fill between them is one in this. */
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
   * @param shapes one for each column, the time among them
   */
  record Opener(DeepStorage storage, List<ColumnFormat> shapes, SegmentMetadata metadata)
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
    this.timeOrdinal = opener.shapes.indexOf(ColumnFormat.TIME);
    this.time = Columns.of(definition).time();
    this.bucket = opener.metadata.queryGranularity();
    this.maxRows = Math.min(definition.settings().maxRows(), DruidFormat.MOST_ROWS);
    this.columns =
        Stream.<List<@Nullable Object>>generate(ArrayList::new).limit(fields.length).toList();
    this.room =
        Runtime.getRuntime().maxMemory()
            / HEAP_SHARE
            / Math.max(
                1,
                org.apache.spark.SparkEnv.get()
                    .conf()
                    .getInt("spark.executor.cores", Runtime.getRuntime().availableProcessors()));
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
      columns
          .get(i)
          .add(
              i == timeOrdinal
                  ? (Object) Math.max(chunk.start(), bucket.applyAsLong(latest))
                  : Conversions.toDruid(
                      row.isNullAt(i) ? null : row.get(i, type), type, opener.shapes.get(i)));
    }
    room -=
        (long) VALUE_BYTES * fields.length
            + (row instanceof UnsafeRow packed ? packed.getSizeInBytes() : 0);
    rows++;
  }

  @Override
  public SegmentData finish() throws IOException {
    long bytes =
        opener.storage.push(
            path,
            directory -> {
              try (SegmentBuilder builder = new SegmentBuilder(directory, rows)) {
                for (int i = 0; i < fields.length; i++) {
                  builder.add(opener.shapes.get(i), columns.get(i)::get);
                }
                builder.finish(chunk, opener.metadata);
              }
            });
    return SegmentData.of(chunk, new DataFile(path, bytes, rows));
  }

  @Override
  public void close() {
    columns.forEach(List::clear);
  }
}
