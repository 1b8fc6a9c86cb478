package dev.winnow.core.change;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.core.ConflictException;
import dev.winnow.core.log.LogState;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.store.Replacement;
import dev.winnow.core.store.Swap;
import dev.winnow.core.testing.TestTable;
import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IntervalSet;
import dev.winnow.core.time.IsoPeriod;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TimelineTest {
  private static final String DAY = "2024-01-01/P1D";

  private TestTable table;

  @BeforeEach
  void create(@TempDir java.nio.file.Path root) {
    table = new TestTable(root);
  }

  private static SegmentSelection only(Segment segment) {
    return new SegmentSelection(Interval.ETERNITY, null, Set.of(segment.id()));
  }

  private SelectionResult markUnused(SegmentSelection selection) {
    return table.call(transaction -> SegmentMarking.markUnused(transaction, selection));
  }

  private SelectionResult markUsed(SegmentSelection selection) {
    return table.call(transaction -> SegmentMarking.markUsed(transaction, selection));
  }

  private void restore(long commit) {
    table.run(transaction -> TableLifecycle.restore(transaction, commit, TestTable.DEFINITION));
  }

  private void kill(Segment segment) {
    table.run(
        transaction ->
            new Kill(only(segment), Long.MAX_VALUE, IsoPeriod.parse("PT0S"))
                .applyTo(transaction, 1));
    table.reap();
  }

  // |-- 1st --|-- 2nd --|-- 3rd --|
  // |---- interval ----------|
  @Test
  void takesContainedSegmentsAndReportsTheOthers() {
    table.append("2024-01-01/P1D", 1);
    table.append("2024-01-02/P1D", 2);
    table.append("2024-01-03/P1D", 4);

    SelectionResult verdict =
        markUnused(SegmentSelection.of(Interval.parse("2024-01-01/2024-01-03T12")));

    assertThat(table.rows()).isEqualTo(4);
    assertThat(verdict.explanations())
        .containsExactly("Passed over 1: only partly inside the interval.");
  }

  // |-- new, dropped --|
  // |-- old, replaced -|
  @Test
  void droppingNewerDataExposesNothingAndAnIntervalRevivesOnlyWhatWasDropped() {
    table.rewrite(DAY, 6, table.append(DAY, 10));
    markUnused(SegmentSelection.ALL);
    assertThat(table.rows()).isZero();

    markUsed(SegmentSelection.ALL);
    assertThat(table.rows()).isEqualTo(6);
  }

  // old <- new: roll back by name, and then the new one must stay out
  @Test
  void aSegmentAndOneMadeFromItAreNeverBothUsed() {
    Segment old = table.append(DAY, 10);
    Segment made = table.rewrite(DAY, 6, old);
    assertThat(markUsed(only(old)).taken()).isEmpty();

    markUnused(only(made));
    markUsed(only(old));
    markUsed(SegmentSelection.ALL);
    assertThat(table.rows()).isEqualTo(10);
  }

  // first <- (killed) <- third
  @Test
  void lineageOutlastsAKillInTheMiddle() {
    Segment first = table.append(DAY, 10);
    Segment second = table.rewrite(DAY, 8, first);
    table.rewrite(DAY, 6, second);
    kill(second);

    assertThat(markUsed(only(first)).explanations()).singleElement().asString().contains("in use");
    assertThat(table.rows()).isEqualTo(6);
  }

  // left -> (killed) <- right, made by different commits
  @Test
  void twoRewritesOfOneSegmentAreNeverBothUsed() {
    Segment origin = table.append(DAY, 10);
    Segment left = table.rewrite(DAY, 8, origin);
    restore(1);
    table.rewrite(DAY, 7, origin);
    kill(origin);

    markUsed(only(left));
    assertThat(table.rows()).isEqualTo(7);
  }

  // a, b <- merged: both parents can come back together
  @Test
  void theInputsOfOneMergeAreNotRelated() {
    Segment a = table.append(DAY, 1);
    Segment b = table.append(DAY, 2);
    markUnused(only(table.rewrite(DAY, 3, a, b)));
    markUsed(only(a));
    markUsed(only(b));

    assertThat(table.snapshot().segments()).extracting(Segment::id).containsExactly(a.id(), b.id());
  }

  // apache/iceberg 10982
  @Test
  void everyOldCommitIsWholeOrRefused() {
    Segment first = table.append(DAY, 1);
    table.append("2024-01-02/P1D", 2);
    markUnused(only(first));
    table.append(DAY, 4);
    table.kill("PT0S");

    LogState state = table.log.state();
    assertThat(Stream.of(0, 3, 4).map(commit -> Segment.rows(state.snapshotAt(commit).segments())))
        .containsExactly(0L, 2L, 6L);
    assertThatThrownBy(() -> state.snapshotAt(1))
        .hasMessageContaining("commit 1: some of its segments have been killed");
    assertThatThrownBy(() -> restore(2))
        .hasMessageContaining("commit 2: some of its segments have been killed");
  }

  @Test
  void aRewriteSurvivesAnAppendButNotAnotherRewrite() {
    Segment input = table.append(DAY, 10);
    Snapshot read = table.snapshot();
    Supplier<Swap> swap =
        () ->
            Swap.replacing(
                read, List.of(new Replacement(List.of(input), List.of(table.content(DAY, 9)), 1)));
    table.append(DAY, 100);
    table.call(transaction -> transaction.swap(swap.get()));

    assertThatThrownBy(() -> table.call(transaction -> transaction.swap(swap.get())))
        .isInstanceOf(ConflictException.class);
    assertThat(table.rows()).isEqualTo(109);
  }

  @Test
  void anOverwriteFailsOnlyIfItsOwnRangeChanged() {
    Swap overwrite =
        new Swap(
            table.snapshot(),
            List.of(),
            List.of(table.content(DAY, 5)),
            IntervalSet.of(Interval.parse(DAY)));
    table.append("2024-01-02/P1D", 1);
    assertThat(table.log.preview(transaction -> transaction.swap(overwrite)).result()).isEmpty();

    table.append("2024-01-01T05/PT1H", 1);
    assertThatThrownBy(() -> table.call(transaction -> transaction.swap(overwrite)))
        .hasMessageContaining("range to overwrite has changed");
  }

  @Test
  void rowsMustAddUp() {
    Segment input = table.append(DAY, 10);
    assertThatThrownBy(() -> new Replacement(List.of(input), List.of(table.content(DAY, 8)), 1))
        .hasMessageContaining("10 rows went in, but 8 came out and 1 were removed");
  }

  @Test
  void aWriteCannotLandInATableThatWasDroppedAndMadeAgain() {
    Swap append = table.pendingAppend(DAY, 5);
    table.run(TableLifecycle::drop);
    table.run(t -> t.create(t.state(), new TableMetadata("second", "{}", 1, Map.of()), List.of()));

    assertThatThrownBy(() -> table.call(transaction -> transaction.swap(append)))
        .hasMessageContaining("dropped or replaced");
  }
}
