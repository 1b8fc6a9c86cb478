package dev.winnow.core.history;

import dev.winnow.core.erase.Doubt;
import dev.winnow.core.erase.ErasurePlan;
import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.ledger.Subject;
import dev.winnow.core.ledger.SubjectDigests;
import dev.winnow.core.model.LedgerKind;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.core.rewrite.MatchCount;
import dev.winnow.core.rewrite.RewriteStep;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.store.StoreTransaction;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.ObjLongConsumer;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/**
 * The plan of a purge of {@link Rows}.
 *
 * @param subject null for a purge that adds nobody to the ledger
 * @param erased null unless it erases tickets
 * @param duringSearch runs whenever the plan has work to do, which takes time
 * @param onSwap is given the files that a commit is about to swap
 */
record RowPurge(
    RowExecutor files,
    TableState state,
    IntPredicate doomed,
    Integer subject,
    Ledger erased,
    Runnable duringSearch,
    Consumer<List<Segment>> onSwap)
    implements ErasurePlan {
  @Override
  public List<MatchCount> find(List<Segment> segments) {
    return segments.stream()
        .map(file -> new MatchCount(file, positions(file).getLongCardinality(), 0))
        .filter(match -> match.rows() > 0)
        .toList();
  }

  @Override
  public List<RewriteStep> rewrite(List<Segment> segments, Directory into) {
    Map<String, List<Segment>> byFile = state.byFile();
    List<RewriteStep> steps =
        find(segments).stream()
            .map(MatchCount::segment)
            .map(
                file ->
                    new RewriteStep(
                        files.editInPlace(byFile.get(file.path()), positions(file), into)))
            .toList();
    duringSearch.run();
    return steps;
  }

  private RoaringBitmap positions(Segment file) {
    return Rows.positions(files.stored(file), doomed.and(files.held(state).negate()));
  }

  @Override
  public void alsoCommit(StoreTransaction transaction, List<RewriteStep> steps) {
    onSwap.accept(steps.stream().map(step -> step.work().inputs().get(0)).toList());
  }

  @Override
  public Optional<Ledger> subjects(SubjectDigests digests, long now, String reference) {
    return Optional.ofNullable(subject)
        .map(
            some ->
                digests.entries(
                    Stream.of(new Subject(Rows.subjectBytes(some), false, false)), now, reference));
  }

  @Override
  public void forEachRowAfter(long millis, List<Segment> segments, ObjLongConsumer<byte[]> action) {
    segments.stream()
        .flatMap(file -> files.stored(file).stream())
        .filter(row -> doomed.test(row) && Rows.micros(row) > millis * 1000)
        .forEach(row -> action.accept(Rows.subjectBytes(row), Rows.micros(row)));
  }

  @Override
  public Optional<Ledger> people() {
    return Optional.ofNullable(erased);
  }

  @Override
  public List<Doubt> doubts(List<Segment> segments) {
    IntPredicate spared = doomed.and(files.held(state));
    return segments.stream()
        .filter(
            file ->
                state.ledger(LedgerKind.HOLDS).isPresent()
                    && files.stored(file).stream().anyMatch(spared::test))
        .map(file -> new Doubt(Doubt.Kind.HELD, "", file.path(), 1))
        .toList();
  }

  @Override
  public void rehearse(List<Segment> segments) {
    find(segments);
  }

  @Override
  public long notSearchable() {
    return 0;
  }

  @Override
  public boolean canSearch(Set<String> columns) {
    return true;
  }
}
