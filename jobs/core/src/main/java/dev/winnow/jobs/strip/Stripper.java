package dev.winnow.jobs.strip;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.model.ColumnHistory;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.StripMethod;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.secret.KeyedHash;
import dev.winnow.core.secret.Secret;
import dev.winnow.core.splice.FileEdit;
import dev.winnow.core.time.Interval;
import dev.winnow.jobs.erase.SearchPlan;
import dev.winnow.spark.execution.RowPositions;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.IpPrefix;
import dev.winnow.spark.schema.StripTarget;
import dev.winnow.spark.table.StoredTable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Finds the values to strip and, inside a task, makes the edit that strips them.
 *
 * @param secret present for the method hash, unless this is only to find
 */
record Stripper(List<StripTarget> targets, StripMethod method, @Nullable Secret secret)
    implements SearchPlan.Editor {

  /**
   * A segment that lies wholly inside the request is not searched. Any other is searched for rows
   * that still have something to strip, so that a second run writes nothing.
   *
   * @param everyRow whether the filter takes every row
   */
  RowPositions find(
      StoredTable table,
      TableMetadata definition,
      List<Segment> segments,
      Interval interval,
      boolean everyRow,
      UnaryOperator<Dataset<Row>> filter) {
    List<Segment> whole = new ArrayList<>();
    List<Segment> searched = new ArrayList<>();
    for (Segment segment : segments) {
      if (interval.overlaps(segment.interval()) && !isDone(segment.content())) {
        (everyRow && interval.contains(segment.interval()) ? whole : searched).add(segment);
      }
    }
    Column needed = needed(definition, interval);
    return RowPositions.amongStored(
        table, definition, searched, whole, rows -> filter.apply(rows.filter(needed)));
  }

  /** True for the rows in an interval that have something to strip. */
  Column needed(TableMetadata definition, Interval interval) {
    List<Column> needs = targets.stream().map(target -> target.needs(methodFor(target))).toList();
    return Columns.of(definition).time().within(interval).and(Catalyst.anyOf(needs));
  }

  /** An earlier column of the same name may have a type that can only be nulled. */
  private StripMethod methodFor(StripTarget target) {
    return target.suits(method) ? method : StripMethod.NULL;
  }

  private boolean isDone(SegmentData content) {
    return targets.stream().allMatch(target -> target.isStripped(content, methodFor(target)));
  }

  /** A column that loses every value is left out of the file, which needs no page to be read. */
  @Override
  public FileEdit edit(SegmentData content, RoaringBitmap rows) {
    Set<String> omitted = new HashSet<>();
    List<FileEdit.Change> changes = new ArrayList<>();
    for (StripTarget target : targets) {
      List<String> path = target.storedPath();
      if (methodFor(target) == StripMethod.HASH) {
        changes.add(new FileEdit.Replace(path, rows, new KeyedHash(requireNonNull(secret))));
      } else if (methodFor(target) == StripMethod.NETWORK) {
        changes.add(new FileEdit.Replace(path, rows, IpPrefix::of));
      } else if (path.size() == 1 && rows.getLongCardinality() == content.file().rows()) {
        omitted.add(path.get(0));
      } else {
        changes.add(new FileEdit.Blank(path, rows));
      }
    }
    return new FileEdit(new RoaringBitmap(), omitted, changes);
  }

  /** A mark says that a method covers every row, so hashing some rows clears an earlier mark. */
  @Override
  public ColumnHistory provenance(SegmentData content, RoaringBitmap rows) {
    ColumnHistory provenance = content.provenance();
    for (StripTarget target : targets) {
      StripMethod applied = methodFor(target);
      if (target.isStripped(content, applied)) {
        continue;
      }
      if (rows.getLongCardinality() == content.file().rows()) {
        provenance = provenance.afterStripping(target.id(), target.path().size() > 1, applied);
      } else {
        String mark = applied == StripMethod.HASH ? null : provenance.stripped().get(target.id());
        provenance = provenance.after(target.id(), applied.word(), mark);
      }
    }
    return provenance;
  }
}
