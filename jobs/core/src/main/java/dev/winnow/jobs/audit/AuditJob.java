package dev.winnow.jobs.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.core.StorageException;
import dev.winnow.core.model.Segment;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IsoPeriod;
import dev.winnow.jobs.Arguments;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.Parameter;
import dev.winnow.jobs.Tables;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.table.StoredTable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Reports on sizes and overdue policy, and passes or fails. */
public final class AuditJob extends Job<AuditJob.Result> {
  private static final Parameter<Interval> INTERVAL =
      Parameter.interval("Only the segments that overlap this interval.");
  private static final Parameter<Boolean> STRICT =
      Parameter.flag("strict", "Also fail if compaction could bring a segment into the band.");
  private static final Parameter<IsoPeriod> GRACE =
      Parameter.period("grace", "Policy that fell due within this period is not yet overdue.");
  private static final Parameter<String> HTML =
      Parameter.text("html", "FILE", "Also write the report, with charts, to this .html file.");

  /**
   * One table. Sizes are those of its used segments.
   *
   * @param status passed, found or failed, the last if the table could not be read
   * @param targetRows how many rows make a segment of the target size
   */
  public record Result(
      String table,
      boolean passed,
      String status,
      long segments,
      long rows,
      long bytes,
      long minBytes,
      long medianBytes,
      long maxBytes,
      long targetBytes,
      long inBand,
      long oversized,
      long undersized,
      double bytesPerRow,
      long targetRows,
      String granularity,
      String suggestedGranularity,
      long unusedSegments,
      long unusedBytes,
      long deletedRows,
      long deletedBytes,
      List<String> failures,
      List<String> advice)
      implements HasStatus {
    static Result failed(StoredTable table, String why) {
      String name = table.name();
      String status = Tables.FAILED;
      List<String> failures = List.of(why);
      return new Result(
          name, false, status, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, "", "", 0, 0, 0, 0, failures,
          List.of());
    }
  }

  public AuditJob() {
    super(
        "audit",
        "Report segment sizes and overdue policy, and pass or fail.",
        Result.class,
        Tables.TABLE,
        INTERVAL,
        STRICT,
        GRACE,
        HTML,
        Tables.NAMESPACE,
        Tables.ALL);
  }

  @Override
  protected List<Result> run(Warehouse warehouse, Arguments arguments) {
    Optional<String> page = arguments.find(HTML);
    if (page.isPresent() && !page.get().matches("(?i).*\\.html?")) {
      throw arguments.refuse(
          "the page would overwrite " + page.get(), "Give it a name that ends in .html");
    }
    Map<String, List<Segment>> records = new HashMap<>();
    Function<StoredTable, Result> work =
        table -> {
          long now = table.now();
          long deadline = arguments.find(GRACE).map(grace -> grace.before(now)).orElse(now);
          Audit audit = new Audit(table, arguments.interval(INTERVAL), now, deadline);
          page.ifPresent(file -> records.put(table.name(), audit.records()));
          return audit.result(arguments.isSet(STRICT));
        };
    List<Result> results = Tables.of(warehouse, arguments).each(work, Result::failed);
    if (page.isPresent()) {
      Report report = new Report(results, records, warehouse.clock().millis());
      write(warehouse.directory().at(page.get()), report.html());
    }
    return results;
  }

  private static void write(Directory file, String html) {
    file.remove();
    try (OutputStream out = file.create("")) {
      out.write(html.getBytes(UTF_8));
    } catch (IOException e) {
      throw new StorageException("Cannot write " + file, e);
    }
  }
}
