package dev.winnow.spark.read;

import dev.winnow.core.StorageException;
import dev.winnow.core.WinnowException;
import dev.winnow.core.log.LostFiles;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.splice.SourceFile;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.ParquetFiles;
import dev.winnow.spark.schema.Columns;
import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.filter2.compat.FilterCompat;
import org.apache.parquet.filter2.predicate.FilterPredicate;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.ParquetInputFormat;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.SeekableInputStream;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.execution.datasources.parquet.ParquetReadSupport;
import org.apache.spark.sql.execution.datasources.parquet.VectorizedParquetRecordReader;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import scala.Option;

/**
 * Reads the live rows of one split with Spark's vectorised reader. Its settings are fixed, so that
 * the session's cannot make it skip a file or read one differently.
 */
final class SplitReader implements Closeable {
  private static final int BATCH_ROWS = Batches.ROWS;

  private final Directory directory;
  private final Split split;
  private final Batches parquet;
  private final RoaringBitmap skipped;

  /** Null if no positions are needed, or if the batches have them in their last column. */
  private final @Nullable RowCounter counter;

  private final byte[] window = new byte[BATCH_ROWS];
  private final int[] selected = new int[BATCH_ROWS];
  private final ColumnarBatch read;
  private final ColumnarBatch whole;
  private final ColumnarBatch masked;
  private ColumnarBatch batch;
  private final RoaringBitmap rowGroupStarts = new RoaringBitmap();

  SplitReader(SegmentReaderFactory scan, Split split) {
    this.directory = scan.directory();
    this.split = split;
    Open open;
    try {
      skipped = split.content().readHidden(directory);
      open = open(scan);
    } catch (IOException | RuntimeException e) {
      throw unreadable(e);
    }
    parquet = open.batches;
    counter = open.counter;
    read = parquet.batch();
    ColumnVector[] vectors = arrange(scan, open.view);
    whole = new ColumnarBatch(vectors);
    Stream<ColumnVector> views = Stream.of(vectors).map(all -> new SelectedVector(all, selected));
    masked = new ColumnarBatch(views.toArray(ColumnVector[]::new));
    batch = whole;
  }

  private record Open(Batches batches, FileDialect.View view, @Nullable RowCounter counter) {}

  private Open open(SegmentReaderFactory scan) throws IOException {
    DataFile file = split.content().file();
    Configuration settings = settings();
    InputFile input = ParquetFiles.input(directory, file.path(), file.bytes());
    SeekableInputStream stream = input.newStream();
    boolean handedOver = false;
    try {
      var range = HadoopReadOptions.builder(settings).withRange(split.start(), split.end()).build();
      FileDialect.View view =
          scan.dialect().view(file.path(), ParquetFileReader.readFooter(input, range, stream));
      ParquetMetadata footer = view.footer();
      settings.setBoolean(
          ParquetInputFormat.COLUMN_INDEX_FILTERING_ENABLED, canSkipPages(stream, footer));
      Calendars calendars = Calendars.of(view);
      footer.getBlocks().forEach(group -> rowGroupStarts.add((int) group.getRowIndexOffset()));
      Optional<FilterPredicate> predicate =
          FileFilters.translate(scan.filters(), footer, calendars);
      ParquetReadOptions filtered = options(settings, predicate);
      // Parquet logs each predicate that its reader is given, so keys choose their row groups here.
      Optional<FilterPredicate> keys = FileFilters.translate(scan.keys(), footer, calendars);
      if (keys.isPresent()) {
        SourceFile source = SourceFile.of(input, stream, footer, filtered);
        footer = new ParquetMetadata(footer.getFileMetaData(), source.rowGroupsFor(keys.get()));
      }
      StructType stored = view.readAs(scan.stored());
      Optional<LateMaterialization> late =
          LateMaterialization.of(scan, input, stream, footer, filtered);
      Optional<Batches> found = late.flatMap(LateMaterialization::matches);
      if (found.isPresent()) {
        return new Open(found.get(), view, null);
      }
      if (late.isPresent()) {
        // Each row group that is left has a match, so Bloom filters would rule out no more.
        settings.setBoolean(ParquetInputFormat.BLOOM_FILTERING_ENABLED, false);
        predicate = late.get().predicate(calendars);
        skipped.or(late.get().skipped());
        footer = late.get().footer();
        stored = late.get().columns();
      }
      boolean byRecords = RecordBatches.isNeeded(footer, stored);
      RowCounter rows = null;
      if (!skipped.isEmpty()
          || List.of(scan.schema().fieldNames()).contains(RowIdColumn.ROW.name())) {
        if (byRecords || predicate.isEmpty()) {
          rows = new RowCounter(footer.getBlocks());
        } else {
          // Only the reader knows which pages a predicate leaves out.
          stored =
              stored.add(ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME(), DataTypes.LongType);
        }
      }
      settings.set(ParquetReadSupport.SPARK_ROW_REQUESTED_SCHEMA(), Columns.asSetting(stored));
      Batches batches;
      if (byRecords) {
        ParquetReadOptions options = options(settings, Optional.empty());
        batches =
            new RecordBatches(
                new ParquetFileReader(input, footer, options, stream), stored, settings, calendars);
      } else {
        predicate.ifPresent(some -> ParquetInputFormat.setFilterPredicate(settings, some));
        batches = vectorized(stream, footer, settings, calendars);
      }
      handedOver = true;
      return new Open(batches, view, rows);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    } finally {
      if (!handedOver) {
        stream.close();
      }
    }
  }

  /**
   * Spark 4.1 misreads a page of deltas that it skips into, which Winnow's own files never have it
   * do.
   */
  private static boolean canSkipPages(SeekableInputStream stream, ParquetMetadata footer) {
    return ParquetFiles.isSealed(stream)
        || footer.getBlocks().stream()
            .flatMap(group -> group.getColumns().stream())
            .flatMap(chunk -> chunk.getEncodings().stream())
            .noneMatch(encoding -> encoding.name().startsWith("DELTA_"));
  }

  private static ParquetReadOptions options(
      Configuration settings, Optional<FilterPredicate> predicate) {
    return HadoopReadOptions.builder(settings)
        .withRecordFilter(predicate.map(FilterCompat::get).orElse(FilterCompat.NOOP))
        .build();
  }

  private Batches vectorized(
      SeekableInputStream stream,
      ParquetMetadata footer,
      Configuration settings,
      Calendars calendars)
      throws IOException, InterruptedException {
    DataFile file = split.content().file();
    Path path = directory.resolve(file.path());
    var reader =
        new VectorizedParquetRecordReader(
            null,
            calendars.times().mode().toString(),
            calendars.times().timeZone(),
            calendars.int96().mode().toString(),
            calendars.int96().timeZone(),
            false,
            Batches.rowsFor(footer));
    FileStatus status = new FileStatus(file.bytes(), false, 0, 0, 0, path);
    reader.initialize(
        new FileSplit(path, split.start(), split.bytes(), new String[0]),
        new TaskAttemptContextImpl(settings, new TaskAttemptID()),
        Option.apply(HadoopInputFile.fromStatus(status, directory.configuration())),
        Option.apply(stream),
        Option.apply(footer));
    return new Batches() {
      @Override
      public ColumnarBatch batch() {
        return reader.resultBatch();
      }

      @Override
      public boolean next() throws IOException {
        return reader.nextBatch();
      }

      @Override
      public void close() throws IOException {
        reader.close();
      }
    };
  }

  private Configuration settings() {
    // A JobConf, or Hadoop would copy it into one and load its own defaults for every file.
    Configuration settings = new JobConf(false);
    settings.set(ParquetInputFormat.READ_SUPPORT_CLASS, ParquetReadSupport.class.getName());
    settings.setBoolean(SQLConf.CASE_SENSITIVE().key(), true);
    settings.setBoolean(SQLConf.IGNORE_MISSING_PARQUET_FIELD_ID().key(), true);
    settings.setBoolean(SQLConf.PARQUET_BINARY_AS_STRING().key(), false);
    settings.setBoolean(SQLConf.PARQUET_INT96_AS_TIMESTAMP().key(), true);
    settings.setBoolean(SQLConf.PARQUET_INFER_TIMESTAMP_NTZ_ENABLED().key(), true);
    settings.setBoolean(SQLConf.LEGACY_PARQUET_NANOS_AS_LONG().key(), false);
    settings.setBoolean(ParquetInputFormat.PAGE_VERIFY_CHECKSUM_ENABLED, true);
    // That filter trusts a dictionary without its checksum, and late materialisation is quicker.
    settings.setBoolean(ParquetInputFormat.DICTIONARY_FILTERING_ENABLED, false);
    settings.setBoolean(ParquetInputFormat.HADOOP_VECTORED_IO_ENABLED, !directory.isLocal());
    return settings;
  }

  private ColumnVector[] arrange(SegmentReaderFactory scan, FileDialect.View view) {
    ConstantColumnVector segment = new ConstantColumnVector(BATCH_ROWS, DataTypes.IntegerType);
    segment.setInt(split.segment());
    List<ColumnVector> vectors = new ArrayList<>();
    int next = 0;
    for (String name : scan.schema().fieldNames()) {
      if (RowIdColumn.isOne(name)) {
        vectors.add(name.equals(RowIdColumn.ROW.name()) ? positions() : segment);
      } else {
        vectors.add(view.values(scan.stored().apply(next), read.column(next)));
        next++;
      }
    }
    return vectors.toArray(ColumnVector[]::new);
  }

  private ColumnVector positions() {
    return counter == null ? read.column(read.numCols() - 1) : counter.positions();
  }

  boolean next() {
    try {
      if (!parquet.next()) {
        return false;
      }
    } catch (IOException | RuntimeException e) {
      throw unreadable(e);
    }
    int rows = read.numRows();
    if (counter != null) {
      counter.count(rows);
    }
    int visible = skipped.isEmpty() ? rows : selectVisible(rows);
    batch = visible == rows ? whole : masked;
    batch.setNumRows(visible);
    return true;
  }

  private int selectVisible(int rows) {
    ColumnVector positions = positions();
    int visible = 0;
    // A batch spans few rows of the file, unless pages were left out of it.
    for (int row = 0; row < rows; ) {
      long first = positions.getLong(row);
      Arrays.fill(window, (byte) 0);
      skipped.forEachInRange(
          (int) first, BATCH_ROWS, position -> window[(int) (position - first)] = 1);
      for (long offset;
          row < rows && (offset = positions.getLong(row) - first) < BATCH_ROWS;
          row++) {
        selected[visible] = row;
        visible += 1 - window[(int) offset];
      }
    }
    return visible;
  }

  /** In a scan without filters, no batch has rows of two row groups. */
  boolean startsRowGroup(int position) {
    return position == 0 || rowGroupStarts.contains(position);
  }

  ColumnarBatch batch() {
    return batch;
  }

  private WinnowException unreadable(Exception cause) {
    String path = split.content().file().path();
    WinnowException failure =
        StorageException.ofReading("Cannot read " + directory.resolve(path), path, cause);
    LostFiles.requireNotLost(failure, directory);
    return failure;
  }

  @Override
  public void close() throws IOException {
    parquet.close();
  }
}
