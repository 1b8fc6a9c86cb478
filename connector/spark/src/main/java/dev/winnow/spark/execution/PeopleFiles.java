package dev.winnow.spark.execution;

import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.spark.people.FileEditBuilder;
import dev.winnow.spark.people.PeopleLayout;
import dev.winnow.spark.people.RowFilter;
import dev.winnow.spark.read.FileRows;
import java.io.Serializable;
import org.apache.spark.sql.catalyst.InternalRow;
import org.roaringbitmap.RoaringBitmap;

/**
 * Reads the files of one incarnation inside a task, and knows where people are in them.
 *
 * @param definition has every column that the files may hold
 */
public record PeopleFiles(TableMetadata definition, FileRows rows, PeopleLayout layout)
    implements Serializable {
  /** What a filter takes out of a file, but for some rows that must stay as they are. */
  @SuppressWarnings("ReferenceEquality")
  public FileEditBuilder filter(
      SegmentData content, RowFilter.Factory filters, RoaringBitmap spared) {
    PeopleLayout read = layout.narrowed(field -> false);
    RowFilter filter = filters.of(read, content.provenance());
    FileEditBuilder edit = new FileEditBuilder(read.schema());
    rows.forEach(
        content,
        read.schema(),
        filter.anyOf(),
        (row, position) -> {
          InternalRow left = filter.apply(row);
          if (left != row && !spared.contains(position)) {
            edit.add(position, row, left);
          }
        });
    return edit;
  }
}
