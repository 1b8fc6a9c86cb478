package dev.winnow.jobs.input;

import dev.winnow.core.storage.Directory;
import java.io.Serializable;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalogUtils;
import org.jspecify.annotations.Nullable;

/**
 * One file to read.
 *
 * @param text its contents, if it is inline data in a spec
 */
public record Source(
    Directory directory, String name, long bytes, Format format, @Nullable String text)
    implements Serializable {
  public static Source inline(Directory anywhere, String text, Format format) {
    return new Source(anywhere, "inline", text.length(), format, text);
  }

  public Path path() {
    return directory.resolve(name);
  }

  /** The values in the {@code name=value} directories directly above a file, with "" for null. */
  static Map<String, String> partitions(Path file) {
    Deque<String[]> pairs = new ArrayDeque<>();
    for (Path parent = file.getParent();
        parent != null && parent.getName().indexOf('=') > 0;
        parent = parent.getParent()) {
      pairs.addFirst(parent.getName().split("=", 2));
    }
    Map<String, String> values = new LinkedHashMap<>();
    for (String[] pair : pairs) {
      boolean isNull = pair[1].equals(ExternalCatalogUtils.DEFAULT_PARTITION_NAME());
      values.put(
          ExternalCatalogUtils.unescapePathName(pair[0]),
          isNull ? "" : ExternalCatalogUtils.unescapePathName(pair[1]));
    }
    return values;
  }

  @Override
  public String toString() {
    return text != null ? "the inline data" : directory + "/" + name;
  }
}
