package dev.winnow.core.change;

import dev.winnow.core.model.Lineage;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.core.model.Usage.Status;
import dev.winnow.core.store.StoreTransaction;
import java.util.List;

/** Taking whole segments out of use, and putting them back. */
public final class SegmentMarking {
  private SegmentMarking() {}

  public static SelectionResult markUnused(
      StoreTransaction transaction, SegmentSelection selection) {
    SelectionResult verdict = new SelectionResult();
    selection.choose(transaction.state(), Segment::isUsed, verdict).forEach(verdict::take);
    transaction.mark(verdict.taken(), List.of());
    return verdict;
  }

  /**
   * An interval alone revives only dropped segments, because a replaced one holds the very rows and
   * values that a job took out. Newer segments go first, and none joins a relative that is used.
   */
  public static SelectionResult markUsed(StoreTransaction transaction, SegmentSelection selection) {
    TableState state = transaction.state();
    state.settings().kind().requireRevivable("mark segments as used");
    String incarnation = state.snapshot().definition().incarnation();
    SelectionResult verdict = new SelectionResult();
    Lineage.InUse used = new Lineage(state).inUse(state.used());

    List<Segment> candidates = selection.choose(state, segment -> !segment.isUsed(), verdict);
    candidates.sort(Segment.BY_RETIREMENT.reversed());
    for (Segment segment : candidates) {
      if (segment.status() == Status.KILLED) {
        verdict.passOver("killed");
      } else if (!state.incarnationOf(segment).equals(incarnation)) {
        verdict.passOver("from before the table was dropped or replaced; use restore");
      } else if (segment.status() == Status.REPLACED && !selection.isExplicit()) {
        verdict.passOver("replaced rather than dropped; name their versions, or use restore");
      } else if (used.hasRelativeOf(segment)) {
        verdict.passOver("another version of their rows is in use");
      } else {
        used.add(segment);
        verdict.take(segment);
      }
    }
    transaction.mark(List.of(), verdict.taken());
    return verdict;
  }
}
