package dev.winnow.spark.table;

import dev.winnow.core.compact.SegmentSlice;
import dev.winnow.core.model.ColumnHistory;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.StripMethod;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.splice.FileEdit;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.store.FileSwap;
import dev.winnow.core.store.LogFeature;
import dev.winnow.core.store.Parallel;
import dev.winnow.core.store.Replacement;
import dev.winnow.core.time.Interval;
import dev.winnow.spark.read.FileRows;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.StripTarget;
import dev.winnow.spark.write.BroadcastLedger;
import dev.winnow.spark.write.OpenFile;
import dev.winnow.spark.write.SegmentWriterFactory;
import dev.winnow.spark.write.WriteDistribution;
import dev.winnow.spark.write.WrittenFiles;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** How the rows of segments are read, written and rewritten. None of this commits anything. */
public interface SegmentFormat {
  StoredTable table();

  /** Where new files go. */
  Directory directory();

  /** A scan of some segments' live rows, which can also give the {@link RowIdColumn}s. */
  ScanBuilder scan(Columns columns, List<Segment> segments);

  /** Leaves out files whose statistics show that no string of a top-level column has a prefix. */
  default List<Segment> mayHavePrefix(
      TableMetadata definition, List<Segment> files, StructField column, String prefix) {
    return files;
  }

  /** For the search for people, which only a table with properties can declare. */
  default FileRows fileRows(Columns columns) {
    throw LogFeature.POLICY.missingIn(table().store().name(), "search for people");
  }

  /** Refuses to have people declared in a column whose values the files do not give back. */
  default void requireSearchable(StructField column) {}

  /** Refuses a strip that the files cannot take, whatever the table's columns allow. */
  default void requireStrippable(StripTarget target, StripMethod method) {}

  /** The factory of new files. Throws if the format cannot store such a table. */
  OpenFile.Opener opener(TableMetadata definition);

  /** The live rows of some segments, followed by the two {@link RowIdColumn}s. */
  default Dataset<Row> read(TableMetadata definition, List<Segment> segments) {
    return SegmentFrames.read(this, definition, segments);
  }

  default SegmentWriterFactory writers(TableMetadata definition, @Nullable BroadcastLedger ledger) {
    return new SegmentWriterFactory(directory(), opener(definition), definition, ledger);
  }

  /** Writes rows into new files. Extra columns for the {@link WriteDistribution} may follow. */
  default WrittenFiles write(SegmentWriterFactory writers, Dataset<Row> rows) {
    return SegmentFrames.writeByChunk(table(), writers, rows);
  }

  /** The same without a shuffle or a sort, so that the files have the rows in their given order. */
  default WrittenFiles writeAsTheyCome(SegmentWriterFactory writers, Dataset<Row> rows) {
    return SegmentFrames.write(table(), writers, WriteDistribution.NONE, rows);
  }

  /**
   * Writes the rows that a filter leaves of some segments afresh, sorted and cut into chunks.
   *
   * @param layout the table's definition, with the properties to write by
   */
  List<SegmentData> reencode(
      TableMetadata layout, List<Segment> inputs, UnaryOperator<Dataset<Row>> filter);

  Inspector inspector();

  Rewriter rewriter(TableMetadata definition);

  /**
   * Makes calls that each open a segment. By default that is cheap, and a few stay on the driver.
   */
  default <I, O> List<O> forEachSegment(List<I> items, Parallel.Call<I, O> call) {
    return table().map(items, call);
  }

  /** Lets go of any rows that Spark has cached under other names than the table's. */
  default void invalidateCaches() {}

  /** Deletes files, and returns only if every one is known to be gone. */
  void delete(List<String> paths);

  /** Makes new segment data from old, inside a task. */
  interface Rewriter extends Serializable {
    /** How many of some row positions are not deleted. */
    long countVisible(SegmentData content, RoaringBitmap rows);

    /**
     * Copies a segment's visible rows to a new file with an edit applied, or returns nothing if no
     * row is left. Columns that the table no longer has are left behind.
     */
    Optional<SegmentData> rewrite(SegmentData content, FileEdit edit);

    /** Copies pieces of segments into one new file, or returns nothing if they have no rows. */
    Optional<DataFile> join(Interval chunk, List<SegmentSlice> pieces);

    /** A segment with nothing in its file but its visible rows and the table's columns. */
    default Replacement compacted(Segment segment) {
      SegmentData content = segment.content();
      ColumnHistory history = withoutDropped(content.provenance());
      Optional<SegmentData> output =
          join(content.interval(), List.of(new SegmentSlice(content, 0, 1, true, 0)))
              .map(file -> new SegmentData(content.interval(), file, null, history));
      return new Replacement(List.of(segment), output.stream().toList(), 0);
    }

    /** Deletes some live rows of a segment, by the cheapest means. */
    Replacement hide(Segment segment, RoaringBitmap rows);

    /** Notes that a rewrite has left the table's dropped columns behind. */
    ColumnHistory withoutDropped(ColumnHistory history);

    /** Rewrites a segment without some rows, which may already be deleted. */
    default Replacement without(Segment segment, RoaringBitmap rows) {
      List<SegmentData> output =
          rewrite(segment.content(), FileEdit.removing(rows)).stream().toList();
      return new Replacement(List.of(segment), output, countVisible(segment.content(), rows));
    }

    /**
     * Edits a file for all the records that share it. Every row and column that the edit does not
     * name stays, hidden or dropped as it may be, because older commits still show it.
     */
    FileSwap editInPlace(List<Segment> sharing, FileEdit edit, ColumnHistory history);
  }
}
