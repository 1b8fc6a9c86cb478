package dev.winnow.spark.write;

import dev.winnow.core.model.ColumnHistory;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.time.Interval;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.write.WriterCommitMessage;
import org.roaringbitmap.RoaringBitmap;

/**
 * What one task or a whole write did, which no commit names yet.
 *
 * @param chunks those that were given rows, even if all were blocked
 * @param deleted the rows that UPDATE, MERGE or DELETE take out, by the index of their segment
 */
public record WrittenFiles(
    List<SegmentData> contents,
    Set<Interval> chunks,
    long rowsBlocked,
    Map<Integer, RoaringBitmap> deleted)
    implements WriterCommitMessage {
  public static final WrittenFiles NOTHING = new WrittenFiles(List.of(), Set.of(), 0, Map.of());

  /** A task that did not finish has null for its message. */
  static WrittenFiles of(WriterCommitMessage[] messages) {
    List<WrittenFiles> parts =
        Stream.of(messages).filter(Objects::nonNull).map(WrittenFiles.class::cast).toList();
    Map<Integer, RoaringBitmap> deleted = new TreeMap<>();
    parts.forEach(
        part ->
            part.deleted.forEach(
                (segment, rows) ->
                    deleted.merge(segment, rows, (left, right) -> RoaringBitmap.or(left, right))));
    return new WrittenFiles(
        parts.stream().flatMap(part -> part.contents.stream()).toList(),
        parts.stream().flatMap(part -> part.chunks.stream()).collect(Collectors.toSet()),
        parts.stream().mapToLong(WrittenFiles::rowsBlocked).sum(),
        deleted);
  }

  public List<String> paths() {
    return contents.stream().flatMap(content -> content.paths().stream()).toList();
  }

  public long rows() {
    return contents.stream().mapToLong(SegmentData::visibleRows).sum();
  }

  public WrittenFiles with(UnaryOperator<ColumnHistory> change) {
    return reducedTo(
        contents.stream()
            .map(content -> content.with(change.apply(content.provenance())))
            .toList());
  }

  /** The same write after more of its rows have been blocked. */
  public WrittenFiles reducedTo(List<SegmentData> remaining) {
    long left = remaining.stream().mapToLong(SegmentData::visibleRows).sum();
    return new WrittenFiles(remaining, chunks, rowsBlocked + rows() - left, deleted);
  }
}
