package dev.winnow.core.store;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.ConflictException;
import dev.winnow.core.model.DeletionVector;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.storage.Directory;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.PeekableIntIterator;
import org.roaringbitmap.RoaringBitmap;

/**
 * Puts an edited file in an old one's place under every record that names it, used or not. The
 * records keep their ids and their commits, which is how an erasure reaches into all of history.
 *
 * @param inputs all the records that share the old file
 * @param outputs one for each input, or none at all if no row is left
 * @param removed the old file's positions that the new one lacks; null if the swap must be redone
 *     when its records change
 */
public record FileSwap(
    List<Segment> inputs,
    List<SegmentData> outputs,
    long rowsRemoved,
    @Nullable RoaringBitmap removed)
    implements PendingRewrite {
  /**
   * Larger sets of positions go to the driver only for a file in which some writer is hiding rows.
   */
  private static final int SMALL_BYTES = 4096;

  public FileSwap {
    inputs = List.copyOf(inputs);
    outputs = List.copyOf(outputs);
    Replacement.requireSum(
        inputs.get(0),
        inputs.get(0).content().file().rows(),
        outputs.isEmpty() ? 0 : outputs.get(0).file().rows(),
        rowsRemoved);
  }

  /**
   * Writes each record's deletion vector anew for the edited file, which is empty if no row is
   * left.
   */
  public static FileSwap of(
      List<Segment> records,
      Optional<SegmentData> edited,
      RoaringBitmap removed,
      Directory directory) {
    boolean keepsPositions =
        removed.serializedSizeInBytes() <= SMALL_BYTES
            || records.stream().anyMatch(record -> record.content().mask() != null);
    return new FileSwap(
        records,
        edited.stream()
            .flatMap(
                file -> records.stream().map(record -> moved(record, file, removed, directory)))
            .toList(),
        removed.getLongCardinality(),
        keepsPositions ? removed : null);
  }

  /** Whether the old file still has these records, with these deletion vectors, and no others. */
  public boolean isCurrent(Map<String, List<Segment>> byFile) {
    return contents(recordsIn(byFile)).equals(contents(inputs));
  }

  /** Refuses records that are no longer these. */
  public void requireCurrent(Map<String, List<Segment>> byFile) {
    if (!isCurrent(byFile)) {
      throw new ConflictException("another commit changed the segment " + inputs.get(0).id());
    }
  }

  public boolean canRebase(Map<String, List<Segment>> byFile) {
    return isCurrent(byFile) || (removed != null && !recordsIn(byFile).isEmpty());
  }

  /**
   * The same swap for the records that the old file has now. A delete, and each write to a keyed
   * table or a ring, adds a record and leaves the file alone, so this is quick enough to fit
   * between a busy writer's commits.
   */
  public FileSwap rebased(Map<String, List<Segment>> byFile, Directory directory) {
    if (isCurrent(byFile)) {
      return this;
    }
    List<Segment> records = recordsIn(byFile);
    Map<SegmentData, SegmentData> known = new HashMap<>();
    IntStream.range(0, outputs.size())
        .forEach(i -> known.put(inputs.get(i).content(), outputs.get(i)));
    FileSwap rebased =
        new FileSwap(
            records,
            outputs.stream()
                .limit(1)
                .flatMap(
                    file ->
                        records.stream()
                            .map(
                                record ->
                                    known.computeIfAbsent(
                                        record.content(),
                                        same ->
                                            moved(
                                                record, file, requireNonNull(removed), directory))))
                .toList(),
            rowsRemoved,
            removed);
    Set<String> needed = Set.copyOf(rebased.newFiles());
    directory.discard(newFiles().stream().filter(path -> !needed.contains(path)).toList());
    return rebased;
  }

  private List<Segment> recordsIn(Map<String, List<Segment>> byFile) {
    return byFile.getOrDefault(inputs.get(0).path(), List.of());
  }

  private static Map<String, SegmentData> contents(List<Segment> segments) {
    return segments.stream().collect(Collectors.toMap(Segment::id, Segment::content));
  }

  /**
   * A record's content in the edited file, where each hidden row has moved up by the rows removed
   * before it.
   */
  private static SegmentData moved(
      Segment record, SegmentData edited, RoaringBitmap removed, Directory directory) {
    if (removed.isEmpty()) {
      return edited.withMask(record.content().mask());
    }
    RoaringBitmap shifted = new RoaringBitmap();
    PeekableIntIterator gone = removed.getIntIterator();
    int goneBefore = 0;
    for (int position : RoaringBitmap.andNot(record.content().readHidden(directory), removed)) {
      for (; gone.hasNext() && gone.peekNext() < position; gone.next()) {
        goneBefore++;
      }
      shifted.add(position - goneBefore);
    }
    return edited.withMask(shifted.isEmpty() ? null : DeletionVector.write(directory, shifted));
  }
}
