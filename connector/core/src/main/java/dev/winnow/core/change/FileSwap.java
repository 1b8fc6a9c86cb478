package dev.winnow.core.change;

import dev.winnow.core.ConflictException;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Action;
import dev.winnow.core.model.Content;
import dev.winnow.core.model.Lineage;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.core.model.Usage;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.roaringbitmap.PeekableIntIterator;
import org.roaringbitmap.RoaringBitmap;

/**
 * Puts an edited file in an old one's place under every record that names it, used or not. The
 * records keep their ids and their commits, which is how an erasure reaches into all of history.
 *
 * @param inputs all the records that share the old file
 * @param outputs one for each input, or none at all if no row is left
 */
public record FileSwap(List<Segment> inputs, List<Content> outputs, long rowsRemoved)
    implements Work {
  public FileSwap {
    inputs = List.copyOf(inputs);
    outputs = List.copyOf(outputs);
    Replacement.requireSum(
        inputs.get(0),
        inputs.get(0).content().file().rows(),
        outputs.isEmpty() ? 0 : outputs.get(0).file().rows(),
        rowsRemoved);
  }

  /** The records that are not killed, by the path of their data file. */
  public static Map<String, List<Segment>> byFile(TableState state) {
    return state.segments().stream()
        .filter(segment -> segment.status() != Usage.Status.KILLED)
        .collect(
            Collectors.groupingBy(
                segment -> segment.content().file().path(),
                LinkedHashMap::new,
                Collectors.toList()));
  }

  /** One of those records for each file. */
  public static List<Segment> oneOfEachFile(TableState state) {
    return byFile(state).values().stream().map(records -> records.get(0)).toList();
  }

  /** The positions that hidden rows have once other rows have been taken out before them. */
  public static RoaringBitmap shift(RoaringBitmap hidden, RoaringBitmap removed) {
    RoaringBitmap shifted = new RoaringBitmap();
    PeekableIntIterator gone = removed.getIntIterator();
    int goneBefore = 0;
    for (int position : RoaringBitmap.andNot(hidden, removed)) {
      for (; gone.hasNext() && gone.peekNext() < position; gone.next()) {
        goneBefore++;
      }
      shifted.add(position - goneBefore);
    }
    return shifted;
  }

  @Override
  public List<String> newFiles() {
    return Replacement.newFiles(inputs, outputs);
  }

  /** Whether the old file still has these records, with these masks, and no others. */
  public boolean isCurrent(Map<String, List<Segment>> byFile) {
    return contents(byFile.getOrDefault(inputs.get(0).content().file().path(), List.of()))
        .equals(contents(inputs));
  }

  private static Map<String, Content> contents(List<Segment> segments) {
    return segments.stream().collect(Collectors.toMap(Segment::id, Segment::content));
  }

  /**
   * Swaps files and condemns the old ones. The number is of a commit from before they were begun.
   */
  public static void applyAll(Transaction transaction, List<FileSwap> swaps, long since) {
    TableState state = transaction.state();
    if (!swaps.isEmpty() && state.settings().hold()) {
      throw Lifecycle.held();
    }
    transaction.requireNotCondemned(
        swaps.stream().flatMap(swap -> swap.newFiles().stream()).collect(Collectors.toSet()),
        since);
    Map<String, List<Segment>> byFile = byFile(state);
    List<Action> puts = new ArrayList<>();
    Set<String> emptied = new TreeSet<>();
    for (FileSwap swap : swaps) {
      if (!swap.isCurrent(byFile)) {
        throw new ConflictException(
            "another commit changed the segment " + swap.inputs.get(0).id());
      }
      Set<String> kept =
          swap.outputs.stream()
              .flatMap(output -> output.paths().stream())
              .collect(Collectors.toSet());
      for (int i = 0; i < swap.inputs.size(); i++) {
        Segment segment = state.segment(swap.inputs.get(i).id()).orElseThrow();
        segment.content().paths().stream()
            .filter(path -> !kept.contains(path))
            .forEach(transaction::condemn);
        if (segment.isUsed()) {
          transaction.erased(
              segment.rows() - (swap.outputs.isEmpty() ? 0 : swap.outputs.get(i).visibleRows()));
        }
        if (swap.outputs.isEmpty()) {
          emptied.add(segment.id());
        } else {
          puts.add(new Action.Put(segment.with(swap.outputs.get(i))));
        }
      }
    }
    puts.forEach(transaction::record);
    new Lineage(state.apply(puts)).forget(emptied).forEach(transaction::record);
  }
}
