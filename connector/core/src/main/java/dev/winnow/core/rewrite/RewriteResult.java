package dev.winnow.core.rewrite;

import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.TableState;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a rewrite did, or would do.
 *
 * @param successors for the id of each retired segment, those made from it, where the store tells
 */
public record RewriteResult(
    @Nullable Long commit,
    List<MatchCount> matches,
    List<SegmentData> written,
    Map<String, List<Segment>> successors) {
  public static RewriteResult preview(RewritePlan plan, TableState state) {
    return new RewriteResult(null, plan.find(plan.candidates(state)), List.of(), Map.of());
  }

  public long rows() {
    return matches.stream().mapToLong(MatchCount::rows).sum();
  }

  public long rowsWritten() {
    return written.stream().mapToLong(SegmentData::visibleRows).sum();
  }

  public List<Segment> retired() {
    return matches.stream().map(MatchCount::segment).toList();
  }
}
