package dev.winnow.core.splice;

import java.util.Arrays;
import java.util.Optional;
import org.apache.parquet.column.statistics.Statistics;
import org.jspecify.annotations.Nullable;

/** An edited page's statistics. They are recomputed only if a removed value may be a bound. */
final class PageBounds {
  private final Page page;
  private final byte[] min;
  private final byte[] max;
  private @Nullable Statistics<?> standing;

  PageBounds(Page page, Optional<Statistics<?>> old) {
    this.page = page;
    this.standing = old.orElse(null);
    this.min = withSlack(old.map(Statistics::getMinBytes));
    this.max = withSlack(old.map(Statistics::getMaxBytes));
  }

  private static byte[] withSlack(Optional<byte[]> bound) {
    return bound
        .map(bytes -> Arrays.copyOf(bytes, bytes.length + RleBitPacking.SLACK))
        .orElse(new byte[0]);
  }

  void drop(int position) {
    if (standing != null
        && (page.values().mayHaveSet(position, min) || page.values().mayHaveSet(position, max))) {
      standing = null;
    }
  }

  Statistics<?> statistics() {
    return standing == null
        ? page.statistics()
        : Statistics.getBuilderForReading(standing.type())
            .withMin(standing.getMinBytes())
            .withMax(standing.getMaxBytes())
            .withNumNulls(page.entries() - page.valueCount())
            .build();
  }
}
