package dev.winnow.druid;

import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.InjectableValues;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.winnow.core.testing.Bytes;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.druid.jackson.DefaultObjectMapper;
import org.apache.druid.segment.IndexIO;
import org.apache.druid.segment.QueryableIndex;
import org.apache.druid.segment.column.BaseColumn;
import org.apache.druid.segment.column.ColumnConfig;
import org.apache.druid.segment.column.DictionaryEncodedColumn;
import org.apache.druid.segment.nested.NestedCommonFormatColumn;
import org.apache.druid.utils.CompressionUtils;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Segments that Druid itself wrote, against what its own scan query returned. */
class DruidsSegmentsTest extends DruidTest {
  private static final String DAY = "2024-01-01/P1D";

  static Stream<String> fixtures() {
    return Stream.of("33", "37")
        .flatMap(
            version ->
                Stream.of("plain", "frontcoded_zstd", "rollup", "nested")
                    .map(name -> "druid-" + version + ".0.0/" + name));
  }

  private static Path shared(String name) {
    Path file =
        Path.of(System.getProperty("winnow.root"))
            .resolveSibling("shared/druid/segments")
            .resolve(name);
    if (System.getenv("WINNOW_REQUIRE_SHARED") != null) {
      assertThat(file).exists();
    }
    Assumptions.assumeTrue(Files.exists(file), "skipped: " + file + " is not there");
    return file;
  }

  /** Returns the fixture's rows. */
  private List<JsonNode> install(String fixture, int partition, int partitions) throws IOException {
    Path folder = shared(fixture);
    Path zip =
        Files.createDirectories(deep.resolve("events/day/v1/" + partition)).resolve("index.zip");
    Files.copy(folder.resolve("index.zip"), zip);
    register(zip, DAY, "2024", partition, partitions);
    return parse(Files.readAllLines(folder.resolve("rows.jsonl")));
  }

  private static List<JsonNode> parse(List<String> lines) throws IOException {
    List<JsonNode> rows = new ArrayList<>();
    for (String line : lines) {
      rows.add(FakeDruid.JSON.readTree(line));
    }
    return rows;
  }

  /** In the scan query's form, where a multi-value row of one element is that element. */
  private void assertReads(List<JsonNode> expected) throws IOException {
    List<JsonNode> read =
        parse(
            spark
                .table("events")
                .withColumn("__time", functions.unix_millis(col("__time")))
                .select(
                    functions.to_json(
                        functions.struct(col("*")), Map.of("ignoreNullFields", "false")))
                .collectAsList()
                .stream()
                .map(row -> row.getString(0))
                .toList());
    read.stream()
        .filter(row -> row.path("tags").size() == 1)
        .forEach(row -> ((ObjectNode) row).set("tags", row.get("tags").get(0)));
    Comparator<JsonNode> byValue =
        (left, right) ->
            left.isNumber() && right.isNumber()
                ? left.decimalValue().compareTo(right.decimalValue())
                : left.equals(right) ? 0 : 1;
    assertThat(read).hasSameSizeAs(expected);
    for (int i = 0; i < read.size(); i++) {
      assertThat(read.get(i).equals(byValue, expected.get(i)))
          .as("%s is %s", read.get(i), expected.get(i))
          .isTrue();
    }
  }

  /** Through Druid's own loader. */
  private QueryableIndex load(JsonNode record) throws IOException {
    File folder = Files.createTempDirectory(root, "unzipped").toFile();
    CompressionUtils.unzip(fileOf(record).toFile(), folder);
    ObjectMapper json =
        new DefaultObjectMapper()
            .setInjectableValues(
                new InjectableValues.Std()
                    .addValue(
                        org.apache.druid.math.expr.ExprMacroTable.class,
                        org.apache.druid.math.expr.ExprMacroTable.nil()));
    return new IndexIO(json, ColumnConfig.DEFAULT).loadIndex(folder);
  }

  private static List<Object> dictionaries(QueryableIndex index) throws IOException {
    List<Object> entries = new ArrayList<>();
    for (String name : index.getColumnNames()) {
      try (BaseColumn column = index.getColumnHolder(name).getColumn()) {
        if (column instanceof NestedCommonFormatColumn nested) {
          nested.getStringDictionary().forEach(entries::add);
        } else if (column instanceof DictionaryEncodedColumn<?> strings) {
          IntStream.range(0, strings.getCardinality())
              .mapToObj(strings::lookupName)
              .forEach(entries::add);
        }
      }
    }
    return entries;
  }

  private static Set<String> strings(JsonNode node) {
    return node.isTextual()
        ? Set.of(node.asText())
        : node.valueStream().flatMap(child -> strings(child).stream()).collect(Collectors.toSet());
  }

  @ParameterizedTest
  @MethodSource("fixtures")
  void readsAsDruidDoesAndPurgesWithoutATrace(String fixture) throws IOException {
    List<JsonNode> rows = install(fixture, 0, 1);
    assertReads(rows);
    Map<Boolean, List<JsonNode>> isPurged =
        rows.stream()
            .collect(
                Collectors.partitioningBy(row -> row.get("user_id").asText().equals("u000777")));
    Set<String> onlyTheirs = new HashSet<>(strings(FakeDruid.JSON.valueToTree(isPurged.get(true))));
    onlyTheirs.removeAll(strings(FakeDruid.JSON.valueToTree(isPurged.get(false))));

    try (QueryableIndex before = load(druid.used().get(0))) {
      assertThat(dictionaries(before)).contains("u000777");
      assertThat(call("purge", "where => 'user_id = \"u000777\"', no_regrets => true"))
          .containsEntry("status", "gone")
          .containsEntry("rows_matched", (long) isPurged.get(true).size());

      assertReads(isPurged.get(false));
      assertThat(druid.records).hasSize(1);
      assertThat(Bytes.filesUnder(deep)).containsExactly(fileOf(druid.used().get(0)));
      assertThat(stored("u000777") || stored("secret777")).isFalse();
      try (QueryableIndex after = load(druid.used().get(0))) {
        assertThat(dictionaries(after)).doesNotContainAnyElementsOf(onlyTheirs);
        assertThat(after.getMetadata()).isNotNull().isEqualTo(before.getMetadata());
        assertThat(after.getAvailableDimensions())
            .containsExactlyElementsOf(before.getAvailableDimensions());
        assertThat(after.getColumnNames())
            .allSatisfy(
                name ->
                    assertThat(after.getColumnCapabilities(name).asTypeString())
                        .isEqualTo(before.getColumnCapabilities(name).asTypeString()));
      }
    }
  }

  @Test
  void givesEachColumnASparkType() throws IOException {
    install("druid-37.0.0/plain", 0, 3);
    install("druid-37.0.0/nested", 1, 3);
    install("druid-37.0.0/rollup", 2, 3);
    assertThat(spark.table("events").schema().toDDL())
        .contains(
            "__time TIMESTAMP",
            "tags ARRAY<STRING>",
            "latency_ms BIGINT",
            "score FLOAT",
            "revenue DOUBLE",
            "always_null STRING",
            "arr ARRAY<BIGINT>",
            "mixed VARIANT",
            "obj VARIANT",
            "visitors BINARY");
    assertThat(number("SELECT count(*) FROM events WHERE variant_get(obj, '$.geo.zip', 'int') = 2"))
        .isPositive();
    assertThat(failure(statement("compact", ""))).contains("Cannot merge segments");
  }

  @ParameterizedTest
  @ValueSource(strings = {"druid-33.0.0/rollup", "druid-37.0.0/nested"})
  void compactsWithoutAggregating(String fixture) throws IOException {
    install(fixture, 0, 2);
    install(fixture, 1, 2);
    List<String> before = rows("SELECT to_json(struct(*)) FROM events");
    assertThat(call("compact", "")).containsEntry("segments_written", 1L);
    assertThat(rows("SELECT to_json(struct(*)) FROM events")).isEqualTo(before);
    try (QueryableIndex old = load(druid.used().get(0));
        QueryableIndex merged = load(druid.used().get(2))) {
      assertThat(merged.getMetadata().getAggregators())
          .isEqualTo(old.getMetadata().getAggregators());
      assertThat(merged.getMetadata().isRollup()).isEqualTo(old.getMetadata().isRollup());
      assertThat(merged.getMetadata().getQueryGranularity())
          .isEqualTo(old.getMetadata().getQueryGranularity());
    }
  }

  @Test
  void stripsEveryKindOfColumn() throws IOException {
    List<JsonNode> rows = install("druid-33.0.0/nested", 0, 1);
    List<String> columns = List.of("user_id", "s", "l", "arr", "obj");
    call(
        "strip",
        "columns => '" + String.join(",", columns) + "', permanent => true, no_regrets => true");
    rows.forEach(row -> columns.forEach(((ObjectNode) row)::putNull));
    assertReads(rows);
    assertThat(stored("secret777") || stored("owner") || stored("u0000")).isFalse();
    try (QueryableIndex after = load(druid.used().get(0))) {
      assertThat(after.getOrdering()).hasSize(1);
    }
  }

  @Test
  void appendsToARolledUpDatasourceInItsOwnShapes() throws IOException {
    install("druid-37.0.0/rollup", 0, 1);
    sql(
        "INSERT INTO events BY NAME SELECT * EXCEPT (__time), __time + INTERVAL '1 00:20' DAY TO"
            + " MINUTE AS __time FROM events");
    assertThat(rows("SELECT minute(__time), hex(visitors), cnt FROM events WHERE day(__time) = 2"))
        .isEqualTo(rows("SELECT 0, hex(visitors), cnt FROM events WHERE day(__time) = 1"));
    assertThat(druid.used().get(1).get("metrics").asText())
        .isEqualTo("cnt,d_sum,f_max,l_sum,visitors");
    try (QueryableIndex old = load(druid.used().get(0));
        QueryableIndex added = load(druid.used().get(1))) {
      assertThat(added.getMetadata().getAggregators())
          .isEqualTo(old.getMetadata().getAggregators());
    }
  }

  @Test
  void usesIndexesOfRewrittenColumns() throws IOException {
    install("druid-37.0.0/frontcoded_zstd", 0, 1);
    call("reindex", "remove => 'score > 40'");
    for (String filter : List.of("array_contains(tags, 'a')", "country IN ('日本', '', 'none')")) {
      assertThat(rows("SELECT session_id FROM events WHERE " + filter))
          .isNotEmpty()
          .isEqualTo(
              rows(
                  "SELECT session_id FROM events WHERE ("
                      + filter
                      + ") OR length(session_id) > 99"));
    }
  }
}
