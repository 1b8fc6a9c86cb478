package dev.winnow.jobs.druid;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.winnow.core.InvalidInputException;
import dev.winnow.core.json.JsonSpec;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.time.Granularity;
import dev.winnow.core.time.Interval;
import dev.winnow.jobs.JobRun;
import dev.winnow.jobs.compact.CompactJob;
import dev.winnow.jobs.compact.Compaction;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.schema.Columns;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.types.NumericType;

/**
 * A {@code compact} task: a compaction or, if it changes rows, an index task on the table itself.
 */
record CompactTask(Warehouse warehouse, JobRun run, JsonSpec task) {

  TaskJob.Result execute() {
    TaskJob.allowing(
        task,
        "interval",
        "segments",
        "ioConfig",
        "segmentGranularity",
        "granularitySpec",
        "dimensionsSpec",
        "metricsSpec",
        "transformSpec",
        "tuningConfig",
        "compactionRunner",
        "projections");
    task.get("projections").requireEmpty();
    task.get("transformSpec").allowing("filter");
    task.get("granularitySpec")
        .allowing("type", "segmentGranularity", "queryGranularity", "rollup");
    Snapshot snapshot = run.table().snapshot();
    Interval asked = interval(snapshot);
    List<Segment> segments =
        snapshot.segments().stream()
            .filter(segment -> asked.overlaps(segment.interval()))
            .sorted(Segment.BY_TIME)
            .toList();
    InputSource source = new InputSource.OfTable(task.get("dataSource"), asked, task.get("filter"));
    IndexSpec own =
        IndexSpec.of(List.of(source), task, IndexSpec.Mode.REPLACE, task.get("tuningConfig"), 0);
    if (segments.isEmpty()) {
      throw new InvalidInputException(
          "Cannot compact " + run.table().name(),
          "it has no segments in " + asked,
          "Check the interval");
    }
    if (own.keepsRowsOf(Columns.of(snapshot.definition())) && !own.filter().isPresent()) {
      CompactJob.Result result = new Compaction(run, span(segments), own.layout(), true).compact();
      return new TaskJob.Result(
          "compact",
          result.table(),
          result.commit(),
          run.dryRun(),
          0,
          0,
          0,
          0,
          0,
          0,
          result.segmentsWritten(),
          0,
          result.note());
    }

    Granularity table = snapshot.settings().granularity();
    Granularity chunks =
        Granularity.nameFor(segments.get(0).interval(), table)
            .map(name -> Granularity.parse(name, table.zone()))
            .orElse(table);
    JsonSpec metrics = task.get("metricsSpec").optional().orElseGet(() -> inherited(snapshot, own));
    return new IndexTask(warehouse, run, own.inheriting(task, metrics, chunks)).execute("compact");
  }

  /**
   * The aggregators that merge the table's metrics. Its list of them holds only for the columns
   * that it had when the list was set; a metric taken for a dimension would be lost or miscounted.
   */
  private JsonSpec inherited(Snapshot snapshot, IndexSpec own) {
    TableMetadata now = snapshot.definition();
    String list = now.properties().get(Rollup.METRICS_PROPERTY);
    boolean isKnown =
        list != null
            && snapshot.state().definitions().stream()
                .filter(known -> known.incarnation().equals(now.incarnation()))
                .filter(known -> list.equals(known.properties().get(Rollup.METRICS_PROPERTY)))
                .allMatch(known -> known.schema().equals(now.schema()));
    boolean dropsNumbers =
        own.dimensions()
            .omitted(Columns.of(now))
            .anyMatch(field -> field.dataType() instanceof NumericType);
    if (!isKnown && (own.rollup().merges() || dropsNumbers)) {
      throw task.get("metricsSpec")
          .refuse(
              "it is missing, and the table does not say which of its columns are metrics",
              "Give one, which may be empty");
    }
    ArrayNode metrics = JsonNodeFactory.instance.arrayNode();
    for (String metric :
        isKnown ? snapshot.settings().columns(Rollup.METRICS_PROPERTY) : List.<String>of()) {
      int colon = metric.lastIndexOf(':');
      String name = metric.substring(0, Math.max(0, colon));
      String type = metric.substring(colon + 1);
      metrics.addObject().put("name", name).put("fieldName", name).put("type", type);
    }
    return new JsonSpec("the table property " + Rollup.METRICS_PROPERTY, "$", metrics);
  }

  private Interval interval(Snapshot snapshot) {
    JsonSpec io = task.get("ioConfig");
    io.allowing("type", "inputSpec", "dropExisting", "allowNonAlignedInterval");
    JsonSpec input =
        io.get("inputSpec").allowing("type", "interval", "segments", "sha256OfSortedSegmentIds");
    List<JsonSpec> given =
        Stream.of("interval", "segments")
            .flatMap(key -> Stream.of(task.get(key), input.get(key)))
            .filter(JsonSpec::isPresent)
            .toList();
    if (given.size() != 1) {
      throw task.refuse(
          "it needs exactly one of ioConfig.inputSpec, interval and segments", "Give one");
    }
    JsonSpec scope = given.get(0);
    if (scope.path().endsWith("interval")) {
      return scope.as(Interval::parse);
    }
    Map<String, Segment> used = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    snapshot.segments().forEach(segment -> used.put(segment.id(), segment));
    Set<Segment> named = new HashSet<>();
    for (JsonSpec segment : scope.list()) {
      JsonSpec id = segment.node().isObject() ? segment.get("identifier") : segment;
      Segment found = used.get(id.text());
      if (found == null) {
        throw id.refuse("no used segment has this id", "Take ids from the table's segments");
      }
      named.add(found);
    }
    if (named.isEmpty()) {
      throw scope.refuse("it is empty", "Name the segments");
    }
    Interval span = span(named);
    for (Segment segment : snapshot.segments()) {
      if (span.overlaps(segment.interval()) && !named.contains(segment)) {
        throw scope.refuse(
            "it leaves out " + segment.id() + ", which lies among them",
            "Name that too, or run a task for each part");
      }
    }
    return span;
  }

  private static Interval span(Collection<Segment> segments) {
    return new Interval(
        segments.stream().mapToLong(segment -> segment.interval().start()).min().orElseThrow(),
        segments.stream().mapToLong(segment -> segment.interval().end()).max().orElseThrow());
  }
}
