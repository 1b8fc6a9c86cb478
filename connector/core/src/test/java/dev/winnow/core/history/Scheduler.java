package dev.winnow.core.history;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/**
 * Runs several jobs, each in a thread of its own and only one at a time. Which goes on at each
 * storage call, and which call fails, is decided by a seed.
 */
final class Scheduler {
  private static final ExecutorService THREADS =
      Executors.newCachedThreadPool(
          task -> {
            Thread thread = new Thread(task);
            thread.setDaemon(true);
            return thread;
          });

  private static final ThreadLocal<Job> CURRENT = new ThreadLocal<>();

  private final Random random;
  private final int callsPerSwitch;
  private final List<Job> running = new ArrayList<>();
  private final Semaphore idle = new Semaphore(0);

  private int ended;
  private Throwable failure;

  /** One run of one operation. */
  static final class Job {
    final List<String> files = new ArrayList<>();
    String name = "";
    Consumer<List<Integer>> effect = shown -> {};
    boolean isWrite;
    boolean hasCommitted;
    int faults;
    private final Semaphore turn = new Semaphore(0);
    private boolean isUninterrupted;
    private int callsLeft = Integer.MAX_VALUE;
    private int failuresLeft;
    private int stalledUntil;
  }

  Scheduler(Random random) {
    this.random = random;
    this.callsPerSwitch = List.of(3, 12, 60).get(random.nextInt(3));
  }

  Job current() {
    return CURRENT.get();
  }

  /** Runs a number of jobs, some at once. */
  void run(int jobs, int mostAtOnce, Runnable body) {
    for (int begun = 0; (begun < jobs && failure == null) || !running.isEmpty(); ) {
      List<Job> ready = running.stream().filter(job -> job.stalledUntil <= ended).toList();
      if (begun < jobs
          && failure == null
          && running.size() < mostAtOnce
          && (ready.isEmpty() || random.nextInt(3) == 0)) {
        begun++;
        start(body);
      } else {
        List<Job> choice = ready.isEmpty() ? running : ready;
        choice.get(random.nextInt(choice.size())).turn.release();
        idle.acquireUninterruptibly();
      }
    }
    if (failure != null) {
      throw new AssertionError(failure);
    }
  }

  /**
   * A fault fails one moment, before or after a call's effect; or two, which loses the reading back
   * as well; or all from there on, as a crash does.
   */
  private void start(Runnable body) {
    Job job = new Job();
    if (random.nextInt(4) == 0) {
      job.callsLeft = random.nextInt(1 << (3 + random.nextInt(5)));
      job.failuresLeft = List.of(1, 2, Integer.MAX_VALUE).get(random.nextInt(3));
    }
    running.add(job);
    THREADS.execute(
        () -> {
          job.turn.acquireUninterruptibly();
          try {
            as(job, body);
          } catch (AssertionError | RuntimeException e) {
            failure = failure == null ? e : failure;
          } finally {
            running.remove(job);
            ended++;
            idle.release();
          }
        });
  }

  /** Runs a job from start to end, here and now, and without faults. */
  void runWhole(Runnable body) {
    Job job = new Job();
    job.isUninterrupted = true;
    as(job, body);
  }

  /** Looks at the storage from outside any job. */
  void observe(Runnable check) {
    as(null, check);
  }

  private void as(Job job, Runnable body) {
    Job before = CURRENT.get();
    CURRENT.set(job);
    try {
      body.run();
    } finally {
      CURRENT.set(before);
    }
  }

  void onStorageCall() throws IOException {
    Job job = CURRENT.get();
    if (job != null && random.nextInt(callsPerSwitch) == 0) {
      pause();
    }
    if (job != null && --job.callsLeft < 0 && job.failuresLeft-- > 0) {
      job.faults++;
      throw new IOException("injected");
    }
  }

  /** Lets the others run: at times, until one or two of them have ended. */
  void mayStall() {
    Job job = CURRENT.get();
    if (job != null && random.nextInt(3) == 0) {
      job.stalledUntil = ended + random.nextInt(3);
      pause();
    }
  }

  void pause() {
    Job job = CURRENT.get();
    if (job != null && !job.isUninterrupted) {
      idle.release();
      job.turn.acquireUninterruptibly();
    }
  }
}
