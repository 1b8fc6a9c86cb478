package dev.winnow.druid.catalog;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.ConflictException;
import dev.winnow.core.InvalidInputException;
import dev.winnow.core.StorageException;
import dev.winnow.core.log.SegmentCatalog;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.core.model.Usage;
import dev.winnow.core.secret.Secret;
import dev.winnow.core.secret.Secrets;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IntervalSet;
import dev.winnow.druid.cluster.Cluster;
import dev.winnow.druid.cluster.Descriptor;
import dev.winnow.druid.cluster.TaskLock;
import dev.winnow.druid.format.DeepStorage;
import dev.winnow.druid.format.DruidFormat;
import dev.winnow.druid.format.Owner;
import dev.winnow.druid.segment.Header;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.table.Abilities;
import dev.winnow.spark.table.BackEnd;
import dev.winnow.spark.table.Feature;
import dev.winnow.spark.table.SegmentFormat;
import dev.winnow.spark.table.StoredTable;
import java.time.Clock;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaSparkContext;
import org.jspecify.annotations.Nullable;

/**
 * One datasource as one job or query sees it. What Druid has no place for, such as a receipt or the
 * list of files to delete, is kept here for as long as the job runs. Whatever an interrupted job
 * leaves can be found again from the records alone.
 */
public final class Datasource implements SegmentCatalog, BackEnd, Owner {
  public static final Abilities ABILITIES =
      new Abilities(
          "Druid",
          Set.of(),
          "Druid cannot edit an old version, so each overshadowed or unused segment that holds a"
              + " match is killed whole, and that version is lost.",
          "Historicals' caches until they drop the old segments, later ingestion and rows not yet"
              + " handed off, sketches in other rows, range bounds in old partitions' records,"
              + " source files, backups, and Spark's event logs");

  /** One try to find the range, one under its lock, and one for a range that grew meanwhile. */
  private static final int MOST_ATTEMPTS = 4;

  private final Site site;
  private final String name;
  private final OptionalInt sample;
  private final List<List<Action>> journal = new ArrayList<>();
  private final Set<String> killed = new HashSet<>();
  private @Nullable Timeline timeline;
  private @Nullable Survey survey;
  private @Nullable Listing listing;
  private @Nullable TableState state;
  private @Nullable TaskLock lock;
  private int depth;
  private boolean hasChangedDruid;

  /**
   * Where datasources are.
   *
   * @param anywhere some directory with the session's settings
   * @param storage the root of deep storage, or null to tell it from each datasource's newest
   *     segment
   */
  public record Site(
      JavaSparkContext context,
      Cluster cluster,
      Directory anywhere,
      @Nullable String storage,
      Clock clock) {}

  /**
   * With a sample, the state knows the row counts of those segments alone, and serves only to read
   * and to append.
   */
  public Datasource(Site site, String name, OptionalInt sample) {
    this.site = site;
    this.name = name;
    this.sample = sample;
  }

  @Override
  public Abilities abilities() {
    return ABILITIES;
  }

  @Override
  public Directory directory() {
    return storage().directory();
  }

  @Override
  public Clock clock() {
    return site.clock;
  }

  @Override
  public Secrets secrets() {
    return new Secrets(directory().parent().orElseThrow());
  }

  @Override
  public SegmentCatalog catalog() {
    return this;
  }

  @Override
  public SegmentFormat format(StoredTable table) {
    return new DruidFormat(table, this, true);
  }

  @Override
  public DeepStorage storage() {
    return survey().storage();
  }

  private Survey survey() {
    if (survey == null) {
      survey = new Survey(site.context, Placement.of(site, name, timeline()));
    }
    return survey;
  }

  /**
   * In this order, a segment that the Coordinator marks unused meanwhile is in one list or both.
   */
  private Timeline timeline() {
    if (timeline == null) {
      List<Descriptor> used = lock == null ? site.cluster.used(name) : lock.used();
      timeline =
          new Timeline(
              Stream.concat(used.stream(), site.cluster.unused(name, site.clock.millis()).stream())
                  .toList());
    }
    return timeline;
  }

  private Listing listing() {
    if (listing == null) {
      listing = new Listing(timeline(), survey(), sample, site.clock.millis());
    }
    return listing;
  }

  private void forgetListing() {
    timeline = null;
    listing = null;
    state = null;
  }

  @Override
  public List<Header> headers(Definition definition) {
    return definition.incarnation().equals(Listing.INCARNATION) ? listing().headers() : List.of();
  }

  @Override
  public TableState state() {
    if (state == null) {
      state =
          timeline().all().isEmpty() && journal.isEmpty()
              ? TableState.EMPTY
              : TableState.EMPTY.apply(actions());
    }
    return state;
  }

  /**
   * Druid's own tasks keep no mark of a hashed column, so a secret that exists is taken to have
   * been used, unless a segment names another.
   */
  private List<Action> actions() {
    List<Action> actions =
        new ArrayList<>(listing().actions(site.cluster.endpoint() + " " + name, killed));
    if (sample.isEmpty()) {
      Optional<String> found = secrets().find(Secrets.HASH).map(Secret::fingerprint);
      listing()
          .hashSecrets()
          .filter(used -> !found.equals(Optional.of(used)))
          .findFirst()
          .or(() -> found)
          .ifPresent(fingerprint -> actions.add(new Action.Key(Secrets.HASH, fingerprint)));
    }
    journal.forEach(actions::addAll);
    return actions;
  }

  @Override
  public <T> T locked(Attribution by, Interval range, Supplier<T> work) {
    depth++;
    try {
      if (lock == null && !range.isEmpty()) {
        relock(
            by,
            IntervalSet.of(
                    Stream.concat(
                            Stream.of(range),
                            timeline().overlapping(range).stream()
                                .filter(timeline()::isVisible)
                                .map(Descriptor::interval))
                        .toList())
                .hull());
      }
      return work.get();
    } finally {
      if (--depth == 0 && lock != null) {
        lock.close();
        lock = null;
      }
    }
  }

  private void relock(Attribution by, Interval range) {
    Optional.ofNullable(lock).ifPresent(TaskLock::close);
    forgetListing();
    lock = new TaskLock(site.cluster, name, range, by);
    lock.acquire();
  }

  @Override
  public <T> Outcome<T> preview(Function<Transaction, T> change) {
    Transaction transaction = begin();
    T result = change.apply(transaction);
    plan(transaction.toEntry("", new Attribution("preview", "", "", null)));
    return new Outcome<>(result, null);
  }

  private Transaction begin() {
    return new Transaction(
        state(), name, site.clock.millis(), number -> journal.get((int) number - 1));
  }

  @Override
  public <T> Outcome<T> commit(Attribution by, Function<Transaction, T> change) {
    return locked(by, IntervalSet.NONE.hull(), () -> commitLocked(by, change));
  }

  /**
   * A conflict says that nothing was changed, which is no longer so once a job is part of the way
   * through.
   */
  private void requireLockNotLost() {
    try {
      Optional.ofNullable(lock).ifPresent(TaskLock::requireHeld);
    } catch (ConflictException e) {
      throw hasChangedDruid
          ? new StorageException(
              "Stopped part of the way through",
              "the lock on " + name + " was lost",
              "What was published stands; run it again to finish")
          : e;
    }
  }

  /** Marking takes no lock in Druid, so the records are read again even under one. */
  private <T> Outcome<T> commitLocked(Attribution by, Function<Transaction, T> change) {
    requireLockNotLost();
    for (int attempt = 1; ; attempt++) {
      forgetListing();
      Transaction transaction = begin();
      T result = change.apply(transaction);
      if (transaction.isEmpty()) {
        return new Outcome<>(result, null);
      }
      List<Action> entry = transaction.toEntry(UUID.randomUUID().toString(), by);
      Optional<Step> step = plan(entry);
      if (step.isEmpty() || isLockedFor(step.get())) {
        Set<String> given = givenUp(state().apply(entry));
        try {
          step.ifPresent(some -> some.carryOut(requireNonNull(lock)));
        } finally {
          forgetListing();
        }
        hasChangedDruid |= step.isPresent();
        killed.addAll(given);
        if (transaction.number() > 0) {
          journal.add(
              entry.stream()
                  .filter(
                      action ->
                          action instanceof Action.Commit
                              || action instanceof Action.Receipt
                              || action instanceof Action.Condemn
                              || action instanceof Action.Deleted)
                  .toList());
        }
        return new Outcome<>(result, null, step.isPresent());
      }
      if (attempt == MOST_ATTEMPTS) {
        throw new InvalidInputException(
            "Cannot publish to " + name,
            "it has a version that sorts after the one which the Overlord gives now",
            "Check the Overlord's clock, and the versions of the segments");
      }
      relock(
          by,
          step.get()
              .range()
              .union(lock == null ? IntervalSet.NONE : IntervalSet.of(lock.interval()))
              .hull());
    }
  }

  /** A new version must be above every record's, or Druid would hide it or pass over its ids. */
  private boolean isLockedFor(Step step) {
    TaskLock held = lock;
    return held != null
        && held.interval().contains(step.range().hull())
        && (!(step instanceof Publication)
            || step.range().intervals().stream()
                .flatMap(times -> timeline().overlapping(times).stream())
                .allMatch(record -> record.version().compareTo(held.version()) < 0));
  }

  /** The records that a state has killed, has forgotten, or has condemned the file of. */
  private Set<String> givenUp(TableState after) {
    return state().segments().stream()
        .filter(
            segment ->
                after
                        .segment(segment.id())
                        .filter(now -> now.status() != Usage.Status.KILLED)
                        .isEmpty()
                    || after.condemned().contains(segment.content().file().path()))
        .map(Segment::id)
        .collect(Collectors.toSet());
  }

  private Optional<Step> plan(List<Action> entry) {
    TableState before = state();
    TableState after = before.apply(entry);
    requireKillable(entry);
    Map<Boolean, List<Segment>> isKept =
        after.used().stream().collect(Collectors.partitioningBy(before::isCurrent));
    List<Segment> arriving = isKept.getOrDefault(false, List.of());
    List<Segment> leaving =
        before.used().stream().filter(segment -> !after.isCurrent(segment)).toList();
    if (before.definition().isEmpty() && after.definition().isPresent() && arriving.isEmpty()) {
      ABILITIES.require(Feature.POLICY, "create " + name + " without rows");
    }
    boolean revives =
        arriving.stream()
            .anyMatch(
                segment -> before.segment(segment.id()).filter(old -> !old.isUsed()).isPresent());
    if (revives
        || leaving.stream()
            .anyMatch(
                segment ->
                    after
                        .segment(segment.id())
                        .filter(now -> now.status() == Usage.Status.DROPPED)
                        .isPresent())) {
      return Optional.of(
          Marks.plan(site.cluster, name, timeline(), records(leaving), records(arriving)));
    }
    Set<String> droppedColumns = new HashSet<>();
    before
        .definition()
        .filter(old -> after.definition().orElseThrow().incarnation().equals(old.incarnation()))
        .ifPresent(
            old -> {
              droppedColumns.addAll(Columns.of(old).names());
              Columns.of(after.definition().orElseThrow()).names().forEach(droppedColumns::remove);
            });
    if (!arriving.isEmpty() || !leaving.isEmpty() || !droppedColumns.isEmpty()) {
      boolean hasNewRows = ((Action.Commit) entry.get(0)).counts().rowsAdded() > 0;
      return Optional.<Step>of(
              new Publication(
                  name,
                  listing(),
                  new Publication.Difference(
                      isKept.getOrDefault(true, List.of()),
                      arriving,
                      records(leaving),
                      droppedColumns,
                      hasNewRows)))
          .filter(publication -> !publication.range().isEmpty());
    }
    List<Segment> forgotten =
        before.segments().stream()
            .filter(
                segment ->
                    segment.status() == Usage.Status.KILLED
                        && after.segment(segment.id()).isEmpty())
            .toList();
    return forgotten.isEmpty()
        ? Optional.empty()
        : Optional.of(new Forgetting(this, records(forgotten)));
  }

  private void requireKillable(List<Action> entry) {
    for (Action action : entry) {
      if (action instanceof Action.Put put
          && put.segment().status() == Usage.Status.KILLED
          && timeline().find(put.segment().id()).filter(timeline()::isIncomplete).isPresent()) {
        throw new InvalidInputException(
            "Will not kill " + put.segment().id(),
            "Druid has it marked used, and hides it only because its version lacks a core"
                + " partition",
            "Bring that partition back with mark_used, or mark this one unused in Druid");
      }
      if (action instanceof Action.Condemn file
          && DeepStorage.isOutside(file.path())
          && Placement.rootOf(file.path(), name).isEmpty()) {
        throw new InvalidInputException(
            "Will not delete " + file.path(),
            "it is in no directory of " + name + ", and may be another datasource's",
            "Kill that segment with Druid's own task");
      }
    }
  }

  private List<Descriptor> records(List<Segment> segments) {
    return segments.stream().map(segment -> timeline().find(segment.id()).orElseThrow()).toList();
  }

  @Override
  public void withdraw(Collection<String> paths) {
    Set<String> files = Set.copyOf(paths);
    requireLockNotLost();
    forgetListing();
    retire(
        timeline().withFiles().filter(record -> files.contains(listing().pathOf(record))).toList());
  }

  /**
   * Marks killed segments unused, but not while queries still depend on them for want of their
   * successors.
   */
  void retire(List<Descriptor> records) {
    List<Descriptor> used = records.stream().filter(Descriptor::isUsed).toList();
    for (Descriptor record : used) {
      if (timeline().isVisible(record)) {
        throw new StorageException(
            "Will not delete " + record.id(), "it has come into use meanwhile", "Run it again");
      }
    }
    if (!used.isEmpty()) {
      site.cluster.awaitLoaded(
          name,
          used.stream()
              .flatMap(record -> timeline().newerThan(record).stream())
              .filter(timeline()::isVisible)
              .distinct()
              .toList());
      requireLockNotLost();
      site.cluster.markUnused(name, used);
    }
    hasChangedDruid = true;
    forgetListing();
  }
}
