package dev.winnow.spark.write;

import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.storage.Directory;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.connector.write.DeltaWriterFactory;
import org.apache.spark.sql.connector.write.streaming.StreamingDataWriterFactory;
import org.jspecify.annotations.Nullable;

/**
 * Makes each task's {@link SegmentWriter}.
 *
 * @param required a condition, bound to the table's columns, that every row must meet
 * @param blocklist null to write every row
 * @param projection makes the table's columns from a row's; empty if the row has them already
 * @param isSharded whether {@link WriteDistribution#SHARD} follows the table's columns
 */
public record SegmentWriterFactory(
    Directory directory,
    OpenFile.Opener opener,
    TableMetadata definition,
    Expression required,
    @Nullable BroadcastLedger blocklist,
    List<Expression> projection,
    boolean isSharded)
    implements DeltaWriterFactory, StreamingDataWriterFactory {
  public SegmentWriterFactory(
      Directory directory,
      OpenFile.Opener opener,
      TableMetadata definition,
      @Nullable BroadcastLedger blocklist) {
    this(directory, opener, definition, Literal.TrueLiteral(), blocklist, List.of(), false);
  }

  public SegmentWriterFactory requiring(Expression condition) {
    return new SegmentWriterFactory(
        directory, opener, definition, condition, blocklist, projection, isSharded);
  }

  public SegmentWriterFactory projecting(List<Expression> columns) {
    return new SegmentWriterFactory(
        directory, opener, definition, required, blocklist, columns, isSharded);
  }

  public SegmentWriterFactory sharded(boolean sharded) {
    return new SegmentWriterFactory(
        directory, opener, definition, required, blocklist, projection, sharded);
  }

  @Override
  public SegmentWriter createWriter(int partition, long task) {
    return new SegmentWriter(this);
  }

  @Override
  public SegmentWriter createWriter(int partition, long task, long epoch) {
    return new SegmentWriter(this);
  }
}
