package dev.winnow.spark.parquet;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.StorageException;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.Segment;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.spark.execution.Spread;
import dev.winnow.spark.read.RowIdColumn;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.table.StoredTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.stream.IntStream;
import org.apache.commons.collections4.iterators.PeekingIterator;
import org.apache.commons.io.IOUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;
import scala.Tuple2;

/** A row for each of the {@link DistinctStrings} of some files, with its file's number. */
final class DistinctRows implements Iterator<Row> {
  private static final String VALUE = "value";

  private final ParquetProbe probe;
  private final String column;

  /** The first is the one that is open, or is to be opened next. */
  private final PeekingIterator<Tuple2<DataFile, Integer>> files;

  private @Nullable DistinctStrings strings;
  private @Nullable Row next;

  private DistinctRows(
      ParquetProbe probe, String column, Iterator<Tuple2<DataFile, Integer>> files) {
    this.probe = probe;
    this.column = column;
    this.files = new PeekingIterator<>(files);
    TaskContext.get()
        .addTaskCompletionListener((TaskCompletionListener) task -> IOUtils.closeQuietly(strings));
  }

  /** A query that reads any other column fails, so that it cannot miss a row. */
  static Dataset<Row> of(
      StoredTable table, Columns columns, List<Segment> files, StructField column) {
    ParquetProbe probe = new ParquetProbe(table.directory());
    String stored = columns.stored(column.name(), column.dataType()).name();
    List<Tuple2<DataFile, Integer>> numbered =
        IntStream.range(0, files.size())
            .mapToObj(i -> new Tuple2<>(files.get(i).content().file(), i))
            .toList();

    JavaRDD<Row> rows =
        Spread.MEDIUM
            .over(table.context(), numbered)
            .mapPartitions(some -> new DistinctRows(probe, stored, some));
    List<Column> named = new ArrayList<>();
    for (StructField field : columns.schema().fields()) {
      Column value =
          field.name().equals(column.name())
              ? functions.col(VALUE).cast(DataTypes.StringType)
              : functions.raise_error(functions.lit("Only one column was read"));
      named.add(value.cast(field.dataType()).as(field.name(), field.metadata()));
    }
    named.add(RowIdColumn.SEGMENT.column());
    named.add(functions.lit(0L).as(RowIdColumn.ROW.name()));
    StructType schema =
        new StructType()
            .add(VALUE, DataTypes.BinaryType)
            .add(RowIdColumn.SEGMENT.name(), DataTypes.IntegerType, false);
    return table.spark().createDataFrame(rows, schema).select(named.toArray(Column[]::new));
  }

  @Override
  public boolean hasNext() {
    while (next == null && files.hasNext()) {
      Tuple2<DataFile, Integer> current = files.element();
      try {
        next = read(current._1(), current._2());
      } catch (IOException | RuntimeException e) {
        String path = current._1().path();
        throw StorageException.ofReading("Cannot read " + probe.directory().resolve(path), path, e);
      }
    }
    return next != null;
  }

  /** Returns null at the end of the file, closes it, and moves to the next. */
  private @Nullable Row read(DataFile data, int number) throws IOException {
    if (strings == null) {
      strings =
          new DistinctStrings(probe.open(new StoredFile(data.path(), data.bytes(), 0)), column);
    }
    if (strings.next()) {
      return RowFactory.create(strings.value(), number);
    }
    strings.close();
    strings = null;
    files.next();
    return null;
  }

  @Override
  public Row next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    Row row = requireNonNull(next);
    next = null;
    return row;
  }
}
