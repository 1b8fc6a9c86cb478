package dev.winnow.core.store;

import dev.winnow.core.ConflictException;
import dev.winnow.core.UnknownOutcomeException;
import dev.winnow.core.WinnowException;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.time.IntervalSet;
import dev.winnow.core.time.Times;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;

/**
 * The optimistic loop: prepare a change, try to commit it, and go back as far as a lost race
 * demands.
 */
public final class CommitLoop<X extends StoreTransaction, T> {
  private static final int MOST_ATTEMPTS = 1000;

  private final Store<X> store;
  private final Attribution by;
  private final Update<? super X, T> update;
  private boolean isPrepared;
  private int preparations;

  /** Whether the store has the change in hand. */
  private boolean isOffered;

  private CommitLoop(Store<X> store, Attribution by, Update<? super X, T> update) {
    this.store = store;
    this.by = by;
    this.update = update;
  }

  public static <X extends StoreTransaction, T> Outcome<T> run(
      Store<X> store, Attribution by, Update<? super X, T> update) {
    // Any lock that an attempt takes is kept for the next one.
    return store.locked(by, IntervalSet.NONE.hull(), new CommitLoop<>(store, by, update)::run);
  }

  private Outcome<T> run() {
    try {
      int attempts = 0;
      while (attempts < MOST_ATTEMPTS && (isPrepared || preparations < update.mostPreparations())) {
        Optional<Outcome<T>> outcome = attempt(attempts++);
        if (outcome.isPresent()) {
          return outcome.get();
        }
      }
      throw new ConflictException("other writers came first " + attempts + " times in a row");
    } catch (Exception failure) {
      // Spark's checked exceptions come through Scala undeclared.
      if (!mayHaveLanded(failure)) {
        update.abandon();
      }
      throw failure;
    }
  }

  private Optional<Outcome<T>> attempt(int number) {
    try {
      if (!isPrepared) {
        preparations++;
        update.prepare();
        isPrepared = true;
      }
      Optional<Outcome<Optional<T>>> tried =
          store.tryCommit(
              by,
              transaction -> {
                Optional<T> result = update.applyTo(transaction);
                isOffered = true;
                return result;
              });
      isOffered = false;
      if (tried.isEmpty()) {
        Times.pause(ThreadLocalRandom.current().nextInt(1 + Math.min(5 * number, 200)));
        return Optional.empty();
      }
      Outcome<Optional<T>> outcome = tried.get();
      isPrepared = outcome.result().isPresent();
      return outcome
          .result()
          .map(result -> new Outcome<>(result, outcome.commit(), outcome.changed()));
    } catch (Exception failure) {
      if (mayHaveLanded(failure) || !update.isLostRace(failure)) {
        throw failure;
      }
      isOffered = false;
      isPrepared = false;
      return Optional.empty();
    }
  }

  /**
   * A store tells of a commit that did not land by one of Winnow's own errors, and any other leaves
   * it open.
   */
  private boolean mayHaveLanded(Exception failure) {
    return isOffered
        && (failure instanceof UnknownOutcomeException || !(failure instanceof WinnowException));
  }
}
