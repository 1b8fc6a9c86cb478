package dev.winnow.druid.format;

import dev.winnow.core.model.Definition;
import dev.winnow.druid.segment.Header;
import java.util.Collection;
import java.util.List;

/** What the format needs of the catalog that names its files. */
public interface Owner {
  DeepStorage storage();

  /**
   * The headers of the visible segments that have been opened, newest first; none for another
   * incarnation's definition.
   */
  List<Header> headers(Definition definition);

  /** Returns only when Druid serves, and will load, no segment from any of some files. */
  void withdraw(Collection<String> paths);
}
