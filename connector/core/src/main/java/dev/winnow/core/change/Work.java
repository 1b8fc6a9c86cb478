package dev.winnow.core.change;

import dev.winnow.core.model.Segment;
import java.io.Serializable;
import java.util.List;

/** New files for some segments, which wait for a commit. */
public interface Work extends Serializable {
  List<Segment> inputs();

  List<String> newFiles();
}
