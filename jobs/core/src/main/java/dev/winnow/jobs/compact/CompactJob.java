package dev.winnow.jobs.compact;

import dev.winnow.core.ByteSize;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.time.Interval;
import dev.winnow.jobs.Arguments;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.JobRun;
import dev.winnow.jobs.Parameter;
import dev.winnow.spark.catalog.Warehouse;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Merges small segments and splits large ones. */
public final class CompactJob extends Job<CompactJob.Result> {
  private static final Parameter<Interval> INTERVAL =
      Parameter.interval("Only the segments that lie wholly inside this interval.");
  private static final Parameter<String> GRANULARITY =
      Parameter.granularity(
          "Cut the rows into chunks of this length; by default each chunk stays.");
  private static final Parameter<Long> TARGET_BYTES =
      Parameter.of(
          "target_bytes",
          "SIZE",
          "The middle of the band, such as 625MB; by default the table's.",
          ByteSize::parse);
  private static final Parameter<List<String>> CLUSTER_BY =
      Parameter.list("cluster_by", "COLUMN", "Sort each chunk by these; by default the table's.");

  /**
   * What was compacted.
   *
   * @param commit the last one
   * @param skipped each stretch of chunks that was left alone, with the reason
   */
  public record Result(
      String table,
      @Nullable Long commit,
      boolean dryRun,
      long chunksCompacted,
      long segmentsReplaced,
      long segmentsWritten,
      long bytesWritten,
      long chunksSkipped,
      List<String> skipped,
      String note) {}

  public CompactJob() {
    super(
        "compact",
        "Bring segments into the size band, and apply deletion vectors.",
        Result.class,
        Parameter.TABLE,
        INTERVAL,
        GRANULARITY,
        TARGET_BYTES,
        CLUSTER_BY,
        Parameter.DRY_RUN,
        Parameter.REFERENCE);
  }

  @Override
  protected List<Result> run(Warehouse warehouse, Arguments arguments) {
    Map<String, String> overrides = new HashMap<>();
    overrides.putAll(arguments.asProperty(GRANULARITY, TableProperties.GRANULARITY));
    overrides.putAll(arguments.asProperty(TARGET_BYTES, TableProperties.TARGET_BYTES));
    arguments
        .find(CLUSTER_BY)
        .ifPresent(names -> overrides.put(TableProperties.CLUSTER_BY, String.join(",", names)));
    JobRun run = arguments.runOn(warehouse);
    return List.of(new Compaction(run, arguments.interval(INTERVAL), overrides, true).compact());
  }
}
