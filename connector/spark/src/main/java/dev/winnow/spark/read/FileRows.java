package dev.winnow.spark.read;

import dev.winnow.core.StorageException;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.storage.Directory;
import dev.winnow.spark.schema.Columns;
import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.function.ObjIntConsumer;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Reads one file inside a task, with no query around it. */
public interface FileRows extends Serializable {
  /**
   * Gives every stored row, hidden or not, with its position. A row is good only during its call.
   *
   * @param columns some of the table's top-level columns, whole
   */
  void forEach(SegmentData content, StructType columns, ObjIntConsumer<InternalRow> action);

  /** For Winnow's own files, which have some of a definition's columns. */
  static FileRows ofParquet(Directory directory, Columns all) {
    return (content, columns, action) -> {
      StructField time =
          all.stored(new StructType().add(all.time().name(), all.time().type())).apply(0);
      SegmentReaderFactory scan =
          new SegmentReaderFactory(
              directory, columns, all.stored(columns), time, List.of(), List.of());
      try (SplitReader reader = new SplitReader(scan, Split.whole(0, content.withMask(null)))) {
        int position = 0;
        while (reader.next()) {
          ColumnarBatch batch = reader.batch();
          for (int row = 0; row < batch.numRows(); row++) {
            action.accept(batch.getRow(row), position++);
          }
        }
      } catch (IOException e) {
        String path = content.file().path();
        throw StorageException.ofReading("Cannot read " + directory.resolve(path), path, e);
      }
    };
  }
}
