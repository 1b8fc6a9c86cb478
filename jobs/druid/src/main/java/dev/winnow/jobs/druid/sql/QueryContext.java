package dev.winnow.jobs.druid.sql;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.winnow.core.InvalidInputException;
import dev.winnow.core.Names;
import dev.winnow.core.json.JsonSpec;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.time.Times;
import dev.winnow.jobs.druid.Granularities;
import java.time.ZoneId;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What the SET lines before a statement ask for.
 *
 * @param now the value of CURRENT_TIMESTAMP, in milliseconds
 * @param finalizes whether aggregates are stored as their results, and not as sketches
 * @param layout table properties for this write alone
 */
record QueryContext(
    ZoneId zone, long now, boolean failsIfEmpty, boolean finalizes, Map<String, String> layout) {
  /** These say how Druid is to run the statement or lay out its files, and change no row. */
  private static final List<String> TUNING =
      List.of(
          "maxNumTasks",
          "taskAssignment",
          "rowsInMemory",
          "rowsPerPage",
          "durableShuffleStorage",
          "faultTolerance",
          "clusterStatisticsMergeMode",
          "sqlJoinAlgorithm",
          "selectDestination",
          "waitUntilSegmentsLoad",
          "waitTillSegmentsLoad",
          "useConcurrentLocks",
          "taskLockType",
          "storeCompactionState",
          "includeAllCounters",
          "maxConcurrentStages",
          "executionMode",
          "engine",
          "priority",
          "lane",
          "timeout",
          "queryId",
          "sqlQueryId",
          "useCache",
          "populateCache",
          "sqlStringifyArrays",
          "indexSpec",
          "arrayIngestMode",
          "skipTypeVerification",
          "useApproximateCountDistinct",
          "useApproximateTopN",
          "enableWindowing",
          "enableUnnest",
          "maxInputBytesPerWorker",
          "maxSubqueryRows",
          "maxSubqueryBytes");

  /** Winnow always works as if these had these values. */
  private static final Map<String, String> FIXED =
      Map.of(
          "forceSegmentSortByTime",
          "false",
          "groupByEnableMultiValueUnnesting",
          "false",
          "maxParseExceptions",
          "0",
          "removeNullBytes",
          "false");

  private static final List<String> ACTING =
      List.of(
          "sqlTimeZone",
          "sqlCurrentTimestamp",
          "failOnEmptyInsert",
          "finalizeAggregations",
          "rowsPerSegment");

  /** Takes the zone and the time that hold unless they are set. */
  static QueryContext of(Map<String, String> settings, ZoneId zone, long now) {
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    List<String> known =
        Stream.of(ACTING, TUNING, FIXED.keySet()).flatMap(Collection::stream).toList();
    settings.forEach(
        (name, value) -> {
          if (name.equals("segmentSortOrder")) {
            throw new InvalidInputException(
                "Cannot SET segmentSortOrder",
                "Winnow cuts segments and sorts their rows by the same keys",
                "List the columns in CLUSTERED BY");
          }
          if (!known.contains(name)) {
            throw Names.unknown("setting", name, "SET", known);
          }
          if (!FIXED.getOrDefault(name, value).equalsIgnoreCase(value)) {
            throw new InvalidInputException(
                "Cannot SET " + name + " to " + value,
                "Winnow supports only " + FIXED.get(name),
                "Take that line out");
          }
          json.put(name, value);
        });
    JsonSpec set = new JsonSpec("the SET lines", "$", json);
    return new QueryContext(
        set.get("sqlTimeZone").optional().map(name -> name.as(Granularities::zone)).orElse(zone),
        set.get("sqlCurrentTimestamp").optional().map(time -> time.as(Times::parse)).orElse(now),
        set.get("failOnEmptyInsert").flag(false),
        set.get("finalizeAggregations").flag(true),
        set.get("rowsPerSegment")
            .optional()
            .map(rows -> Map.of(TableProperties.MAX_ROWS, Long.toString(rows.number(1))))
            .orElse(Map.of()));
  }
}
