package dev.winnow.jobs.strip;

import dev.winnow.core.model.Segment;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.StripMethod;
import dev.winnow.core.rewrite.MatchCount;
import dev.winnow.core.rewrite.RewritePlan;
import dev.winnow.core.rewrite.RewriteStep;
import dev.winnow.core.secret.Secret;
import dev.winnow.core.secret.Secrets;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.store.StoreTransaction;
import dev.winnow.jobs.request.Request;
import dev.winnow.spark.execution.HeldRows;
import dev.winnow.spark.execution.RowPositions;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.MetadataChanges;
import dev.winnow.spark.schema.StripTarget;
import dev.winnow.spark.schema.StripTargets;
import dev.winnow.spark.table.SegmentFormat;
import dev.winnow.spark.table.StoredTable;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** Strips the used segments, and leaves their old versions to be killed. */
final class StripPlan implements RewritePlan {
  private final StoredTable table;
  private final Snapshot snapshot;
  private final StripRequest request;
  private final List<StripTarget> targets;
  private final UnaryOperator<Dataset<Row>> where;
  private @Nullable Secret secret;

  StripPlan(StoredTable table, Snapshot snapshot, StripRequest request) {
    snapshot.settings().kind().requireMutable("strip values");
    MetadataChanges.requireNotOfKey(snapshot.definition(), request.columns());

    this.table = table;
    this.snapshot = snapshot;
    this.request = request;
    this.targets = request.targets(table, Columns.of(snapshot.definition()));
    Request condition = request.predicate(table.spark());
    if (request.where() == null) {
      this.where = rows -> rows;
    } else {
      condition.check(snapshot.definition());
      this.where = condition.selection(table, snapshot);
    }
    if (request.method() == StripMethod.DROP) {
      StripTargets.dropAll(snapshot.state(), targets);
    }
  }

  @Override
  public List<MatchCount> find(List<Segment> segments) {
    return find(new Stripper(targets, request.method(), null), segments).count();
  }

  @Override
  public List<RewriteStep> rewrite(List<Segment> segments, Directory into) {
    if (request.method() == StripMethod.HASH) {
      secret = table.secrets().obtain(snapshot.state(), Secrets.HASH);
    }
    Stripper stripper = new Stripper(targets, request.method(), secret);
    SegmentFormat.Rewriter rewriter = table.format(into).rewriter(snapshot.definition());
    return find(stripper, segments)
        .map((segment, rows) -> stripper.strip(rewriter, segment, rows, rows));
  }

  /** No strip touches the rows of people under a hold. */
  private RowPositions find(Stripper stripper, List<Segment> segments) {
    HeldRows held = new HeldRows(table, snapshot.state());
    boolean everyRow = request.where() == null && !held.areAny();
    return stripper
        .find(table, snapshot.definition(), segments, request.interval(), everyRow, where)
        .except(held);
  }

  @Override
  public void alsoCommit(StoreTransaction transaction, List<RewriteStep> steps) {
    Optional.ofNullable(secret).ifPresent(transaction::bind);
    if (request.method() == StripMethod.DROP) {
      transaction.define(StripTargets.dropAll(transaction.state(), targets));
    }
  }

  /** Once a column is out of the schema, nothing would show that a newer file still holds it. */
  @Override
  public boolean coversAppends() {
    return request.method() == StripMethod.DROP;
  }
}
