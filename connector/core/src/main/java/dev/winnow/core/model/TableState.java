package dev.winnow.core.model;

import dev.winnow.core.ConflictException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a store lists of a table at one moment: its live and historical segments, and their schemas.
 * It never changes.
 */
public interface TableState {
  /** Tells the table from any other, and stays the same as it changes. */
  String tableId();

  /** Differs between any two states of one table that differ. */
  String version();

  /** Empty if the table has been dropped, or never created. */
  default Optional<TableMetadata> definition() {
    return definitions().stream().reduce((older, newer) -> newer);
  }

  /** Every definition that the table has had, oldest first. */
  List<TableMetadata> definitions();

  /** Every record, used or not. */
  Collection<Segment> segments();

  Optional<Segment> segment(String id);

  /** The incarnation whose column ids a segment's file uses. */
  String incarnationOf(Segment segment);

  /** Those that a file may be of. An orphan could be of any, unless the store has opened it. */
  default List<String> incarnationsOf(Segment file) {
    return segment(file.id()).isPresent()
        ? List.of(incarnationOf(file))
        : definitions().stream().map(TableMetadata::incarnation).distinct().toList();
  }

  /** The fingerprint of the secret that the table has used for a purpose, if it has used one. */
  Optional<String> keyFingerprint(String purpose);

  /** The files that are to be deleted, and not yet known to be gone. */
  Set<String> condemned();

  /**
   * Tells the table that has an incarnation from any that had its name before. Other systems'
   * incarnations come and go with their files, and so do not.
   */
  default String identityOf(String incarnation) {
    return tableId();
  }

  /**
   * Whether a file, by its records, may have a row that the table had at some time, or an edited
   * copy of one. Only Winnow's own log says where a file's rows came from.
   */
  default boolean mayPredate(List<Segment> records, long millis) {
    return true;
  }

  /** The operation that took a segment out of use, where that is known. */
  default Optional<String> retiringOperation(Segment segment) {
    return Optional.empty();
  }

  /**
   * The ids of the segments that took an unused one's place, in a store that tells so by versions
   * and keeps no {@link Segment#sources}.
   */
  default Set<String> newerVersionsOf(Segment segment) {
    return Set.of();
  }

  /** The data files that the store had to open to list them, and could not. */
  default Set<String> unreadableFiles() {
    return Set.of();
  }

  /** The paths of the ledgers that have entries, and of any tickets' records, by their names. */
  default Map<String, String> ledgerFiles() {
    return Map.of();
  }

  default Optional<String> ledger(LedgerKind kind) {
    return Optional.ofNullable(ledgerFiles().get(kind.word()));
  }

  /** Whether the table has ever said where people are in it. */
  default boolean hasDeclaredPeople() {
    return definitions().stream().anyMatch(known -> !known.settings().declarations().isEmpty());
  }

  /** The receipts that are kept, by the commit that began each. */
  default Map<Long, ErasureReceipt> erasures() {
    return Map.of();
  }

  /** Whether the table, since it was last created, has committed a write with this id. */
  default boolean hasWritten(WriteId id) {
    return false;
  }

  /** Whether the table was ever created. It may have been dropped since. */
  default boolean exists() {
    return !definitions().isEmpty();
  }

  default boolean hasHadSchemaOf(TableMetadata definition) {
    return definitions().stream().anyMatch(known -> known.schema().equals(definition.schema()));
  }

  /** The live table, which must not be dropped. */
  default Snapshot snapshot() {
    return new Snapshot(this, null, definition().orElseThrow());
  }

  /** The latest definition, provided that the table is still the one that was read. */
  default TableMetadata definitionOf(TableMetadata read) {
    return definition()
        .filter(now -> now.incarnation().equals(read.incarnation()))
        .orElseThrow(() -> new ConflictException("the table was dropped or replaced meanwhile"));
  }

  /** Refuses to replace a table that has changed since it was read. */
  default void requireUnchangedSince(TableState read) {
    if (!definition().equals(read.definition())
        || !definitions().equals(read.definitions())
        || ledger(LedgerKind.SUBJECTS).isPresent() != read.ledger(LedgerKind.SUBJECTS).isPresent()
        || !Set.copyOf(used()).equals(Set.copyOf(read.used()))) {
      throw new ConflictException("another writer created or changed the table meanwhile");
    }
  }

  /** The latest settings, which go on protecting a table after it is dropped. */
  default TableProperties settings() {
    List<TableMetadata> all = definitions();
    return all.isEmpty() ? new TableProperties(Map.of()) : all.get(all.size() - 1).settings();
  }

  default List<Segment> used() {
    return segments().stream().filter(Segment::isUsed).toList();
  }

  /** Whether a segment is still used, with the very files that it had when it was read. */
  default boolean isCurrent(Segment read) {
    return segment(read.id())
        .filter(now -> now.isUsed() && now.content().equals(read.content()))
        .isPresent();
  }

  /** The records that are not killed, by the path of their data file. */
  default Map<String, List<Segment>> byFile() {
    return notKilled()
        .collect(Collectors.groupingBy(Segment::path, LinkedHashMap::new, Collectors.toList()));
  }

  /** One of those records for each data file. */
  default List<Segment> files() {
    return byFile().values().stream().map(records -> records.get(0)).toList();
  }

  /** The files that must be kept. */
  default Set<String> namedFiles() {
    return paths(notKilled());
  }

  /** The files of some segments that no other record needs. */
  default Set<String> filesOnlyOf(List<Segment> segments) {
    Set<String> ids = segments.stream().map(Segment::id).collect(Collectors.toSet());
    Set<String> files = new TreeSet<>(paths(segments.stream()));
    files.removeAll(paths(notKilled().filter(other -> !ids.contains(other.id()))));
    return files;
  }

  private Stream<Segment> notKilled() {
    return segments().stream().filter(segment -> segment.status() != Usage.Status.KILLED);
  }

  private static Set<String> paths(Stream<Segment> segments) {
    return segments
        .flatMap(segment -> segment.content().paths().stream())
        .collect(Collectors.toSet());
  }
}
