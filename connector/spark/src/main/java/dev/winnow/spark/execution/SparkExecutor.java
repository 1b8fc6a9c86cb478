package dev.winnow.spark.execution;

import dev.winnow.core.ledger.Blocklist;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.rewrite.FileOutline;
import dev.winnow.core.rewrite.Operation;
import dev.winnow.core.rewrite.TableExecutor;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.store.Replacement;
import dev.winnow.spark.people.FileEditBuilder;
import dev.winnow.spark.people.PeopleLayout;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.Widening;
import dev.winnow.spark.table.SegmentFormat;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.write.BroadcastLedger;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.LoggerFactory;

/** Reaches one table's files for the protocols, in Spark's tasks. */
public record SparkExecutor(StoredTable table) implements TableExecutor {
  public static Operation operation(StoredTable table, Attribution by) {
    return new Operation(table.store(), new SparkExecutor(table), by);
  }

  @Override
  public List<StoredFile> list() {
    return table.format().inspector().files();
  }

  @Override
  public List<FileOutline> outline(List<StoredFile> files) {
    SegmentFormat format = table.format();
    return format.inspector().outline(files, format::forEachSegment);
  }

  @Override
  public void delete(List<String> paths) {
    table.format().delete(paths);
  }

  @Override
  public List<Replacement> withoutErasedPeople(
      Blocklist ledgers, TableMetadata definition, List<Segment> files, Directory into) {
    PeopleFiles people =
        new PeopleFiles(
            definition,
            table.format().fileRows(Columns.of(definition)),
            PeopleLayout.of(definition));
    BroadcastLedger screen = table.broadcast(ledgers);
    SegmentFormat.Rewriter rewriter = table.format(into).rewriter(definition);
    return FileTasks.flatMap(
        table,
        files.stream().map(file -> new FileTasks.Item(file, definition.incarnation())).toList(),
        item -> {
          SegmentData content = item.file().content();
          FileEditBuilder found = people.filter(content, screen, new RoaringBitmap());
          return found.touched().isEmpty()
              ? List.of()
              : List.of(
                  new Replacement(
                      List.of(item.file()),
                      rewriter.rewrite(content, found.edit()).stream().toList(),
                      rewriter.countVisible(content, found.edit().removed())));
        });
  }

  @Override
  public List<Replacement> withoutDroppedColumns(
      TableMetadata definition, List<Segment> files, Directory into) {
    SegmentFormat.Rewriter rewriter = table.format(into).rewriter(definition);
    return RowPositions.amongStored(table, definition, List.of(), files, rows -> rows)
        .map((segment, rows) -> rewriter.compacted(segment));
  }

  @Override
  public List<Replacement> withoutSupersededRows(
      TableMetadata definition, List<Segment> standing, List<Segment> arriving, Directory into) {
    // The standing rows may have been written after the key was widened.
    return new KeyedRows(table, Widening.widest(table.state(), definition))
        .hide(standing, arriving, into);
  }

  @Override
  public Set<Integer> columnIds(TableMetadata definition) {
    return Columns.of(definition).namesById().keySet();
  }

  @Override
  public boolean haveSameKind(TableMetadata first, TableMetadata second) {
    return TableKinds.isSame(first, second);
  }

  @Override
  public boolean isReadFailure(Exception failure) {
    return SparkErrors.isReadFailure(failure)
        && SparkErrors.unreadFile(failure).map(this::isInTable).orElse(true);
  }

  private boolean isInTable(Path file) {
    return Stream.iterate(file, Objects::nonNull, Path::getParent)
        .anyMatch(table.directory().root()::equals);
  }

  @Override
  public boolean isBadInput(Exception failure) {
    return SparkErrors.isBadInput(failure);
  }

  @Override
  public void invalidateCaches() {
    table.invalidateCaches();
  }

  @Override
  public void report(String operation, String step) {
    Progress.report(table, operation, step);
  }

  @Override
  public void warnTurnedAway(long rows) {
    LoggerFactory.getLogger(SparkExecutor.class).warn(table.turnedAway(rows));
  }
}
