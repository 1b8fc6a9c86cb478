package dev.winnow.core.history;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.ConflictException;
import dev.winnow.core.InvalidInputException;
import dev.winnow.core.WinnowException;
import dev.winnow.core.change.Reaper;
import dev.winnow.core.log.CommitLog;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.TableState;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.testing.MemoryFileSystem;
import dev.winnow.core.testing.TestClock;
import dev.winnow.core.testing.TestTable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Seeded histories of overlapping operations, with faults at random storage calls, held against a
 * {@link Model}. Set {@code winnow.histories} to run more.
 */
class ModelTest {
  private static final int HISTORIES = Integer.getInteger("winnow.histories", 2000);
  private static final int STEPS = 24;
  private static final int MOST_IN_FLIGHT = 3;

  private final Map<String, Integer> outcomes = new ConcurrentHashMap<>();

  @Test
  void noRowIsLostDoubledOrBroughtBack() throws Exception {
    // Many threads, because a commit that meets a fault sleeps before it tries again.
    ExecutorService threads = Executors.newFixedThreadPool(64);
    try {
      for (Future<Void> history :
          threads.invokeAll(IntStream.range(0, HISTORIES).mapToObj(History::new).toList())) {
        history.get();
      }
    } finally {
      threads.shutdownNow();
    }
    assertThat(
            Stream.of(
                "create",
                "append",
                "delete",
                "reindex",
                "compact",
                "overwrite",
                "purge",
                "reclaim",
                "mark_unused",
                "mark_used",
                "restore",
                "revert",
                "kill",
                "sweep",
                "drop",
                "ConflictException",
                "StorageException",
                "UnknownOutcomeException",
                "landed unacknowledged",
                "overtaken"))
        .allSatisfy(
            outcome ->
                assertThat(outcomes.getOrDefault(outcome, 0))
                    .as(outcome)
                    .isGreaterThan(HISTORIES / 200));
  }

  private final class History implements Callable<Void> {
    private final int seed;
    private final Random random;
    private final Model model = new Model();
    private final List<String> told = new ArrayList<>();
    private final Directory directory;
    private final CommitLog log;
    private final Operations operations;
    private int callsLeft = Integer.MAX_VALUE;
    private int failuresLeft;

    History(int seed) {
      this.seed = seed;
      random = new Random(new SplittableRandom(seed).nextLong());
      directory = MemoryFileSystem.directory("//history" + seed + "/events");
      log = new CommitLog(directory, new TestClock("2024-06-01T00:00:00Z"));
      operations = new Operations(directory, log, model, random);
    }

    @Override
    public Void call() throws IOException {
      try (MemoryFileSystem storage = MemoryFileSystem.of(directory)) {
        storage.on(
            () -> {
              if (--callsLeft < 0 && failuresLeft-- > 0) {
                throw new IOException("injected");
              }
            });
        commit(operations.create(TableState.EMPTY), false);
        List<Operations.Planned> inFlight = new ArrayList<>();
        for (int step = 0; step < STEPS; step++) {
          do {
            attempt(random.nextInt(10) == 0, () -> inFlight.add(operations.plan()));
          } while (inFlight.isEmpty()
              || (inFlight.size() < MOST_IN_FLIGHT && random.nextInt(4) == 0));
          Operations.Planned next = inFlight.remove(random.nextInt(inFlight.size()));
          if (!inFlight.isEmpty() && random.nextBoolean()) {
            storage.beforeNextEntry(
                () -> {
                  outcomes.merge("overtaken", 1, Integer::sum);
                  commit(inFlight.remove(0), false);
                });
            commit(next, false);
            storage.beforeNextEntry(() -> {});
          } else {
            commit(next, random.nextInt(4) == 0);
          }
          if (random.nextInt(3) == 0) {
            attempt(random.nextInt(3) == 0, this::reap);
          }
          check(random.nextInt((int) log.state().commit() + 1));
        }
        commit(operations.sweep(), false);
        reap();
        IntStream.rangeClosed(0, (int) log.state().commit()).forEach(this::check);
        checkStorage();
        checkColdRead(storage);
      } catch (AssertionError | RuntimeException e) {
        throw new AssertionError("History " + seed + ": " + told, e);
      }
      return null;
    }

    /**
     * A fault fails one moment, before or after a call's effect; or two, which loses the reading
     * back as well; or all from there on, as a crash does.
     */
    private boolean attempt(boolean withFault, Runnable action) {
      callsLeft = withFault ? random.nextInt(7) : Integer.MAX_VALUE;
      failuresLeft = List.of(1, 2, Integer.MAX_VALUE).get(random.nextInt(3));
      try {
        action.run();
        return true;
      } catch (WinnowException e) {
        outcomes.merge(e.getClass().getSimpleName(), 1, Integer::sum);
        if (callsLeft >= 0
            && !(e instanceof ConflictException || e instanceof InvalidInputException)) {
          throw e;
        }
        return false;
      } finally {
        callsLeft = Integer.MAX_VALUE;
      }
    }

    private void commit(Operations.Planned planned, boolean withFault) {

      boolean acknowledged =
          attempt(
              withFault,
              () ->
                  log.commit(
                      TestTable.BY,
                      transaction -> {
                        planned.change().accept(transaction);
                        return true;
                      }));
      TableState state = log.state();
      long before = model.lastCommit();
      told.add(
          planned.name()
              + (state.commit() > before
                  ? " as " + state.commit()
                  : acknowledged ? " idle" : " failed"));
      assertThat(state.commit()).isLessThanOrEqualTo(before + 1);
      if (state.commit() > before) {
        outcomes.merge(
            acknowledged ? planned.name().split(" ")[0] : "landed unacknowledged", 1, Integer::sum);
      }
      List<Integer> shown = operations.visible(state.used());
      if (acknowledged || state.commit() > before) {
        planned.effect().accept(Set.copyOf(shown));
      }
      model.reach(state.commit());
      assertThat(shown.stream().sorted().toList())
          .isEqualTo(List.copyOf(new TreeSet<>(model.visible())));
    }

    private void reap() {
      try {
        Reaper.reap(log, TestTable.BY, directory::delete);
      } finally {
        int left = callsLeft;
        callsLeft = Integer.MAX_VALUE;
        model.reach(log.state().commit());
        callsLeft = left;
      }
    }

    /** An old commit is whole, or refused because of a kill. */
    private void check(int commit) {
      TableState state = log.state();
      if (state.isLost(commit)) {
        assertThat(model.mayBeLost(commit))
            .as("commit %d was lost without a kill", commit)
            .isTrue();
      } else if (state.definitionAt(commit).isPresent()) {
        assertThat(
                operations.visible(state.snapshotAt(commit).segments()).stream().sorted().toList())
            .as("commit %d", commit)
            .isEqualTo(List.copyOf(new TreeSet<>(model.at(commit))));
      }
    }

    /** The log gives another process the same state, and so would a checkpoint. */
    private void checkColdRead(MemoryFileSystem storage) throws IOException {
      List<Action> known = log.state().asActions().toList();
      Directory copy = MemoryFileSystem.directory("//copy" + seed + "/events");
      try (MemoryFileSystem elsewhere = MemoryFileSystem.of(copy)) {
        elsewhere.files().putAll(storage.files());
        assertThat(new CommitLog(copy, log.clock()).state().asActions().toList()).isEqualTo(known);
      }
      assertThat(TableState.EMPTY.apply(known).asActions().toList()).isEqualTo(known);
    }

    private void checkStorage() {
      TableState state = log.state();
      assertThat(
              directory.files(Layout.DATA).stream()
                  .map(StoredFile::path)
                  .collect(Collectors.toSet()))
          .isEqualTo(state.namedFiles());
      assertThat(state.segments().stream().flatMap(segment -> operations.stored(segment).stream()))
          .noneMatch(model.purged()::contains);
    }
  }
}
