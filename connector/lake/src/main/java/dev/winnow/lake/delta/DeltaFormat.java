package dev.winnow.lake.delta;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.StorageException;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.NoncurrentObject;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.store.Parallel;
import dev.winnow.lake.format.ParquetRecords;
import dev.winnow.lake.format.TableFormat;
import dev.winnow.lake.format.TablePaths;
import dev.winnow.lake.format.TableVersion;
import dev.winnow.spark.schema.Catalyst;
import java.net.URI;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.V1Table;
import org.apache.spark.sql.delta.CheckpointProvider;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.DeletionVectorDescriptor;
import org.apache.spark.sql.delta.catalog.DeltaTableV2;
import org.apache.spark.sql.delta.deletionvectors.StoredBitmap;
import org.apache.spark.sql.delta.storage.dv.HadoopFileSystemDVStore;
import org.roaringbitmap.RoaringBitmap;
import scala.Option;
import scala.jdk.javaapi.OptionConverters;

/** A Delta table. What it has read of the log's files, which never change, it keeps for the job. */
public final class DeltaFormat implements TableFormat {
  static final String SYMLINKS = "_symlink_format_manifest/";
  static final String SETTINGS = "spark.databricks.delta.";

  private static final int MOST_CALLS = 64;

  final SparkSession spark;
  final Option<CatalogTable> catalogTable;
  final DeltaLog log;
  final Directory root;
  final TablePaths paths;
  final Parallel tasks;
  private final Map<String, RoaringBitmap> vectors = new HashMap<>();
  private LogContents contents = new LogContents();
  private Set<String> logFilesRead = Set.of();

  /**
   * In a session of its own, since only Delta's SQL needs the extension and the catalog that it
   * asks for.
   */
  private DeltaFormat(
      org.apache.spark.sql.SparkSession session,
      Option<CatalogTable> catalogTable,
      Directory root,
      Parallel tasks) {
    this.spark = ((SparkSession) session).cloneSession();
    this.catalogTable = catalogTable;
    this.root = root;
    this.tasks = tasks;
    this.paths = new TablePaths(root);
    spark.conf().set(SETTINGS + "requiredSparkConfsCheck.enabled", false);
    // A caller's note on its own commits may name the person.
    spark.conf().unset(SETTINGS + "commitInfo.userMetadata");
    // The default is 50 tasks, whatever the cluster.
    if (!spark.conf().getAll().contains(SETTINGS + "snapshotPartitions")) {
      spark.conf().set(SETTINGS + "snapshotPartitions", spark.sparkContext().defaultParallelism());
    }
    this.log =
        inSession(
            () ->
                catalogTable.isDefined()
                    ? DeltaLog.forTable(spark, catalogTable.get())
                    : DeltaLog.forTable(spark, root.root()));
  }

  public static TableFormat at(
      org.apache.spark.sql.SparkSession spark, Directory root, Parallel tasks) {
    return new DeltaFormat(spark, Option.empty(), root, tasks);
  }

  public static TableFormat of(
      org.apache.spark.sql.SparkSession spark, Table table, Directory root, Parallel tasks) {
    return new DeltaFormat(spark, inCatalog(table), root, tasks);
  }

  /** Empty for a table of another format. */
  public static Optional<String> locationOf(Table table) {
    return table instanceof DeltaTableV2 own
        ? Optional.of(own.path().toString())
        : OptionConverters.toJava(inCatalog(table))
            .map(known -> new Path(known.location()).toString());
  }

  private static Option<CatalogTable> inCatalog(Table table) {
    return table instanceof DeltaTableV2 own
        ? own.catalogTable()
        : table instanceof V1Table plain
                && plain.v1Table().provider().exists("delta"::equalsIgnoreCase)
            ? Option.apply(plain.v1Table())
            : Option.empty();
  }

  /** Delta finds its session by the thread. */
  <T> T inSession(Supplier<T> work) {
    return spark.withActive(work::get);
  }

  /** Takes a path as the log spells it. */
  static String relative(TablePaths paths, String uri) {
    URI location = URI.create(uri);
    return location.isAbsolute() || location.getPath().startsWith("/")
        ? paths.relative(new Path(location))
        : location.getPath();
  }

  @Override
  public String name() {
    return "a Delta table";
  }

  @Override
  public boolean isMetadata(String path) {
    String file = NoncurrentObject.fileOf(path);
    return LogFile.isInLog(file)
        || file.startsWith(SYMLINKS)
        || file.matches("(.*/)?deletion_vector_[^/]*\\.bin");
  }

  @Override
  public TableVersion read(Map<String, StoredFile> listing) {
    Snapshot snapshot = inSession(() -> log.update(false, Option.empty(), catalogTable));
    if (snapshot.version() < 0) {
      throw new InvalidInputException(
          "Cannot open " + root, "its _delta_log has no commit", "Check the path");
    }
    Map<String, AddFile> live = liveIn(snapshot);
    loadVectors(live.values());
    Map<String, StoredFile> inLog = new HashMap<>(listing);
    // Those that were committed after the listing.
    if (!listing.containsKey(LogFile.commit(snapshot.version()))) {
      root.files(LogFile.DIRECTORY).forEach(file -> inLog.putIfAbsent(file.path(), file));
    }
    List<LogFile> logFiles =
        inLog.values().stream()
            .flatMap(file -> LogFile.of(file).stream())
            .filter(file -> file.version() <= snapshot.version())
            .toList();
    readNew(logFiles);
    requireIntactCheckpoint(snapshot);
    return new DeltaVersion(this, snapshot, live, listing, logFiles, contents);
  }

  /**
   * Delta checks no page's checksum, and a cut of the log would make what it has misread the
   * table's only record.
   */
  private void requireIntactCheckpoint(Snapshot snapshot) {
    for (LogFile file : contents.unreadable) {
      if (file.path().endsWith(".parquet")
          && isPartOf(snapshot.checkpointProvider(), file)
          && ParquetRecords.isDamaged(root, file.stored())) {
        throw StorageException.damaged(
            root.resolve(file.path()),
            "its pages cannot be read, and Delta takes the table's files from it");
      }
    }
  }

  private boolean isPartOf(CheckpointProvider checkpoint, LogFile file) {
    return file.isSidecar()
        ? !checkpoint.isEmpty() && contents.isNeededSince(file, checkpoint.version())
        : Catalyst.list(checkpoint.topLevelFiles()).stream()
            .anyMatch(part -> paths.relative(part.getPath()).equals(file.path()));
  }

  /** By path. The checksum of a version with few files lists them, which saves a Spark job. */
  Map<String, AddFile> liveIn(Snapshot snapshot) {
    List<AddFile> files =
        OptionConverters.toJava(snapshot.checksumOpt())
            .flatMap(checksum -> OptionConverters.toJava(checksum.allFiles()))
            .map(Catalyst::list)
            .orElseGet(() -> inSession(() -> snapshot.allFiles().collectAsList()));
    return files.stream()
        .collect(Collectors.toMap(file -> relative(paths, file.path()), file -> file));
  }

  /** Sidecars come second, for each belongs to the last checkpoint that names it. */
  private void readNew(List<LogFile> files) {
    Set<String> all = files.stream().map(LogFile::path).collect(Collectors.toSet());
    if (!all.containsAll(logFilesRead) || !contents.unreadable.isEmpty()) {
      // A job's request may name a dropped column, which a cut makes the log forget.
      Map<String, String> names = contents.names;
      contents = new LogContents();
      contents.names.putAll(names);
      logFilesRead = Set.of();
    }
    List<LogFile> unread =
        files.stream().filter(file -> !logFilesRead.contains(file.path())).toList();
    read(unread.stream().filter(file -> !file.isSidecar()).toList());
    read(unread.stream().filter(LogFile::isSidecar).map(contents::placed).toList());
    logFilesRead = all;
  }

  /** A few files in each call, so that what they repeat comes back once. */
  private void read(List<LogFile> files) {
    TablePaths within = paths;
    int size = 1 + files.size() / MOST_CALLS;
    List<List<LogFile>> batches =
        IntStream.range(0, (files.size() + size - 1) / size)
            .mapToObj(
                i -> List.copyOf(files.subList(i * size, Math.min(files.size(), (i + 1) * size))))
            .toList();
    tasks.map(batches, batch -> LogContents.of(within, batch)).forEach(contents::add);
  }

  private void loadVectors(Collection<AddFile> files) {
    List<DeletionVectorDescriptor> unread =
        files.stream()
            .map(AddFile::deletionVector)
            .filter(vector -> vector != null && !vectors.containsKey(vector.uniqueId()))
            .toList();
    Directory table = root;
    List<RoaringBitmap> read =
        tasks.map(
            unread,
            vector -> {
              RoaringBitmap hidden = new RoaringBitmap();
              for (long position :
                  StoredBitmap.create(vector, table.root())
                      .load(new HadoopFileSystemDVStore(table.configuration()))
                      .toArray()) {
                hidden.add(Math.toIntExact(position));
              }
              hidden.runOptimize();
              return hidden;
            });
    IntStream.range(0, unread.size())
        .forEach(i -> vectors.put(unread.get(i).uniqueId(), read.get(i)));
  }

  RoaringBitmap hiddenIn(AddFile file) {
    return file.deletionVector() == null
        ? new RoaringBitmap()
        : requireNonNull(vectors.get(file.deletionVector().uniqueId()));
  }

  @Override
  public String outOfReach() {
    return "the logs of shallow clones, which lose the deleted files, what consumers of the change"
        + " feed have read, a metastore's statistics";
  }
}
