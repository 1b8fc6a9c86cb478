package dev.winnow.druid.catalog;

import dev.winnow.core.StorageException;
import dev.winnow.core.log.CommitLog;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.TableState;
import dev.winnow.core.secret.Secrets;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.NoncurrentObject;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.store.BoundTest;
import dev.winnow.core.store.MetadataText;
import dev.winnow.core.store.Outcome;
import dev.winnow.core.store.Parallel;
import dev.winnow.core.store.Store;
import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IntervalSet;
import dev.winnow.druid.cluster.SegmentRecord;
import dev.winnow.druid.cluster.TaskLock;
import dev.winnow.druid.format.DeepStorage;
import dev.winnow.druid.format.DruidFormat;
import dev.winnow.druid.segment.ColumnFormat;
import dev.winnow.spark.link.LinkHost;
import dev.winnow.spark.table.SegmentFormat;
import dev.winnow.spark.table.StoredTable;
import java.time.Clock;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One datasource as one job or query sees it. Druid has no place for the segments that a job has
 * given up and not yet deleted, so they are kept here. Whatever an interrupted job leaves can be
 * found again from the records alone.
 */
public final class Datasource implements Store<DruidTransaction> {
  public static final String NAME = "Druid";

  private final DruidCluster site;
  private final String name;
  private final OptionalInt sample;
  private final Optional<CommitLog> link;
  private final DatasourceLock lock;
  private final Set<String> givenUp = new HashSet<>();
  private final Set<String> condemned = new HashSet<>();
  private final Map<String, List<ColumnFormat>> columns = new LinkedHashMap<>();

  private @Nullable Timeline timeline;
  private @Nullable HeaderCache survey;
  private @Nullable Listing listing;
  private @Nullable TableState state;

  /**
   * With a sample, the state knows the row counts of those segments alone, and serves only to read
   * and to append.
   *
   * @param link the log of the link through which it is reached, if any
   */
  public Datasource(DruidCluster site, String name, OptionalInt sample, Optional<CommitLog> link) {
    this.link = link;
    this.site = site;
    this.name = name;
    this.sample = sample;
    this.lock = new DatasourceLock(site.cluster(), name);
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public List<String> commandWords(String table) {
    // A link has another name for it.
    return List.of("--table", name, "--druid", site.cluster().endpoint().toString());
  }

  @Override
  public Directory directory() {
    return survey().storage().directory();
  }

  @Override
  public Clock clock() {
    return site.clock();
  }

  @Override
  public Secrets secrets() {
    return new Secrets(directory().parent().orElseThrow());
  }

  @Override
  public boolean isOwnFile(String path) {
    return NoncurrentObject.of(path).isEmpty() && DeepStorage.isWinnows(path);
  }

  @Override
  public boolean mayDelete(String orphan) {
    return !DeepStorage.isOutside(orphan);
  }

  @Override
  public Optional<String> linkIn(String orphan) {
    return Store.super.linkIn(orphan).or(() -> survey().storage().linkIn(orphan));
  }

  @Override
  public String outOfReach() {
    return "Historicals' caches until they drop the old segments, later ingestion and rows not yet"
        + " handed off, sketches in other rows, source files, backups, and Spark's event logs";
  }

  @Override
  public String erasureCost() {
    return "Druid cannot edit an old version, so each overshadowed or unused segment that holds a"
        + " match is killed whole, and that version is lost. So is an old range partition that"
        + " may have an erased value as its bound, but only if an exact copy of it is in use.";
  }

  public SegmentFormat format(StoredTable table, Directory directory) {
    return new DruidFormat(
        table,
        directory,
        definition ->
            definition.incarnation().equals(Listing.INCARNATION) ? listing().headers() : List.of(),
        () -> formerStorages().elsewhere(),
        true);
  }

  @Override
  public TableState state() {
    if (state == null) {
      String id = site.cluster().endpoint() + " " + name;
      state =
          timeline().all().isEmpty()
              ? new DatasourceState(
                  id,
                  "",
                  timeline(),
                  List.of(),
                  new TreeMap<>(),
                  Optional.empty(),
                  Set.copyOf(condemned),
                  Set.of())
              : listing().state(id, secrets(), givenUp, Set.copyOf(condemned), columns);
    }
    return state;
  }

  @Override
  public void refresh() {
    forgetListing();
  }

  public LinkHost.Backlink backlink(CommitLog of) {
    return backlinks().of(of);
  }

  /** Druid's records have no free text. */
  @Override
  public List<MetadataText> searchMetadata(List<StoredFile> files, Parallel parallel) {
    return List.of();
  }

  @Override
  public Map<String, BoundTest.Match> searchBounds(Supplier<BoundTest> test) {
    return new RangeBounds(listing()).outlivingTheirRows(test.get());
  }

  @Override
  public Set<String> redundantAmong(Set<String> ids) {
    return new RedundantSegments(listing(), name).among(ids);
  }

  @Override
  public Set<String> filesWithUneditableHistory() {
    return new RedundantSegments(listing(), name).filesWithRowsToLose(state());
  }

  private Backlinks backlinks() {
    return new Backlinks(directory(), name);
  }

  @Override
  public <T> T locked(Attribution by, Interval range, Supplier<T> work) {
    return lock.around(
        () -> {
          if (lock.held().isEmpty() && !range.isEmpty()) {
            lock.widen(
                by,
                IntervalSet.of(
                    Stream.concat(
                            Stream.of(range),
                            timeline().overlapping(range).stream()
                                .filter(timeline()::isVisible)
                                .map(SegmentRecord::interval))
                        .toList()));
            forgetListing();
          }
          return work.get();
        });
  }

  @Override
  public List<String> displacedWriters() {
    return lock.held().map(TaskLock::displacedTasks).orElse(List.of());
  }

  @Override
  public <T> Outcome<T> preview(Function<? super DruidTransaction, T> change) {
    DruidTransaction transaction = begin();
    T result = change.apply(transaction);
    plan(transaction);
    return Outcome.unchanged(result);
  }

  /**
   * Marking takes no lock in Druid, so the records are read again even under one. A try that finds
   * its range unlocked locks it for the next.
   */
  @Override
  public <T> Optional<Outcome<T>> tryCommit(
      Attribution by, Function<? super DruidTransaction, T> change) {
    lock.requireNotLost();
    forgetListing();
    DruidTransaction transaction = begin();
    T result = change.apply(transaction);
    Optional<DruidCall> call = plan(transaction);
    try {
      if (call.isPresent() && !isLockedFor(call.get())) {
        lock.widen(by, call.get().range());
        return Optional.empty();
      }
      call.ifPresent(
          some -> {
            transaction.secrets().forEach(new HashSecrets(directory())::add);
            some.carryOut(lock.held().orElseThrow());
            lock.noteChange();
          });
      givenUp.addAll(transaction.givenUp());
      condemned.addAll(transaction.condemned());
      return Optional.of(new Outcome<>(result, null, call.isPresent()));
    } finally {
      state = null;
      call.ifPresent(some -> forgetListing());
    }
  }

  private Optional<DruidCall> plan(DruidTransaction transaction) {
    if (transaction.takesAnythingOut()) {
      backlinks().requireNoHold(link, clock());
    }
    return transaction.plan();
  }

  private DruidTransaction begin() {
    return new DruidTransaction(site, name, listing(), state());
  }

  /** A new version must be above every record's, or Druid would hide it or pass over its ids. */
  private boolean isLockedFor(DruidCall call) {
    return lock.held()
        .filter(
            held ->
                held.interval().contains(call.range().hull())
                    && (!(call instanceof PublishCall)
                        || call.range().intervals().stream()
                            .flatMap(times -> timeline().overlapping(times).stream())
                            .allMatch(record -> record.version().compareTo(held.version()) < 0)))
        .isPresent();
  }

  @Override
  public Set<String> deleteCondemned(Attribution by, Consumer<List<String>> delete) {
    markFormerStorages();
    Set<String> gone = Set.copyOf(condemned);
    if (!gone.isEmpty()) {
      lock.requireNotLost();
      forgetListing();
      withdraw(
          timeline()
              .withFiles()
              .filter(record -> gone.contains(listing().pathOf(record)))
              .toList());
      NoncurrentObject.deleteInOrder(gone, delete);
      condemned.clear();
    }
    commit(by, transaction -> transaction.forgetKilled(this::withdraw));
    return gone;
  }

  private FormerStorages formerStorages() {
    return FormerStorages.of(directory(), name, listing());
  }

  /**
   * Comes before any record is deleted. A marker must not create the directory of a disk that is
   * not mounted, whose files would then seem to have gone.
   */
  private void markFormerStorages() {
    FormerStorages former = formerStorages();
    if (directory().exists("") || listing().paths().allMatch(DeepStorage::isOutside)) {
      former.update();
    }
  }

  /** Another job's are not known. A swap finds out by opening each new file before it publishes. */
  @Override
  public Set<String> condemnedBetween(TableState earlier, TableState later) {
    return Set.of();
  }

  /**
   * Marks killed segments unused, but not while queries still depend on them for want of their
   * successors.
   */
  private void withdraw(List<SegmentRecord> records) {
    List<SegmentRecord> used = records.stream().filter(SegmentRecord::isUsed).toList();
    for (SegmentRecord record : used) {
      if (timeline().isVisible(record)) {
        throw new StorageException(
            "Will not delete " + record.id(), "it has come into use meanwhile", "Run it again");
      }
    }
    if (!used.isEmpty()) {
      site.cluster()
          .awaitLoaded(name, timeline().newerThan(used).filter(timeline()::isVisible).toList());
      lock.requireNotLost();
      site.cluster().markUnused(name, used);
    }
    lock.noteChange();
    forgetListing();
  }

  private HeaderCache survey() {
    if (survey == null) {
      survey = new HeaderCache(site.context(), StorageLocation.of(site, name, timeline()), link);
    }
    return survey;
  }

  /**
   * In this order, a segment that the Coordinator marks unused meanwhile is in one list or both.
   */
  private Timeline timeline() {
    if (timeline == null) {
      List<SegmentRecord> used =
          lock.held().map(TaskLock::used).orElseGet(() -> site.cluster().used(name));
      timeline =
          new Timeline(
              Stream.concat(
                      used.stream(), site.cluster().unused(name, site.clock().millis()).stream())
                  .toList());
    }
    return timeline;
  }

  private Listing listing() {
    if (listing == null) {
      listing = new Listing(timeline(), survey(), sample, site.clock().millis());
    }
    return listing;
  }

  private void forgetListing() {
    timeline = null;
    listing = null;
    state = null;
  }
}
