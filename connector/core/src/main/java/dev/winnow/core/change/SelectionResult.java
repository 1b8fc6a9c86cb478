package dev.winnow.core.change;

import dev.winnow.core.model.Segment;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The segments that a change took, and why it passed over the others. */
public final class SelectionResult {
  private final List<Segment> taken = new ArrayList<>();
  private final Map<String, Integer> reasons = new LinkedHashMap<>();

  void take(Segment segment) {
    taken.add(segment);
  }

  void passOver(String reason) {
    reasons.merge(reason, 1, Integer::sum);
  }

  public List<Segment> taken() {
    return List.copyOf(taken);
  }

  public long passedOver() {
    return reasons.values().stream().mapToLong(count -> count).sum();
  }

  /** A sentence for each reason. */
  public List<String> explanations() {
    return reasons.entrySet().stream()
        .map(reason -> "Passed over " + reason.getValue() + ": " + reason.getKey() + ".")
        .toList();
  }
}
