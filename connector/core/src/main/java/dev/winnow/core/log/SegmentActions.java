package dev.winnow.core.log;

import dev.winnow.core.model.Action;
import dev.winnow.core.model.Lineage;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.Usage;
import dev.winnow.core.store.FileSwap;
import dev.winnow.core.store.Replacement;
import dev.winnow.core.store.Swap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** The log's actions for a swap, a kill and a finished deletion. */
final class SegmentActions {
  private SegmentActions() {}

  static Map<String, List<Segment>> swap(Transaction transaction, Swap swap) {
    Map<String, List<Segment>> successors = new HashMap<>();
    List<Segment> displaced = new ArrayList<>();
    for (Replacement replacement : swap.replacements()) {
      // A kill may have changed an input's lineage since it was read.
      List<Segment> inputs =
          replacement.inputs().stream()
              .map(input -> transaction.state().segment(input.id()).orElseThrow())
              .toList();
      List<Segment> outputs = transaction.addFrom(replacement.outputs(), inputs);
      for (Segment input : inputs) {
        transaction.retire(input, Usage.Status.REPLACED);
        successors.put(input.id(), outputs);
        displaced.add(input);
      }
      transaction.carriedOver(Segment.rows(outputs));
    }
    transaction.addNew(swap.added(), displaced);
    return successors;
  }

  static void swapFiles(Transaction transaction, List<FileSwap> swaps) {
    LogState state = transaction.state();
    Map<String, List<Segment>> byFile = state.byFile();
    List<Action> puts = new ArrayList<>();
    Set<String> emptied = new TreeSet<>();
    for (FileSwap swap : swaps) {
      swap.requireCurrent(byFile);
      Set<String> kept =
          swap.outputs().stream()
              .flatMap(output -> output.paths().stream())
              .collect(Collectors.toSet());
      for (int i = 0; i < swap.inputs().size(); i++) {
        Segment segment = state.segment(swap.inputs().get(i).id()).orElseThrow();
        segment.content().paths().stream()
            .filter(path -> !kept.contains(path))
            .forEach(transaction::condemn);
        if (segment.isUsed()) {
          transaction.erased(
              segment.rows()
                  - (swap.outputs().isEmpty() ? 0 : swap.outputs().get(i).visibleRows()));
        }
        if (swap.outputs().isEmpty()) {
          emptied.add(segment.id());
        } else {
          puts.add(new Action.Put(segment.with(swap.outputs().get(i))));
        }
      }
    }
    puts.forEach(transaction::record);
    new Lineage(state.apply(puts)).forget(emptied).forEach(transaction::record);
  }

  /**
   * The commits that showed the segments can no longer be read.
   *
   * @param holdsPeople whether any file may have rows that must stay. Then no data file is
   *     condemned: it keeps one record, under which it is cut down to those rows or to none
   */
  static void kill(Transaction transaction, List<Segment> segments, boolean holdsPeople) {
    Set<String> unneeded = transaction.state().filesOnlyOf(segments);
    for (Segment segment : segments) {
      Segment ended =
          holdsPeople && unneeded.remove(segment.path())
              ? segment
                  .with(segment.content().withMask(null))
                  .with(segment.usage().giveUp(Usage.Status.HELD))
              : segment.with(segment.usage().giveUp(Usage.Status.KILLED));
      transaction.record(new Action.Put(ended));
    }
    transaction.record(
        new Action.Lose(
            segments.stream()
                .flatMap(segment -> segment.usage().commits().stream())
                .distinct()
                .toList()));
    unneeded.forEach(transaction::condemn);
  }

  /**
   * Notes that some condemned files are gone, and forgets the killed segments that waited for them.
   */
  static Set<String> confirmDeleted(Transaction transaction, Set<String> gone) {
    LogState state = transaction.state();
    gone.stream()
        .filter(state.condemned()::contains)
        .map(Action.Deleted::new)
        .forEach(transaction::record);
    Set<String> forgotten =
        state.segments().stream()
            .filter(segment -> segment.status() == Usage.Status.KILLED)
            .filter(
                segment ->
                    segment.content().paths().stream()
                        .allMatch(path -> gone.contains(path) || !state.condemned().contains(path)))
            .map(Segment::id)
            .collect(Collectors.toCollection(TreeSet::new));
    new Lineage(state).forget(forgotten).forEach(transaction::record);
    return gone;
  }
}
