package dev.winnow.spark.write;

import dev.winnow.core.model.Content;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Provenance;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.splice.RowGroup;
import dev.winnow.core.splice.SegmentEncoding;
import dev.winnow.core.splice.Splicer;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.SealedOutput;
import dev.winnow.core.time.Interval;
import dev.winnow.spark.schema.Columns;
import java.io.IOException;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;

/** One Parquet file being written, which knows when it is full by the bytes that it has flushed. */
public final class SegmentFile implements OpenFile {
  /** A file can only be measured at the end of a row group, so it needs several. */
  private static final int LEAST_ROW_GROUPS = 8;

  /** With fewer rows than this, a row group's own headers would outweigh them. */
  private static final int LEAST_ROWS = 100;

  private static final int MOST_ROWS_UNMEASURED = 1000;

  private final String path;
  private final Interval chunk;
  private final Provenance provenance;
  private final long targetBytes;
  private final long maxRows;
  private final SealedOutput output;
  private final Splicer file;
  private final StructType stored;
  private final Shredder shredder;
  private final Set<String> bloomFiltered;
  private RowGroup rowGroup;

  private long nextMeasure;
  private long rows;

  private boolean full;

  SegmentFile(Directory directory, String path, Definition definition, Interval chunk)
      throws IOException {
    TableProperties settings = definition.settings();
    Columns columns = Columns.of(definition);
    this.path = path;
    this.chunk = chunk;
    this.provenance =
        Provenance.writtenUnder(definition).sortedBy(columns.ids(settings.clusterBy()));
    this.targetBytes = settings.targetBytes();
    this.maxRows = settings.maxRows();
    this.output = new SealedOutput(directory, path);
    this.bloomFiltered =
        settings.subject().map(columns::require).map(Columns::storedName).stream()
            .collect(Collectors.toSet());
    this.stored = columns.stored();
    this.shredder = new Shredder(stored);
    this.file = new Splicer(output, Shredder.parquetSchema(stored));
    beginRowGroup();
  }

  private void beginRowGroup() {
    rowGroup = file.newRowGroup(bloomFiltered);
    shredder.fill(rowGroup);
    nextMeasure = 1;
  }

  private void endRowGroup() throws IOException {
    shredder.flush();
    file.append(rowGroup);
  }

  @Override
  public boolean takes(long millis) {
    return !full && rows < maxRows && chunk.contains(millis);
  }

  @Override
  public void write(InternalRow row) throws IOException {
    shredder.write(row);
    rows++;
    if (rowGroup.rows() >= nextMeasure) {
      measure();
    }
  }

  private void measure() throws IOException {
    long buffered = rowGroup.getBufferedSize();
    long room =
        Math.min(SegmentEncoding.ROW_GROUP_BYTES, targetBytes / LEAST_ROW_GROUPS) - buffered;
    if (room > 0 || rowGroup.rows() < LEAST_ROWS) {
      // Next when about half of the room has gone.
      nextMeasure =
          rowGroup.rows()
              + Math.min(MOST_ROWS_UNMEASURED, room * rowGroup.rows() / (2 * buffered + 1));
      return;
    }
    long before = output.bytes();
    endRowGroup();
    // Full if one more row group like this one would leave it further from the target.
    full = output.bytes() + (output.bytes() - before) / 2 >= targetBytes;
    beginRowGroup();
  }

  @Override
  public Content finish() throws IOException {
    try (file) {
      endRowGroup();
      file.finish(Shredder.keyValues(stored));
    }
    return new Content(chunk, new DataFile(path, output.bytes(), rows), null, provenance);
  }

  @Override
  public void abandon() throws IOException {
    file.close();
  }
}
