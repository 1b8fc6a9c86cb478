package dev.winnow.core.rewrite;

import dev.winnow.core.model.Segment;
import dev.winnow.core.store.PendingRewrite;
import java.io.Serializable;
import java.util.List;
import java.util.stream.Stream;

/** One piece of a rewrite, with the visible and the hidden rows that it removes or changes. */
public record RewriteStep(PendingRewrite work, long rows, long hiddenRows) implements Serializable {
  public RewriteStep(PendingRewrite work) {
    this(work, work.rowsRemoved(), 0);
  }

  /** The rows are put down to the first input. */
  Stream<MatchCount> matches() {
    List<Segment> inputs = work.inputs();
    return Stream.concat(
        Stream.of(new MatchCount(inputs.get(0), rows, hiddenRows)),
        inputs.stream().skip(1).map(MatchCount::none));
  }
}
