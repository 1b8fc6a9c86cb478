package dev.winnow.spark.people;

import java.io.Serializable;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/** Takes people out of rows. For one thread. */
public interface RowFilter {
  /** The very same row if it stays as it is, a copy without some mentions, or null if it goes. */
  @Nullable InternalRow apply(InternalRow row);

  /** Makes one in each task. */
  interface Factory extends Serializable {
    RowFilter of(PeopleLayout layout);
  }
}
