package dev.winnow.lake.iceberg;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.StorageException;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.NoncurrentObject;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.store.Parallel;
import dev.winnow.lake.format.TableFormat;
import dev.winnow.lake.format.TablePaths;
import dev.winnow.lake.format.TableVersion;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.fs.Path;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.spark.source.SparkTable;

/** An Iceberg table. What it has read of the files that never change, it keeps for the job. */
public final class IcebergFormat implements TableFormat {
  private static final Pattern METADATA_NAME =
      Pattern.compile(
          "(?s).*\\.(avro|stats|metadata\\.json(\\.gz)?)|partition-stats-.*|.*version-hint\\.(text|temp)");

  private static final int MOST_READS = 5;

  final Table table;
  final Directory root;
  final TablePaths paths;
  final Parallel tasks;
  final DeletedRows deletedRows;
  private final Map<String, AvroMetadata> avro = new HashMap<>();
  private final Map<String, MetadataJson> json = new HashMap<>();
  private final Map<Long, List<ManifestFile>> manifests = new HashMap<>();
  private final Set<String> positionDeletes = new HashSet<>();
  private final String metadataDirectory;

  private IcebergFormat(Table table, Directory root, Parallel tasks) {
    this.table = table;
    this.root = root;
    this.tasks = tasks;
    this.paths = new TablePaths(root);
    this.deletedRows = new DeletedRows(paths, tasks);
    this.metadataDirectory =
        TablePaths.parentOf(
            relative(((HasTableOperations) table).operations().metadataFileLocation("x")));
  }

  public static String locationOf(org.apache.spark.sql.connector.catalog.Table table) {
    return unwrap(table).location();
  }

  public static TableFormat of(
      org.apache.spark.sql.connector.catalog.Table table, Directory root, Parallel tasks) {
    return new IcebergFormat(unwrap(table), root, tasks);
  }

  private static Table unwrap(org.apache.spark.sql.connector.catalog.Table table) {
    if (table instanceof SparkTable own && own.table() instanceof HasTableOperations) {
      return own.table();
    }
    throw new InvalidInputException(
        "Cannot use " + table.name(),
        "it is a view of a table's metadata or changes",
        "Give the table itself");
  }

  /** Only a Hadoop catalog's table is committed to by its directory alone. */
  public static TableFormat at(Directory root, Parallel tasks) {
    if (root.pathsAfter("metadata", "metadata/").stream()
        .anyMatch(path -> path.matches("metadata/\\d+-.*\\.metadata\\.json(\\.gz)?"))) {
      throw new InvalidInputException(
          "Cannot open " + root + " by its path",
          "it is an Iceberg table whose commits go through a catalog",
          "Give it as table, after the name of that catalog in the session");
    }
    Table table = new HadoopTables(root.configuration()).load(root.root().toString());
    if (!new TablePaths(root).relative(new Path(table.location(), "x")).equals("x")) {
      throw new InvalidInputException(
          "Cannot open " + root,
          "it is a copy, whose metadata names the files at " + table.location(),
          "Give that table, or rewrite the copy's paths");
    }
    return new IcebergFormat(table, root, tasks);
  }

  String relative(String location) {
    return paths.relative(new Path(location));
  }

  @Override
  public String name() {
    return "an Iceberg table";
  }

  @Override
  public List<String> otherDirectories() {
    return Stream.of(TableProperties.WRITE_DATA_LOCATION, TableProperties.WRITE_METADATA_LOCATION)
        .map(table.properties()::get)
        .filter(Objects::nonNull)
        .map(
            place ->
                StringUtils.removeEnd(
                    relative(StringUtils.appendIfMissing(place, "/") + "x"), "/x"))
        .filter(path -> path.startsWith("../"))
        .distinct()
        .toList();
  }

  @Override
  public boolean isMetadata(String path) {
    String file = NoncurrentObject.fileOf(path);
    return file.endsWith(".puffin")
        || (TablePaths.parentOf(file).equals(metadataDirectory)
            && METADATA_NAME.matcher(file.substring(metadataDirectory.length())).matches())
        || positionDeletes.contains(path);
  }

  @Override
  public TableVersion read(Map<String, StoredFile> listing) {
    for (int attempt = 1; ; attempt++) {
      TableMetadata metadata = ((HasTableOperations) table).operations().refresh();
      try {
        return read(metadata, listing);
      } catch (NotFoundException | StorageException e) {
        // Another job may have expired a snapshot meanwhile.
        if (attempt == MOST_READS) {
          throw StorageException.of("Cannot read the metadata of " + root, e);
        }
      }
    }
  }

  private TableVersion read(TableMetadata metadata, Map<String, StoredFile> listing) {
    Map<Long, List<ManifestFile>> ofSnapshots = new HashMap<>();
    Map<String, StoredFile> wanted = new HashMap<>();
    listing.values().stream()
        .filter(file -> file.bytes() > 0 && isMetadata(file.path()))
        .forEach(file -> wanted.put(file.path(), file));
    Set<String> reachable = new HashSet<>();
    for (Snapshot snapshot : metadata.snapshots()) {
      ofSnapshots.put(
          snapshot.snapshotId(),
          manifests.computeIfAbsent(
              snapshot.snapshotId(), same -> snapshot.allManifests(table.io())));
      Optional.ofNullable(snapshot.manifestListLocation())
          .map(this::relative)
          .ifPresent(wanted::remove);
    }
    for (ManifestFile manifest :
        ofSnapshots.values().stream().flatMap(List::stream).distinct().toList()) {
      String path = relative(manifest.path());
      reachable.add(path);
      wanted.putIfAbsent(path, new StoredFile(path, manifest.length(), 0));
    }
    wanted.remove(relative(metadata.metadataFileLocation()));
    TablePaths within = paths;
    Map<String, AvroMetadata> avroFiles =
        read(wanted, ".avro", avro, file -> AvroMetadata.read(within, file), AvroMetadata::isWhole);
    for (String path : reachable) {
      if (avroFiles.get(path) == null || !avroFiles.get(path).isWhole()) {
        throw new StorageException(
            "Cannot read the manifest " + root.resolve(path),
            "it is missing, damaged, encrypted or on another file system",
            "Restore it, or expire the snapshots that name it");
      }
    }
    avroFiles.values().stream()
        .flatMap(file -> file.entries().stream())
        .filter(entry -> entry.content() == FileContent.POSITION_DELETES.id())
        .forEach(entry -> positionDeletes.add(entry.path()));
    return new IcebergVersion(
        this,
        metadata,
        listing,
        new Snapshots(this, metadata, ofSnapshots),
        avroFiles,
        read(
            wanted,
            ".metadata.json",
            json,
            file -> MetadataJson.read(within.root(), file),
            MetadataJson::isWhole));
  }

  /** One that could not be read may have been unfinished, and is read again. */
  private <T> Map<String, T> read(
      Map<String, StoredFile> files,
      String kind,
      Map<String, T> known,
      Parallel.Call<StoredFile, T> reader,
      Predicate<T> isWhole) {
    List<StoredFile> ofKind =
        files.values().stream()
            .filter(
                file ->
                    StringUtils.removeEnd(NoncurrentObject.fileOf(file.path()), ".gz")
                        .endsWith(kind))
            .toList();
    List<StoredFile> unread =
        ofKind.stream()
            .filter(
                file -> !known.containsKey(file.path()) || !isWhole.test(known.get(file.path())))
            .toList();
    List<T> read = tasks.map(unread, reader);
    IntStream.range(0, unread.size()).forEach(i -> known.put(unread.get(i).path(), read.get(i)));
    return ofKind.stream()
        .filter(
            file ->
                isWhole.test(requireNonNull(known.get(file.path())))
                    || !file.path().equals(NoncurrentObject.fileOf(file.path()))
                    || root.hasFile(file.path()))
        .collect(
            Collectors.toMap(StoredFile::path, file -> requireNonNull(known.get(file.path()))));
  }

  @Override
  public String outOfReach() {
    return "a catalog's own copies of the metadata, tables that were made from this one's files";
  }
}
