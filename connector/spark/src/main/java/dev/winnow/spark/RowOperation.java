package dev.winnow.spark;

import dev.winnow.core.change.Replacement;
import dev.winnow.core.change.Swap;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.TableProperties;
import dev.winnow.spark.intake.Intake;
import dev.winnow.spark.read.Position;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.table.Feature;
import dev.winnow.spark.table.SegmentFormat;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.write.Arrangement;
import dev.winnow.spark.write.SegmentWrite;
import dev.winnow.spark.write.Written;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.write.DeltaWrite;
import org.apache.spark.sql.connector.write.DeltaWriteBuilder;
import org.apache.spark.sql.connector.write.LogicalWriteInfo;
import org.apache.spark.sql.connector.write.SupportsDelta;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.Tuple2;

/**
 * DELETE, UPDATE or MERGE. Old rows are hidden by masks and new ones are written beside them, so no
 * data file is rewritten. The scan and the write share one list of segments, to which the position
 * columns refer.
 */
record RowOperation(StoredTable table, Snapshot read, List<Segment> segments, Command command)
    implements SupportsDelta {
  @Override
  public String description() {
    return command + " " + table.name();
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    return table.format().scan(Columns.of(read.definition()), segments);
  }

  @Override
  public NamedReference[] rowId() {
    return new NamedReference[] {
      Expressions.column(Position.SEGMENT.name()), Expressions.column(Position.ROW.name())
    };
  }

  @Override
  public boolean representUpdateAsDeleteAndInsert() {
    return true;
  }

  @Override
  public DeltaWriteBuilder newWriteBuilder(LogicalWriteInfo info) {
    read.settings().kind().requireMutable(command.name());
    if (command != Command.DELETE) {
      table.abilities().require(Feature.DELETION_VECTORS, "run " + command.name());
    }
    Intake intake = new Intake(table, read.state(), read.definition(), Map.of()).asEdit();
    Attribution by =
        table.by(
            command.name().toLowerCase(Locale.ROOT),
            new WriteOptions(info.options()).forEdit().reference());
    return new DeltaWriteBuilder() {
      @Override
      public DeltaWrite build() {
        // A DELETE has positions alone, and so nothing to shuffle or sort by. The others' rows
        // come in whatever order Spark's join leaves them.
        return new SegmentWrite(
            command == Command.DELETE
                ? Arrangement.NONE
                : Intake.arrangement(
                    read.definition().withProperty(TableProperties.SHUFFLE, "true")),
            intake.tasks(
                writers -> writers,
                (written, epoch) -> {
                  List<Segment> edited =
                      written.deleted().keySet().stream().map(segments::get).toList();
                  if (command != Command.DELETE) {
                    intake.requiring(ReadSet.ofRunningStatement(table, read));
                  }
                  intake.commit(
                      by,
                      written.with(provenance -> provenance.copyingFrom(edited)),
                      Swap.replacing(read, hide(written)));
                }));
      }
    };
  }

  private List<Replacement> hide(Written written) {
    SegmentFormat.Rewriter rewriter = table.format().rewriter(read.definition());
    return table.each(
        written.deleted().entrySet().stream()
            .map(rows -> new Tuple2<>(segments.get(rows.getKey()), rows.getValue()))
            .toList(),
        rows -> rewriter.hide(rows._1(), rows._2()));
  }

  @Override
  public String toString() {
    return description();
  }
}
