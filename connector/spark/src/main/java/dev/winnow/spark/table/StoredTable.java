package dev.winnow.spark.table;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.change.Reaper;
import dev.winnow.core.ledger.Ledgers;
import dev.winnow.core.ledger.SubjectDigests;
import dev.winnow.core.log.SegmentCatalog;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.TableState;
import dev.winnow.core.secret.Secrets;
import dev.winnow.core.storage.Directory;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.write.Blocklist;
import java.io.Serializable;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.jspecify.annotations.Nullable;

/** One table's place in storage, whether or not it has been created. */
public final class StoredTable {
  /** The session's setting for the reference of commits that are given none, as SQL's are. */
  public static final String REFERENCE_SETTING = "spark.winnow.reference";

  /** This many small calls to the storage are made sooner than a Spark job could be started. */
  private static final int CALLS_PER_TASK = 32;

  /** The names under which this JVM has scanned each directory: by path, or in any catalog. */
  private static final Map<org.apache.hadoop.fs.Path, Set<List<String>>> SCANNED_AS =
      new ConcurrentHashMap<>();

  private final SparkSession spark;
  private final CatalogPlugin plugin;
  private final Identifier identifier;
  private final BackEnd backEnd;
  private Consumer<TableState> guard = state -> {};

  public StoredTable(
      SparkSession spark, CatalogPlugin plugin, Identifier identifier, BackEnd backEnd) {
    this.spark = spark;
    this.plugin = plugin;
    this.identifier = identifier;
    this.backEnd = backEnd;
  }

  /** The same table, read and written through another session. */
  public StoredTable in(SparkSession session) {
    return new StoredTable(session, plugin, identifier, backEnd);
  }

  /** The same table, on which a check of the latest state can refuse each commit. */
  public StoredTable guardedBy(Consumer<TableState> check) {
    StoredTable guarded = in(spark);
    guarded.guard = check;
    return guarded;
  }

  public SparkSession spark() {
    return spark;
  }

  public JavaSparkContext context() {
    return JavaSparkContext.fromSparkContext(spark.sparkContext());
  }

  public CatalogPlugin plugin() {
    return plugin;
  }

  Identifier identifier() {
    return identifier;
  }

  public String name() {
    return String.join(".", parts());
  }

  private List<String> parts() {
    return Stream.concat(Stream.of(identifier.namespace()), Stream.of(identifier.name())).toList();
  }

  public Abilities abilities() {
    return backEnd.abilities();
  }

  public Directory directory() {
    return backEnd.directory();
  }

  public long now() {
    return backEnd.clock().millis();
  }

  public SegmentCatalog catalog() {
    return backEnd.catalog();
  }

  public Secrets secrets() {
    return backEnd.secrets();
  }

  public Ledgers ledgers() {
    return new Ledgers(directory(), catalog());
  }

  /**
   * What makes and finds the ledger's entries. The ledger's secret is made if the warehouse has
   * none.
   */
  public SubjectDigests digests(TableState state) {
    return new SubjectDigests(
        secrets().obtain(state, Secrets.LEDGER),
        secrets().inForce(state, Secrets.HASH).orElse(null));
  }

  /** The ledger as of a state or later, ready for tasks; empty if there is nobody in it. */
  public Optional<Blocklist> blocklist(TableState state) {
    return ledgers()
        .asOf(state)
        .map(
            current ->
                new Blocklist(
                    current.path(),
                    secrets().usedBy(current.state(), Secrets.LEDGER).orElseThrow(),
                    secrets().inForce(current.state(), Secrets.HASH).orElse(null),
                    context().broadcast(current.ledger())));
  }

  /** Makes a small call to the storage for each item: on the driver if there are few. */
  public <I, O> List<O> each(List<I> items, Call<I, O> call) {
    return items.size() <= CALLS_PER_TASK
        ? items.stream().map(call).toList()
        : context().parallelize(items, items.size() / CALLS_PER_TASK).map(call::apply).collect();
  }

  /** A function that can be sent to a task. */
  public interface Call<I, O> extends Function<I, O>, Serializable {}

  public SegmentFormat format() {
    return backEnd.format(this);
  }

  /** The latest snapshot of a table that must exist. */
  public Snapshot snapshot() {
    TableState state = catalog().state();
    if (state.definition().isEmpty()) {
      throw state.commit() < 0
          ? new InvalidInputException(
              "Cannot find the table " + name(),
              "there is none in " + directory(),
              "Check its name and location")
          : new InvalidInputException(
              "Cannot use the table " + name(),
              "it has been dropped",
              "Bring it back with undrop, or delete its data with kill");
    }
    return state.snapshot();
  }

  public Attribution by(String operation, @Nullable String reference) {
    return new Attribution(
        operation,
        spark.sparkContext().sparkUser(),
        spark.sparkContext().applicationId(),
        reference != null ? reference : spark.conf().get(REFERENCE_SETTING, null));
  }

  public <T> SegmentCatalog.Outcome<T> commit(Attribution by, Function<Transaction, T> change) {
    SegmentCatalog.Outcome<T> outcome =
        catalog()
            .commit(
                by,
                transaction -> {
                  guard.accept(transaction.state());
                  return change.apply(transaction);
                });
    if (outcome.changed()) {
      refreshCaches();
    }
    return outcome;
  }

  /** Deletes whatever has been condemned, and returns the paths. */
  public Set<String> reap(Attribution by) {
    return Reaper.reap(catalog(), by.as("delete_files"), format()::delete);
  }

  /** Notes that Spark is to scan the table under this name, and so may cache its rows. */
  public void mayBeCached() {
    SCANNED_AS
        .computeIfAbsent(directory().root(), root -> ConcurrentHashMap.newKeySet())
        .add(fullName());
  }

  private List<String> fullName() {
    return Stream.concat(Stream.of(plugin.name()), parts().stream()).toList();
  }

  /** Makes Spark let go of cached rows, which it does by itself only after its own commands. */
  private void refreshCaches() {
    var session = (org.apache.spark.sql.classic.SparkSession) spark;
    Set<List<String>> names = new HashSet<>(SCANNED_AS.getOrDefault(directory().root(), Set.of()));
    names.add(fullName());
    names.forEach(
        name ->
            session
                .sharedState()
                .cacheManager()
                .recacheTableOrView(session, Catalyst.seq(name), true));
  }

  /** Where an erased row may live on. */
  public String outOfReach() {
    return directory().hiddenCopies().map(copies -> copies + "; ").orElse("")
        + abilities().outOfReach();
  }
}
