package dev.winnow.spark.read;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.WinnowException;
import dev.winnow.core.storage.Directory;
import dev.winnow.spark.error.SparkFacingException;
import dev.winnow.spark.schema.Columns;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.read.InputPartition;
import org.apache.spark.sql.connector.read.PartitionReader;
import org.apache.spark.sql.connector.read.PartitionReaderFactory;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * The reader factory of a scan. A task reads its splits one after another.
 *
 * @param schema what the query asked for, position columns included
 * @param stored the same without the position columns, by the names in the files
 * @param time the time column, by its name in the files; null unless pages can be chosen by it
 * @param keys filters whose values no log may show
 * @param aggregate what is made of those columns; null to give their rows
 */
record SegmentReaderFactory(
    Directory directory,
    FileDialect dialect,
    StructType schema,
    StructType stored,
    @Nullable StructField time,
    List<Filter> filters,
    List<Filter> keys,
    @Nullable PartialAggregate aggregate)
    implements PartitionReaderFactory {

  @Override
  public boolean supportColumnarReads(InputPartition partition) {
    return true;
  }

  /** The reader of some columns, which may be followed by the row id columns. */
  static SegmentReaderFactory of(
      Directory directory,
      FileDialect dialect,
      Columns all,
      StructType requested,
      List<Filter> filters,
      List<Filter> keys) {
    StructField[] data =
        Stream.of(requested.fields())
            .filter(field -> !RowIdColumn.isOne(field.name()))
            .toArray(StructField[]::new);
    StructField time =
        dialect.equals(FileDialect.OWN) && all.time().exists()
            ? all.stored(all.time().name(), all.time().type())
            : null;
    return new SegmentReaderFactory(
        directory,
        dialect,
        requested,
        all.stored(new StructType(data)),
        time,
        List.copyOf(filters),
        List.copyOf(keys),
        null);
  }

  SegmentReaderFactory with(@Nullable PartialAggregate other) {
    return new SegmentReaderFactory(directory, dialect, schema, stored, time, filters, keys, other);
  }

  List<Filter> allFilters() {
    return Stream.concat(keys.stream(), filters.stream()).toList();
  }

  @Override
  public PartitionReader<InternalRow> createReader(InputPartition partition) {
    throw new UnsupportedOperationException("Segments are read in batches");
  }

  @Override
  public PartitionReader<ColumnarBatch> createColumnarReader(InputPartition partition) {
    Iterator<Split> splits = ((SegmentScan.Task) partition).splits().iterator();
    PartitionReader<ColumnarBatch> rows =
        inTurn(
            () ->
                splits.hasNext()
                    ? Optional.of(new SplitReader(this, splits.next()))
                    : Optional.empty());
    return aggregate == null ? rows : new GroupedBatches(rows, aggregate);
  }

  /** Takes what opens the next reader, if there is one. */
  static PartitionReader<ColumnarBatch> inTurn(Supplier<Optional<SplitReader>> opener) {
    return new PartitionReader<>() {
      private @Nullable SplitReader current;

      @Override
      public boolean next() throws IOException {
        try {
          return nextBatch();
        } catch (WinnowException e) {
          throw new SparkFacingException(e);
        }
      }

      private boolean nextBatch() throws IOException {
        while (current == null || !current.next()) {
          close();
          current = opener.get().orElse(null);
          if (current == null) {
            return false;
          }
        }
        return true;
      }

      @Override
      public ColumnarBatch get() {
        return requireNonNull(current).batch();
      }

      @Override
      public void close() throws IOException {
        if (current != null) {
          current.close();
          current = null;
        }
      }
    };
  }
}
