package dev.winnow.spark.intake;

import dev.winnow.core.ConflictException;
import dev.winnow.core.InvalidInputException;
import dev.winnow.core.StorageException;
import dev.winnow.core.UnknownOutcomeException;
import dev.winnow.core.WinnowException;
import dev.winnow.core.change.Lifecycle;
import dev.winnow.core.change.Replacement;
import dev.winnow.core.change.Swap;
import dev.winnow.core.log.LostFiles;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.Content;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableKind;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.model.TableState;
import dev.winnow.core.model.WriteId;
import dev.winnow.core.storage.LogStores;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.Definitions;
import dev.winnow.spark.table.Feature;
import dev.winnow.spark.table.SegmentFormat;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.write.Arrangement;
import dev.winnow.spark.write.SegmentWriters;
import dev.winnow.spark.write.TaskWrite;
import dev.winnow.spark.write.Written;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ObjLongConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.jspecify.annotations.Nullable;

/**
 * One write, from its tasks to its commit. What must hold at the commit is worked out beforehand
 * from the latest state, and again if that state has changed in a way that matters.
 */
public final class Intake {
  private static final int MOST_ATTEMPTS = 200;

  private final StoredTable table;
  private final TableState read;
  private final Definition definition;
  private final Definition layout;
  private final Screening screening;
  private @Nullable WriteId id;
  private boolean isBatch = true;
  private Consumer<TableState> precondition = state -> {};

  /** Before the ledger or the table's kind took any. */
  private long rowsGiven;

  /**
   * A commit, with what was left of the write in the end.
   *
   * @param rowsDisplaced the rows that the table's kind took out to make room
   * @param isRepeat whether the write's id had been committed before, so that nothing was done
   */
  public record Landed(
      @Nullable Long commit, Written written, long rowsDisplaced, boolean isRepeat) {}

  /** The state that an attempt was prepared for has gone. */
  private static final class Overtaken extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  /**
   * Begins a write.
   *
   * @param read a state from before any of its files
   * @param definition that of its rows; one that the log does not have yet is committed with them
   * @param overrides table properties that hold for this write alone
   */
  public Intake(
      StoredTable table, TableState read, Definition definition, Map<String, String> overrides) {
    LogStores.forWriting(table.directory());
    this.table = table;
    this.read = read;
    this.definition = definition;
    this.layout = overrides.isEmpty() ? definition : Definitions.overridden(definition, overrides);
    this.screening = new Screening(table, read, definition);
  }

  public Intake withId(@Nullable WriteId writeId) {
    if (writeId != null) {
      table.abilities().require(Feature.HISTORY, "use a write-id");
    }
    id = writeId;
    return this;
  }

  /** For a write that names the rows it replaces, and so edits a blink table's batch. */
  public Intake asEdit() {
    isBatch = false;
    return this;
  }

  /** Adds a check of the state that the commit is to follow, which throws to refuse it. */
  public Intake requiring(Consumer<TableState> check) {
    precondition = check;
    return this;
  }

  public Definition definition() {
    return definition;
  }

  /**
   * A keyed table's rows are first written as they come, since a shuffle would lose which was last.
   */
  public static Arrangement arrangement(Definition definition) {
    return definition.settings().kind() == TableKind.KEYED || !definition.settings().shuffles()
        ? Arrangement.NONE
        : Arrangement.byChunk(definition, List.of());
  }

  /**
   * The tasks of one of Spark's own writes, whose rows are arranged as {@link #arrangement} says.
   */
  public TaskWrite tasks(UnaryOperator<SegmentWriters> adjust, ObjLongConsumer<Written> onWritten) {
    return new TaskWrite(
        adjust.apply(isKeyed() ? staging() : writers()),
        (written, epoch) -> onWritten.accept(settle(written), epoch));
  }

  /** Writes a job's rows, each of which must meet a condition. */
  public Written write(Dataset<Row> rows, Expression required) {
    if (definition.settings().kind() == TableKind.RING
        && rows.columns().length > Columns.of(definition).names().size()) {
      throw new InvalidInputException(
          "Cannot cluster or shard the rows",
          "a ring keeps them in order of time",
          "Leave that out");
    }
    SegmentFormat format = table.in(rows.sparkSession()).format();
    return settle(
        isKeyed()
            ? format.writeAsTheyCome(staging().requiring(required), rows)
            : format.write(writers().requiring(required), rows));
  }

  private boolean isKeyed() {
    return definition.settings().kind() == TableKind.KEYED;
  }

  private SegmentWriters writers() {
    return table.format().writers(layout, screening.blocklist());
  }

  private SegmentWriters staging() {
    return table
        .format()
        .writers(
            definition.withProperty(TableProperties.GRANULARITY, "all"), screening.blocklist());
  }

  /** Counts the tasks' rows and, in a keyed table, writes them properly with one for each key. */
  private Written settle(Written staged) {
    rowsGiven = staged.rows() + staged.rowsBlocked();
    if (!isKeyed()) {
      return staged;
    }
    if (staged.contents().isEmpty()) {
      return new Written(List.of(), Set.of(), staged.rowsBlocked(), staged.deleted());
    }
    try {
      Dataset<Row> winners =
          new KeyedRule(table, definition)
              .winners(staged.contents().stream().map(Segment::uncommitted).toList());
      Written written = table.format().write(writers(), winners);
      return new Written(
          written.contents(),
          written.chunks(),
          staged.rowsBlocked() + written.rowsBlocked(),
          staged.deleted());
    } finally {
      table.directory().discard(staged.paths());
    }
  }

  /** Whether the table has committed this write's id. */
  public boolean isRepeat(TableState state) {
    return id != null && state.hasWritten(id);
  }

  /**
   * Commits the rows as a new table, in the place of any that there was.
   *
   * @param joinsOther whether to append to the same table, should another writer create it first
   */
  public Landed create(Attribution by, Written files, boolean joinsOther) {
    return land(
        by,
        files,
        List.of(),
        latest ->
            (joinsOther && Lifecycle.isSameTable(latest, definition))
                ? Optional.of(Swap.replacing(latest.snapshot(), List.of()))
                : Optional.empty());
  }

  /** Commits the rows together with a swap that takes others out. */
  public Landed commit(Attribution by, Written files, Swap removal) {
    return land(by, files, removal.newFiles(), latest -> Optional.of(removal));
  }

  /** The function gives the swap to add the rows to, or nothing to create the table. */
  private Landed land(
      Attribution by,
      Written files,
      Collection<String> masks,
      Function<TableState, Optional<Swap>> removal) {
    Written written = files;
    for (int attempt = 1; ; attempt++) {
      TableState latest = table.catalog().state();
      Set<String> unnamed = new HashSet<>(masks);
      unnamed.addAll(written.paths());
      try {
        if (id != null && isRepeat(latest)) {
          id.requireSameBatch(latest.epochsOf(id), rowsGiven);
          table.directory().discard(unnamed);
          return new Landed(null, Written.NOTHING, 0, true);
        }
        if (screening.isStale(latest, written)) {
          table.catalog().preview(transaction -> requireIntact(transaction, unnamed));
          written = screening.again(latest, written);
          unnamed.addAll(written.paths());
        }
        return attempt(by, latest, written, removal.apply(latest), unnamed);
      } catch (Exception failure) {
        // Spark's checked exceptions come through Scala undeclared.
        if (failure instanceof UnknownOutcomeException) {
          throw failure;
        }
        LostFiles.requireNotLost(failure, table.directory(), table.catalog()::state);
        boolean lostAFile =
            WinnowException.findIn(failure).orElse(null) instanceof StorageException
                && table.catalog().state().condemnedAnySince(latest.commit());
        if ((!(failure instanceof Overtaken) && !lostAFile) || attempt == MOST_ATTEMPTS) {
          if (failure instanceof Overtaken
              || failure instanceof ConflictException
              || failure instanceof InvalidInputException) {
            table.directory().discard(unnamed);
          }
          if (failure instanceof Overtaken) {
            throw new ConflictException(
                "other writers came first " + MOST_ATTEMPTS + " times in a row");
          }
          throw failure;
        }
      }
    }
  }

  private Landed attempt(
      Attribution by,
      TableState latest,
      Written written,
      Optional<Swap> removal,
      Set<String> unnamed) {
    TableKind kind = definition.settings().kind();
    boolean displaces = kind.hidesRows() && (isBatch || kind != TableKind.BLINK);
    if (displaces) {
      table
          .catalog()
          .preview(
              transaction ->
                  requireIntact(transaction, unnamed)
                      && removal.map(swap -> swap.applyTo(transaction)).isPresent());
    }
    List<Replacement> removed = removal.map(Swap::replacements).orElse(List.of());
    Displacement rows =
        displaces
            ? Displacement.of(
                KindRule.of(table, definition),
                removal.isPresent() ? latest.used() : List.of(),
                removed,
                written.contents())
            : new Displacement(removed, written.contents(), 0);
    Set<String> own = new HashSet<>(rows.newFiles());
    own.removeAll(unnamed);
    try {
      var outcome =
          table.commit(
              by,
              transaction -> {
                TableState state = transaction.state();
                requireIntact(transaction, rows.newFiles());
                if (isRepeat(state)
                    || screening.isStale(state, written)
                    || (state.definition().isPresent() != latest.definition().isPresent())
                    || (displaces && !contents(state).equals(contents(latest)))) {
                  throw new Overtaken();
                }
                Definition target =
                    removal
                        .map(swap -> add(transaction, swap, rows))
                        .orElseGet(
                            () -> Lifecycle.create(transaction, read, definition, rows.added()));
                transaction.blocked(written.rowsBlocked());
                if (!transaction.isEmpty()) {
                  precondition.accept(state);
                }
                Optional.ofNullable(id)
                    .ifPresent(
                        some ->
                            transaction.record(
                                new Action.Wrote(
                                    target.incarnation(), some.name(), some.epoch(), rowsGiven)));
                return target;
              });
      unnamed.removeAll(rows.newFiles());
      table.directory().discard(unnamed);
      return new Landed(
          outcome.commit(),
          new Written(rows.added(), written.chunks(), written.rowsBlocked(), Map.of()),
          rows.rowsDisplaced(),
          false);
    } catch (Overtaken | ConflictException | InvalidInputException refused) {
      table.directory().discard(own);
      throw refused;
    }
  }

  private boolean requireIntact(Transaction transaction, Set<String> files) {
    transaction.requireNotCondemned(files, read.commit());
    return true;
  }

  private static Set<Content> contents(TableState state) {
    return state.used().stream().map(Segment::content).collect(Collectors.toSet());
  }

  private Definition add(Transaction transaction, Swap removal, Displacement rows) {
    Definition current = transaction.state().definitionOf(removal.read().definition());
    if (!KindRule.isSame(current, definition)) {
      throw new ConflictException("the table's kind changed meanwhile");
    }
    new Swap(removal.read(), rows.replacements(), rows.added(), removal.overwritten())
        .applyTo(transaction);
    if (transaction.state().definitions().stream()
        .noneMatch(known -> known.schema().equals(definition.schema()))) {
      if (!current.schema().equals(removal.read().definition().schema())) {
        throw new ConflictException("the table's columns changed meanwhile");
      }
      transaction.define(current.withSchema(definition.schema()));
    }
    return current;
  }
}
