package dev.winnow.spark.people;

import dev.winnow.core.model.ColumnHistory;
import dev.winnow.spark.read.FileRows;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/** Takes people out of rows. For one thread. */
public interface RowFilter {
  /** The very same row if it stays as it is, a copy without some mentions, or null if it goes. */
  @Nullable InternalRow apply(InternalRow row);

  /** Tests, if there are any, of which a row must pass one for the filter to touch it. */
  default List<FileRows.ColumnTest> anyOf() {
    return List.of();
  }

  /** Makes one in each task, for rows whose columns have had some history. */
  interface Factory extends Serializable {
    RowFilter of(PeopleLayout layout, ColumnHistory history);
  }
}
