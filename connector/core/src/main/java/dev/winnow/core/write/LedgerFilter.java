package dev.winnow.core.write;

import dev.winnow.core.ledger.Blocklist;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableState;
import dev.winnow.core.rewrite.Operation;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.store.Replacement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * Keeps what has been erased out of one write. Its tasks filtered rows by the ledger as it was when
 * they began. If a purge or the dropping of a column lands first, the files are rewritten.
 */
final class LedgerFilter {
  private final Operation operation;
  private final List<String> superseded = new ArrayList<>();
  private TableMetadata writtenUnder;
  private String ledger;
  private List<SegmentData> files;
  private long rowsBlocked;

  LedgerFilter(Operation operation, PendingWrite write) {
    this.operation = operation;
    this.writtenUnder = write.definition();
    this.ledger = write.ledger();
    this.files = write.files();
    this.rowsBlocked = write.rowsBlocked();
  }

  List<SegmentData> files() {
    return files;
  }

  /** Of the files, and of any earlier ones that could not be deleted. */
  Stream<String> paths() {
    return Stream.concat(
        files.stream().flatMap(file -> file.paths().stream()), superseded.stream());
  }

  long rowsBlocked() {
    return rowsBlocked;
  }

  boolean isStale(TableState state) {
    return !files.isEmpty() && (hasNewLedger(state) || hasLostColumns(state));
  }

  void catchUp(TableState state) {
    TableMetadata latest = latest(state);
    if (hasLostColumns(state)) {
      rewrite((pending, into) -> operation.executor().withoutDroppedColumns(latest, pending, into));
      writtenUnder = latest;
    }
    if (hasNewLedger(state)) {
      Optional<Blocklist> newer = Blocklist.read(operation.store(), state, latest);
      newer.ifPresent(
          some ->
              rewrite(
                  (pending, into) ->
                      operation.executor().withoutErasedPeople(some, latest, pending, into)));
      ledger = newer.map(Blocklist::version).orElse("");
    }
  }

  private void rewrite(BiFunction<List<Segment>, Directory, List<Replacement>> work) {
    Map<SegmentData, List<SegmentData>> outputs = new HashMap<>();
    operation
        .copying(into -> work.apply(files.stream().map(Segment::uncommitted).toList(), into))
        .forEach(
            replacement ->
                outputs.put(replacement.inputs().get(0).content(), replacement.outputs()));
    long before = rows();
    files =
        files.stream().flatMap(file -> outputs.getOrDefault(file, List.of(file)).stream()).toList();
    rowsBlocked += before - rows();
    outputs.keySet().forEach(old -> superseded.add(old.file().path()));
    operation.store().directory().delete(superseded);
    superseded.clear();
  }

  private long rows() {
    return files.stream().mapToLong(SegmentData::visibleRows).sum();
  }

  private boolean hasNewLedger(TableState state) {
    return !Blocklist.versionOf(operation.store(), state, latest(state)).equals(ledger);
  }

  private boolean hasLostColumns(TableState state) {
    return !latest(state).schema().equals(writtenUnder.schema())
        && !operation
            .executor()
            .columnIds(latest(state))
            .containsAll(operation.executor().columnIds(writtenUnder));
  }

  /** The write's own definition stands for as long as the table does not have it. */
  private TableMetadata latest(TableState state) {
    return state
        .definition()
        .filter(
            now ->
                now.incarnation().equals(writtenUnder.incarnation())
                    && state.hasHadSchemaOf(writtenUnder))
        .orElse(writtenUnder);
  }
}
