package dev.winnow.core.erase;

import dev.winnow.core.StorageException;
import dev.winnow.core.log.CommitLog;
import dev.winnow.core.model.ErasureCounts;
import dev.winnow.core.model.ErasureReceipt;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.core.rewrite.Operation;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.storage.NoncurrentObject;
import dev.winnow.core.store.Store;
import dev.winnow.core.time.Interval;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Carries out an erasure on one table, in an order that leaves nothing to a race:
 *
 * <ol>
 *   <li>The receipt and the ledger are committed, so that every later write leaves the subjects
 *       out.
 *   <li>The files that hold a match are swapped, so that no copy of one can be committed.
 *   <li>The old files are deleted, so that no copy of one can be begun.
 *   <li>Only then is the storage listed, and the orphan files that hold a match are deleted. A
 *       rival may have copied those in turn, so this is repeated until it finds none.
 *   <li>The receipt says so last.
 * </ol>
 */
public final class ErasureProtocol {
  /** Each is needed only if a rival copied matching rows during the one before. */
  private static final int MOST_PASSES = 20;

  private final Operation operation;
  private final Store<?> store;
  private final ErasureSpec spec;
  private final OrphanFiles orphans;

  public ErasureProtocol(Operation operation, ErasureSpec spec) {
    this.operation = operation;
    this.store = operation.store();
    this.spec = spec;
    this.orphans = new OrphanFiles(operation, spec);
  }

  /** Counts what {@link #erase} would find. */
  public ErasureOutcome preview() {
    TableState state = store.state();
    state.settings().requireNoHold();
    CommittedFiles files = new CommittedFiles(operation, spec, Optional.empty());
    ErasureCounts tally = files.preview(state).plus(OrphanFiles.tally(orphans.search()));
    return outcome(state, null, tally, doubts(files));
  }

  public ErasureOutcome erase() {
    return store.locked(operation.by(), Interval.ETERNITY, this::inOrder);
  }

  private ErasureOutcome inOrder() {
    TableState before = store.state();
    before.settings().requireNoHold();
    ErasurePlan plan = spec.planner().apply(before);
    plan.prepare();
    Optional<ErasureJournal> journal =
        store instanceof CommitLog log
            ? Optional.of(ErasureJournal.open(log, operation.by(), spec, plan))
            : Optional.empty();

    CommittedFiles files = new CommittedFiles(operation, spec, journal);
    try {
      untilSettled(files::swap);
    } catch (Exception e) {
      // Spark's checked exceptions come through Scala undeclared.
      journal
          .filter(open -> operation.executor().isBadInput(e) && open.refuse())
          .ifPresent(refused -> operation.deleteCondemned());
      throw e;
    }

    List<ErasureCounts> tallies = new ArrayList<>(List.of(files.tally()));
    untilSettled(
        () -> {
          operation.deleteCondemned();
          store.state().settings().requireNoHold();
          Map<String, Long> found = orphans.search();
          if (!found.isEmpty()) {
            tallies.add(discard(found, journal));
          }
          return orphans.areSettled();
        });

    List<Doubt> doubts = doubts(files);
    if (journal.isEmpty()) {
      return outcome(
          before, null, tallies.stream().reduce(ErasureCounts.NONE, ErasureCounts::plus), doubts);
    }
    ErasureReceipt receipt = journal.get().close(explain(doubts));
    operation.deleteCondemned();
    return outcome(before, receipt.number(), receipt.tally(), doubts);
  }

  private static void untilSettled(BooleanSupplier pass) {
    for (int passes = 1; !pass.getAsBoolean(); passes++) {
      if (passes == MOST_PASSES) {
        throw new StorageException(
            "Cannot finish the erasure",
            "other jobs keep copying rows that it is to erase",
            "Run it again, with those jobs paused if need be");
      }
    }
  }

  /** A file that has been committed since it was listed belongs to a write after this erasure. */
  private ErasureCounts discard(Map<String, Long> found, Optional<ErasureJournal> journal) {
    return operation
        .commit(
            transaction -> {
              transaction.state().settings().requireNoHold();
              Set<String> named = transaction.state().namedFiles();
              Map<String, Long> still = new TreeMap<>(found);
              still.keySet().removeAll(named);
              // An upload may yet end before it is aborted.
              transaction.discard(
                  List.of(),
                  still.keySet().stream()
                      .flatMap(
                          path ->
                              NoncurrentObject.isUpload(path)
                                  ? Stream.of(path, NoncurrentObject.fileOf(path))
                                  : Stream.of(path))
                      .filter(path -> !named.contains(path) && !Layout.isLog(path))
                      .toList());
              journal.ifPresent(open -> open.count(transaction, OrphanFiles.tally(still)));
              return OrphanFiles.tally(still);
            })
        .result();
  }

  private List<Doubt> doubts(CommittedFiles files) {
    return Stream.concat(files.doubts(), orphans.doubts()).toList();
  }

  private List<String> explain(List<Doubt> doubts) {
    return Doubt.explain(doubts, spec.table(), store.directory(), operation.by().operation());
  }

  private ErasureOutcome outcome(
      TableState before, @Nullable Long receipt, ErasureCounts tally, List<Doubt> doubts) {
    return new ErasureOutcome(
        receipt, tally, Segment.rows(before.used()), Doubt.rows(doubts), explain(doubts));
  }
}
