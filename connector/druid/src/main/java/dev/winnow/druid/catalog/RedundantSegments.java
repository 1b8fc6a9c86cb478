package dev.winnow.druid.catalog;

import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.druid.cluster.SegmentRecord;
import dev.winnow.druid.format.DeepStorage;
import dev.winnow.druid.segment.SegmentHeader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Tells whether an old segment can be killed without the loss of a row. A newer version alone does
 * not show that, for it may have other rows. So the bytes are compared, which are the same for a
 * partition that a job has copied into a new version untouched.
 */
record RedundantSegments(Listing listing, String datasource) {
  /** The ids of those segments that can be killed without the loss of a row. */
  Set<String> among(Set<String> ids) {
    return ids.stream()
        .filter(id -> listing.timeline().find(id).filter(this::contains).isPresent())
        .collect(Collectors.toSet());
  }

  /** The files with unused or masked rows, except those with an exact copy in use. */
  Set<String> filesWithRowsToLose(TableState state) {
    Map<String, List<Segment>> outOfView = new HashMap<>(state.byFile());
    outOfView
        .values()
        .removeIf(
            records ->
                records.stream()
                    .anyMatch(record -> record.isUsed() && record.content().mask() == null));
    Set<String> redundant =
        among(
            outOfView.values().stream()
                .flatMap(List::stream)
                .map(Segment::id)
                .collect(Collectors.toSet()));
    outOfView
        .values()
        .removeIf(records -> records.stream().map(Segment::id).anyMatch(redundant::contains));
    return outOfView.keySet();
  }

  private boolean contains(SegmentRecord record) {
    List<String> candidates =
        listing.timeline().overlapping(record.interval()).stream()
            .filter(other -> other.hasFile() && showsAllOf(other, record))
            .filter(other -> rows(other).isPresent() && rows(other).equals(rows(record)))
            .map(listing::pathOf)
            .toList();
    if (candidates.isEmpty() || !canKill(record)) {
      return false;
    }
    DeepStorage storage = listing.survey().storage();
    String path = listing.pathOf(record);
    return listing
        .survey()
        .tasks()
        .map(candidates, other -> storage.digests(other).equals(storage.digests(path)))
        .contains(true);
  }

  private boolean showsAllOf(SegmentRecord other, SegmentRecord record) {
    return listing.timeline().visibleTimes(other.id()).contains(record.interval());
  }

  private Optional<Integer> rows(SegmentRecord record) {
    return listing.survey().header(listing.pathOf(record)).map(SegmentHeader::rows);
  }

  /** False for whatever a {@link DruidTransaction} would refuse to give up. */
  private boolean canKill(SegmentRecord record) {
    String path = listing.pathOf(record);
    return !listing.timeline().isVisible(record)
        && !listing.timeline().isIncomplete(record)
        && StorageLocation.isDatasources(path, datasource)
        && listing.survey().storage().linkIn(path).isEmpty();
  }
}
