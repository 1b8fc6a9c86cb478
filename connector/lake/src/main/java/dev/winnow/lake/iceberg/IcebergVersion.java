package dev.winnow.lake.iceberg;

import dev.winnow.core.StorageException;
import dev.winnow.core.splice.FileEdit;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.lake.format.Doomed;
import dev.winnow.lake.format.NamedFile;
import dev.winnow.lake.format.Note;
import dev.winnow.lake.format.Removal;
import dev.winnow.lake.format.Sought;
import dev.winnow.lake.format.TableSchema;
import dev.winnow.lake.format.TableVersion;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.roaringbitmap.RoaringBitmap;

/** An Iceberg table as one version of its metadata has it, and one listing of its files. */
final class IcebergVersion implements TableVersion {
  private static final int NEWEST_FORMAT = 3;

  final IcebergFormat format;
  final TableMetadata metadata;
  final Map<String, StoredFile> listing;
  final Snapshots snapshots;

  /** Every manifest, and the lists that no snapshot names. */
  final Map<String, AvroMetadata> avro;

  /** The files of the current snapshot, by path. */
  final Map<String, FileScanTask> live = new HashMap<>();

  private final Map<String, MetadataJson> earlier;
  private final Map<String, NamedFile> files = new HashMap<>();
  private final TableSchema schema;
  private final boolean sharesDirectory;

  IcebergVersion(
      IcebergFormat format,
      TableMetadata metadata,
      Map<String, StoredFile> listing,
      Snapshots snapshots,
      Map<String, AvroMetadata> avro,
      Map<String, MetadataJson> earlier) {
    this.format = format;
    this.metadata = metadata;
    this.listing = listing;
    this.snapshots = snapshots;
    this.sharesDirectory =
        earlier.values().stream()
            .anyMatch(json -> json.isWhole() && !json.tableId().equals(metadata.uuid()));
    // What no snapshot names may then be the other table's.
    this.avro = new HashMap<>(avro);
    this.avro.keySet().removeIf(path -> sharesDirectory && snapshots.manifest(path).isEmpty());
    this.earlier = new HashMap<>(earlier);
    this.earlier
        .values()
        .removeIf(json -> sharesDirectory && !json.tableId().equals(metadata.uuid()));
    if (metadata.currentSnapshot() != null) {
      try (CloseableIterable<FileScanTask> planned =
          new BaseTable(
                  new StaticTableOperations(metadata, format.table.io()),
                  format.table.name(),
                  report -> {})
              .newScan()
              .planFiles()) {
        planned.forEach(file -> live.put(format.relative(file.file().location()), file));
      } catch (IOException e) {
        throw new StorageException("Cannot list the files of " + format.root, e);
      }
    }
    format.deletedRows.load(format.table, IcebergSchemas.withDropped(metadata), live.values());
    this.schema =
        IcebergSchemas.of(
            metadata,
            live.values().stream()
                .flatMap(file -> file.deletes().stream())
                .map(DeleteFile::equalityFieldIds)
                .filter(Objects::nonNull)
                .flatMap(List::stream)
                .collect(Collectors.toSet()));
    nameFiles();
  }

  /** The entries of the manifests that some snapshot names. */
  Stream<AvroMetadata.Entry> reachable() {
    return avro.entrySet().stream()
        .filter(each -> snapshots.manifest(each.getKey()).isPresent())
        .flatMap(each -> each.getValue().entries().stream());
  }

  private void nameFiles() {
    Map<String, Set<Long>> removals =
        reachable()
            .filter(AvroMetadata.Entry::isDeleted)
            .collect(
                Collectors.groupingBy(
                    AvroMetadata.Entry::path,
                    Collectors.mapping(
                        entry -> Objects.requireNonNullElse(entry.snapshot(), 0L),
                        Collectors.toSet())));
    reachable()
        .filter(entry -> entry.content() != FileContent.POSITION_DELETES.id())
        .forEach(
            entry ->
                files.computeIfAbsent(
                    entry.path(),
                    path -> {
                      Map<String, String> partition = new HashMap<>();
                      entry
                          .identities()
                          .forEach(
                              (id, value) ->
                                  Optional.ofNullable(metadata.schema().asStruct().field(id))
                                      .ifPresent(column -> partition.put(column.name(), value)));
                      FileScanTask file = live.get(path);
                      Set<Long> by = removals.getOrDefault(path, Set.of());
                      return file == null
                          ? NamedFile.old(
                              entry.bytes(),
                              partition,
                              !by.isEmpty() && by.stream().allMatch(snapshots::isWinnows),
                              by)
                          : NamedFile.live(
                              entry.bytes(), partition, format.deletedRows.in(file), lineage(file));
                    }));
  }

  private static Optional<NamedFile.Lineage> lineage(FileScanTask task) {
    return Optional.ofNullable(task.file().firstRowId())
        .map(
            first ->
                new NamedFile.Lineage(
                    numbering(MetadataColumns.ROW_ID, first, 1),
                    numbering(
                        MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER,
                        task.file().dataSequenceNumber(),
                        0)));
  }

  private static FileEdit.Numbering numbering(Types.NestedField column, long first, long step) {
    return new FileEdit.Numbering(
        column.name(), column.fieldId(), first, step, new RoaringBitmap());
  }

  @Override
  public String tableId() {
    return Objects.requireNonNullElse(metadata.uuid(), metadata.location());
  }

  @Override
  public String id() {
    return metadata.metadataFileLocation();
  }

  @Override
  public TableSchema schema() {
    return schema;
  }

  @Override
  public Map<String, NamedFile> files() {
    return files;
  }

  @Override
  public List<String> obstacles() {
    Set<String> obstacles = new TreeSet<>();
    if (!metadata.propertyAsBoolean(TableProperties.GC_ENABLED, true)) {
      obstacles.add("gc.enabled is false, so its files may be shared with another table");
    }
    if (metadata.properties().containsKey(TableProperties.ENCRYPTION_TABLE_KEY)) {
      obstacles.add("it is encrypted, by encryption.key-id");
    }
    if (metadata.formatVersion() > NEWEST_FORMAT) {
      obstacles.add("it has format version " + metadata.formatVersion());
    }
    if (metadata.schema().columns().stream()
        .flatMap(
            column ->
                column.type().isNestedType()
                    ? TypeUtil.indexById(Types.StructType.of(column)).values().stream()
                    : Stream.empty())
        .anyMatch(field -> field.initialDefault() != null)) {
      obstacles.add("a nested field has an initial default");
    }

    reachable()
        .filter(entry -> !entry.isDeleted())
        .forEach(
            entry -> {
              if (entry.content() != FileContent.POSITION_DELETES.id()
                  && !entry.format().equalsIgnoreCase("parquet")) {
                obstacles.add(
                    "it has "
                        + entry.format().toUpperCase(Locale.ROOT)
                        + " files, and Winnow edits only Parquet");
              }
            });
    return List.copyOf(obstacles);
  }

  @Override
  public boolean hasPins() {
    return !snapshots.pins().isEmpty();
  }

  @Override
  public boolean sharesDirectory() {
    return sharesDirectory;
  }

  @Override
  public Set<String> lastingTexts() {
    Stream<String> comments =
        metadata.schemas().stream()
            .flatMap(known -> TypeUtil.indexById(known.asStruct()).values().stream())
            .map(Types.NestedField::doc)
            .filter(Objects::nonNull);
    return Stream.of(
            metadata.properties().values().stream(), comments, metadata.refs().keySet().stream())
        .flatMap(texts -> texts)
        .collect(Collectors.toSet());
  }

  static Stream<Note> notesOf(Snapshot snapshot) {
    return Snapshots.summary(snapshot).entrySet().stream()
        .flatMap(entry -> MetadataJson.textOf(entry.getKey(), entry.getValue()).stream())
        .map(text -> MetadataJson.note("snapshot " + snapshot.snapshotId(), text));
  }

  /** Those of the files that no snapshot needs. */
  List<Note> notesOfFiles() {
    Set<String> lasting = lastingTexts();
    List<Note> notes = new ArrayList<>();
    earlier.forEach(
        (path, json) -> {
          json.texts().stream()
              .filter(text -> !lasting.contains(text))
              .forEach(text -> notes.add(MetadataJson.note(path, text)));
          if (!json.isWhole()) {
            notes.add(Note.unreadable(path));
          }
        });
    avro.forEach(
        (path, file) -> {
          if (!file.isWhole()) {
            notes.add(Note.unreadable(path));
          }
        });
    return notes;
  }

  @Override
  public List<Note> notes() {
    return Stream.concat(
            snapshots.all().stream().flatMap(IcebergVersion::notesOf), notesOfFiles().stream())
        .toList();
  }

  @Override
  public Set<String> missingFiles(Sought sought) {
    return new MetadataTraces(this).missingFiles();
  }

  @Override
  public Set<String> unsearchedFiles() {
    return new MetadataTraces(this).unsearchedFiles();
  }

  @Override
  public List<FileBounds> boundsOf(Set<String> missing) {
    return new MetadataTraces(this).boundsOf(missing);
  }

  @Override
  public Set<String> statisticsWith(Sought sought) {
    return new MetadataTraces(this).statisticsWith(sought);
  }

  /** The snapshot of each file of statistics. */
  Map<String, Long> statistics() {
    Map<String, Long> statistics = new HashMap<>();
    metadata
        .statisticsFiles()
        .forEach(file -> statistics.put(format.relative(file.path()), file.snapshotId()));
    metadata
        .partitionStatisticsFiles()
        .forEach(file -> statistics.put(format.relative(file.path()), file.snapshotId()));
    return statistics;
  }

  @Override
  public boolean swap(List<FileChange> changes) {
    return new IcebergCommits(this).swap(changes);
  }

  @Override
  public boolean settle(Doomed doomed) {
    return new IcebergExpiry(this, doomed).settle();
  }

  @Override
  public Removal removal(Doomed doomed) {
    return new IcebergExpiry(this, doomed).removal();
  }
}
