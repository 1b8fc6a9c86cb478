package dev.winnow.spark.table;

import dev.winnow.core.ConflictException;
import dev.winnow.core.InvalidInputException;
import dev.winnow.core.StorageException;
import dev.winnow.core.UnknownOutcomeException;
import dev.winnow.core.WinnowException;
import dev.winnow.core.change.Work;
import dev.winnow.core.log.LostFiles;
import dev.winnow.core.log.SegmentCatalog.Outcome;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Attribution;
import dev.winnow.core.model.Content;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Plan, rewrite, swap, for as many rounds as it takes. A job that loses a race keeps the work that
 * is still good, and redoes only the segments that changed.
 *
 * @param <W> a piece of work: new files for some segments
 */
public final class Rounds<W extends Work> {
  private static final int MOST_ROUNDS = 20;

  private final StoredTable table;
  private final Attribution by;
  private final List<W> done = new ArrayList<>();
  private final Set<Content> examined = new HashSet<>();

  /** One try, planned from one state. */
  public interface Round<W, T> {
    /** The segments to look at, given what earlier rounds have looked at. */
    List<Segment> unexamined(Set<Content> examined);

    List<W> work(List<Segment> segments);

    /** Whether work from an earlier round could still be committed. */
    boolean isCurrent(W work);

    T commit(Transaction transaction, List<W> work, Set<Content> examined);
  }

  public Rounds(StoredTable table, Attribution by) {
    this.table = table;
    this.by = by;
  }

  public <T> Outcome<T> run(Function<TableState, Round<W, T>> planner) {
    TableState read = table.catalog().state();
    try {
      for (int number = 1; ; number++) {
        Round<W, T> round = planner.apply(read);
        drop(work -> !round.isCurrent(work));
        try {
          return attempt(round, read);
        } catch (Exception failure) {
          // Spark's checked exceptions come through Scala undeclared.
          Optional<TableState> latest = afterRace(read, failure);
          if (latest.isEmpty() || number == MOST_ROUNDS) {
            throw failure;
          }
          read = latest.get();
        }
      }
    } finally {
      drop(work -> true);
    }
  }

  private <T> Outcome<T> attempt(Round<W, T> round, TableState read) {
    List<Segment> fresh = round.unexamined(examined);
    done.addAll(round.work(fresh));
    fresh.forEach(segment -> examined.add(segment.content()));
    List<W> offered = List.copyOf(done);
    // From here on the files may be the table's, unless the commit is plainly refused.
    done.clear();
    try {
      return table.commit(
          by,
          transaction -> {
            if (!schemas(transaction.state()).equals(schemas(read))) {
              throw new ConflictException("the table's columns changed meanwhile");
            }
            return round.commit(transaction, offered, examined);
          });
    } catch (ConflictException | InvalidInputException refused) {
      done.addAll(offered);
      throw refused;
    } catch (RuntimeException e) {
      examined.clear();
      throw e;
    }
  }

  /** The state to try again from, if the failure was a lost race. */
  private Optional<TableState> afterRace(TableState read, Exception failure) {
    if (failure instanceof UnknownOutcomeException) {
      return Optional.empty();
    }
    TableState latest = table.catalog().state();
    LostFiles.requireNotLost(failure, table.directory(), () -> latest);
    // Losing an input's file to a purge or a kill is a lost race too.
    boolean filesWent = latest.condemnedAnySince(read.commit());
    if (!(failure instanceof ConflictException)
        && !(filesWent
            && WinnowException.findIn(failure).orElse(null) instanceof StorageException)) {
      return Optional.empty();
    }
    if (!schemas(latest).equals(schemas(read))) {
      drop(work -> true);
      examined.clear();
    } else if (filesWent) {
      drop(
          work ->
              work.newFiles().stream()
                  .anyMatch(
                      path ->
                          latest.condemned().contains(path) || !table.directory().exists(path)));
    }
    return Optional.of(latest);
  }

  private static Optional<String> schemas(TableState state) {
    return state.definition().map(Definition::schema);
  }

  private void drop(Predicate<W> stale) {
    for (Iterator<W> each = done.iterator(); each.hasNext(); ) {
      W work = each.next();
      if (stale.test(work)) {
        each.remove();
        table.directory().discard(work.newFiles());
        work.inputs().forEach(input -> examined.remove(input.content()));
      }
    }
  }
}
