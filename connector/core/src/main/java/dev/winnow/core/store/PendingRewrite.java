package dev.winnow.core.store;

import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** New files for some segments, which wait for a commit. */
public sealed interface PendingRewrite extends Serializable permits Replacement, FileSwap {
  List<Segment> inputs();

  List<SegmentData> outputs();

  long rowsRemoved();

  /** The files that were written for the outputs, and that no commit names yet. */
  default List<String> newFiles() {
    Set<String> old =
        inputs().stream()
            .flatMap(input -> input.content().paths().stream())
            .collect(Collectors.toSet());
    return outputs().stream()
        .flatMap(output -> output.paths().stream())
        .filter(path -> !old.contains(path))
        .distinct()
        .toList();
  }
}
