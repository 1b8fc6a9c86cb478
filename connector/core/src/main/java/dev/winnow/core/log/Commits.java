package dev.winnow.core.log;

import static dev.winnow.core.log.LogArchive.BLOCK;
import static java.util.Objects.requireNonNull;

import dev.winnow.core.model.Action;
import dev.winnow.core.model.Action.Commit;
import dev.winnow.core.storage.Layout;
import java.lang.ref.SoftReference;
import java.util.AbstractList;
import java.util.List;
import java.util.Optional;
import java.util.RandomAccess;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.pcollections.PVector;
import org.pcollections.TreePVector;

/**
 * Every commit of a table, by number. It holds the recent ones, and reads the others from the
 * archive when they are asked for.
 */
final class Commits extends AbstractList<Commit> implements RandomAccess {
  static final Commits NONE = new Commits(null, TreePVector.empty(), TreePVector.empty(), null);

  /** It gives the table its id, and so is always at hand. */
  private final @Nullable Commit first;

  private final PVector<Block> blocks;
  private final PVector<Commit> recent;
  private final @Nullable LogArchive archive;

  private static final class Block {
    final long earliestTime;
    volatile SoftReference<List<Commit>> commits = new SoftReference<>(null);

    Block(long earliestTime) {
      this.earliestTime = earliestTime;
    }
  }

  private Commits(
      @Nullable Commit first,
      PVector<Block> blocks,
      PVector<Commit> recent,
      @Nullable LogArchive archive) {
    this.first = first;
    this.blocks = blocks;
    this.recent = recent;
    this.archive = archive;
  }

  Commits plus(Commit commit) {
    return new Commits(first == null ? commit : first, blocks, recent.plus(commit), archive);
  }

  /** As a checkpoint goes on after the first commit. */
  Commits plus(Action.Archived archived) {
    return new Commits(
        first,
        TreePVector.from(archived.earliestTimes().stream().map(Block::new).toList()),
        TreePVector.empty(),
        archive);
  }

  Commits readFrom(LogArchive other) {
    return new Commits(first, blocks, recent, other);
  }

  /** The number of the first that is not known to be archived. */
  int archived() {
    return blocks.size() * BLOCK;
  }

  /** The files that have the archived ones. */
  Stream<String> archives() {
    return IntStream.range(0, blocks.size())
        .mapToObj(block -> Layout.archive((long) block * BLOCK));
  }

  List<Commit> nextBlock() {
    return List.copyOf(recent.subList(0, BLOCK));
  }

  /** Lets go of the next block, which is in an archive by now. */
  Commits withoutNextBlock(LogArchive in) {
    long earliest = nextBlock().stream().mapToLong(Commit::time).min().orElseThrow();
    return new Commits(
        first, blocks.plus(new Block(earliest)), recent.subList(BLOCK, recent.size()), in);
  }

  /** What a checkpoint has of them. */
  Stream<Action> asActions() {
    Stream<Action> old =
        blocks.isEmpty()
            ? Stream.empty()
            : Stream.of(
                get(0),
                new Action.Archived(blocks.stream().map(block -> block.earliestTime).toList()));
    return Stream.concat(old, recent.stream());
  }

  /** Writers' clocks may differ, so times need not be in order. */
  Optional<Commit> lastAtOrBefore(long time) {
    for (int number = size() - 1; number >= 0; number--) {
      if (number < archived() && blocks.get(number / BLOCK).earliestTime > time) {
        number -= number % BLOCK;
      } else if (get(number).time() <= time) {
        return Optional.of(get(number));
      }
    }
    return Optional.empty();
  }

  @Override
  public Commit get(int number) {
    if (number >= archived()) {
      return recent.get(number - archived());
    }
    if (number == 0) {
      return requireNonNull(first);
    }
    Block block = blocks.get(number / BLOCK);
    List<Commit> commits = block.commits.get();
    if (commits == null) {
      commits = requireNonNull(archive).commitsAround(number);
      block.commits = new SoftReference<>(commits);
    }
    return commits.get(number % BLOCK);
  }

  @Override
  public int size() {
    return archived() + recent.size();
  }
}
