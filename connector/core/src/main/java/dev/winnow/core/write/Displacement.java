package dev.winnow.core.write;

import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.rewrite.TableExecutor;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.store.Replacement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.roaringbitmap.RoaringBitmap;

/**
 * What a write adds and replaces, with the rows that a keyed table, a ring or a blink table hides
 * to make room.
 *
 * @param rowsDisplaced the rows of the table that the kind took out
 */
record Displacement(List<Replacement> replacements, List<SegmentData> added, long rowsDisplaced) {

  /**
   * Applies the rule of a kind on top of what a statement removes by itself.
   *
   * @param removed each of which hides rows of one segment
   */
  static Displacement of(
      TableExecutor executor,
      TableMetadata definition,
      List<Segment> used,
      List<Replacement> removed,
      List<SegmentData> written,
      Directory into) {
    Map<String, Replacement> byInput =
        removed.stream()
            .collect(
                Collectors.toMap(
                    replacement -> replacement.inputs().get(0).id(), replacement -> replacement));
    List<Segment> standing =
        used.stream()
            .flatMap(
                segment ->
                    byInput.containsKey(segment.id())
                        ? byInput.get(segment.id()).outputs().stream().map(segment::with)
                        : Stream.of(segment))
            .toList();
    Map<String, List<SegmentData>> arriving = new LinkedHashMap<>();
    List<Segment> inOrder =
        written.stream()
            .sorted(Comparator.comparingLong(content -> content.interval().start()))
            .map(Segment::uncommitted)
            .toList();
    inOrder.forEach(segment -> arriving.put(segment.id(), List.of(segment.content())));
    long displaced = 0;
    List<Replacement> byKind =
        switch (definition.settings().kind()) {
          case KEYED -> executor.withoutSupersededRows(definition, standing, inOrder, into);
          case RING -> oldest(into, standing, inOrder, definition.settings().ringCapacity());
          case BLINK -> standing.stream().map(Replacement::byNothing).toList();
          case STANDARD, APPEND_ONLY -> List.of();
        };
    for (Replacement hidden : byKind) {
      String id = hidden.inputs().get(0).id();
      if (arriving.replace(id, hidden.outputs()) == null) {
        displaced += hidden.rowsRemoved();
        byInput.merge(
            id,
            hidden,
            (first, then) ->
                new Replacement(
                    first.inputs(), then.outputs(), first.rowsRemoved() + then.rowsRemoved()));
      }
    }
    return new Displacement(
        List.copyOf(byInput.values()),
        arriving.values().stream().flatMap(List::stream).toList(),
        displaced);
  }

  /** A ring's segments hold their rows in order of arrival, so the oldest are each one's first. */
  private static List<Replacement> oldest(
      Directory directory, List<Segment> standing, List<Segment> arriving, long capacity) {
    long excess = Segment.rows(standing) + Segment.rows(arriving) - capacity;
    List<Replacement> hidden = new ArrayList<>();
    for (Iterator<Segment> oldest =
            Stream.concat(standing.stream().sorted(Segment.BY_ARRIVAL), arriving.stream())
                .iterator();
        excess > 0; ) {
      Segment segment = oldest.next();
      SegmentData content = segment.content();
      hidden.add(
          segment.rows() <= excess
              ? Replacement.byNothing(segment)
              : Replacement.hiding(
                  segment,
                  RoaringBitmap.flip(content.readHidden(directory), 0L, content.file().rows())
                      .limit((int) excess),
                  directory));
      excess -= segment.rows();
    }
    return hidden;
  }
}
