package dev.winnow.spark.intake;

import dev.winnow.core.change.Replacement;
import dev.winnow.core.model.Content;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.table.Matches;
import dev.winnow.spark.table.SegmentFormat;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.write.Blocklist;
import dev.winnow.spark.write.Written;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what has been erased out of one write. Tasks screen rows by the ledger as it was when the
 * write began. If a purge or the dropping of a column lands first, the files are spliced again.
 */
final class Screening {
  private final StoredTable table;
  private Definition writtenUnder;
  private Optional<Blocklist> blocklist;

  Screening(StoredTable table, TableState read, Definition definition) {
    this.table = table;
    this.writtenUnder = definition;
    this.blocklist = definition.settings().subject().flatMap(subject -> table.blocklist(read));
  }

  @Nullable Blocklist blocklist() {
    return blocklist.orElse(null);
  }

  boolean isStale(TableState state, Written written) {
    return !written.contents().isEmpty() && (hasNewLedger(state) || hasLostColumns(state));
  }

  private boolean hasNewLedger(TableState state) {
    return latest(state).settings().subject().isPresent()
        && !state.ledger().equals(blocklist.map(Blocklist::path));
  }

  private boolean hasLostColumns(TableState state) {
    return !latest(state).schema().equals(writtenUnder.schema())
        && !Columns.of(latest(state))
            .namesById()
            .keySet()
            .containsAll(Columns.of(writtenUnder).namesById().keySet());
  }

  /** The write's own definition stands for as long as the log does not have it. */
  private Definition latest(TableState state) {
    return state
        .definition()
        .filter(now -> now.incarnation().equals(writtenUnder.incarnation()))
        .filter(
            now ->
                state.definitions().stream()
                    .anyMatch(known -> known.schema().equals(writtenUnder.schema())))
        .orElse(writtenUnder);
  }

  Written again(TableState state, Written written) {
    Definition latest = latest(state);
    SegmentFormat.Rewriter rewriter = table.format().rewriter(latest);
    List<Content> contents = written.contents();
    if (hasLostColumns(state)) {
      contents =
          replaced(
              contents,
              Matches.amongStored(table, latest, List.of(), pending(contents), rows -> rows)
                  .map((segment, rows) -> rewriter.compacted(segment)));
      writtenUnder = latest;
    }
    if (hasNewLedger(state)) {
      Optional<Blocklist> newer = table.blocklist(state);
      if (newer.isPresent()) {
        Column blocked =
            newer.get().blocks(Columns.of(latest), latest.settings().subject().orElseThrow());
        contents =
            replaced(
                contents,
                Matches.amongVisible(table, latest, pending(contents), rows -> rows.filter(blocked))
                    .map(rewriter::without));
      }
      blocklist = newer;
    }
    return written.reducedTo(contents);
  }

  private static List<Segment> pending(List<Content> contents) {
    return contents.stream().map(Segment::uncommitted).toList();
  }

  private List<Content> replaced(List<Content> contents, List<Replacement> replacements) {
    Map<Content, List<Content>> outputs =
        replacements.stream()
            .collect(
                Collectors.toMap(
                    replacement -> replacement.inputs().get(0).content(), Replacement::outputs));
    table.directory().delete(outputs.keySet().stream().map(old -> old.file().path()).toList());
    return contents.stream()
        .flatMap(content -> outputs.getOrDefault(content, List.of(content)).stream())
        .toList();
  }
}
