package dev.winnow.spark.source;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.time.IntervalSet;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.TimeColumn;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.write.WrittenFiles;
import java.time.ZoneId;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.TimestampType;

/**
 * An overwrite of the chunks that get rows. In a session whose time zone is not the table's, a day
 * spans two chunks, and replacing both would take half of the days before and after.
 */
record DynamicOverwrite(StoredTable table, TableMetadata definition) {
  /** The rows to replace. Fails if a local day would only lose rows. */
  Column replacedBy(WrittenFiles written) {
    TimeColumn time = Columns.of(definition).time();
    Column chunks = time.within(IntervalSet.of(written.chunks()));
    ZoneId session =
        DateTimeUtils.getZoneId(table.spark().sessionState().conf().sessionLocalTimeZone());
    ZoneId own = definition.settings().zone();
    if (!(time.type() instanceof TimestampType) || session.getRules().equals(own.getRules())) {
      return chunks;
    }
    Column day = functions.to_date(time.column()).cast(DataTypes.StringType).as("day");
    List<Segment> added = written.contents().stream().map(Segment::uncommitted).toList();
    Dataset<Row> replaced =
        table.format().read(definition, table.snapshot().segments()).filter(chunks);
    Dataset<Row> writtenDays = table.format().read(definition, added).select(day);
    List<Row> emptied = replaced.select(day).except(writtenDays).orderBy("day").takeAsList(1);
    if (!emptied.isEmpty()) {

      throw new InvalidInputException(
          "Will not overwrite the chunks that get rows",
          "they are cut in the time zone "
              + own
              + " and the session's is "
              + session
              + ", so rows of "
              + emptied.get(0).getString(0)
              + " would go, although that day gets none",
          "Overwrite by a condition on the time, or set the session's time zone to the table's");
    }
    return chunks;
  }
}
