package dev.winnow.jobs.druid;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.TextNode;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TaskTest extends SpecTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          iso | 2024-01-02T04:04:05+01:00
          auto | 2024-01-02 03:04:05
          auto | 1704164645000
          millis | 1704164645000
          posix | 1704164645
          micro | 1704164645000000
          nano | 1704164645000000000
          ruby | 1704164645.0
          dd/MM/yyyy HH:mm:ss | 02/01/2024 03:04:05
          """)
  void readsEveryTimestampFormat(String format, String value) {
    index(time(format), inline(JSON, "{`t`: `" + value + "`, `a`: 1}"), "");
    assertThat(rows("SELECT __time FROM events")).containsExactly("2024-01-02T03:04:05Z");
  }

  @Test
  void readsDelimitedTextWithTypesAndLists() {
    String schema =
        time("iso") + ", `dimensionsSpec`: {`dimensions`: [`tags`, {`name`: `n`, `type`: `long`}]}";
    index(
        schema,
        inline(
            "{`type`: `csv`, `findColumnsFromHeader`: true, `skipHeaderRows`: 1, `listDelimiter`:"
                + " `|`}",
            "Title\nt,tags,n,unwanted\n2024-01-01,a|b,7,x\n"),
        "");
    index(
        schema,
        inline("{`type`: `tsv`, `columns`: [`t`, `tags`, `n`]}", "2024-01-01\tc\t\n")
            + ", `appendToExisting`: true",
        "");
    assertThat(rows("SELECT array_join(tags, '+'), n + 1 FROM events"))
        .containsExactly("a+b,8", "c,null");
    assertThat(spark.table("events").columns()).containsExactly("__time", "tags", "n");
  }

  @Test
  void anUnparseableRowFailsUnlessAllowed() {
    String io = inline(JSON, "{`t`: `2024-01-01`, `a`: 1}\n{`t`: `soon`}\n{broken\n");
    assertThat(failure(() -> index(time("iso"), io, "`maxParseExceptions`: 1")))
        .contains("maxParseExceptions to 2");
    assertThat(spark.catalog().tableExists("events")).isFalse();
    assertThat(index(time("iso"), io, "`maxParseExceptions`: 2").<Long>getAs("rows_unparseable"))
        .isEqualTo(2);
    assertThat(number("SELECT count(a) FROM events")).isEqualTo(1);
  }

  @Test
  void replacesChunksThatGetRowsOrWholeIntervals() {
    createEvents();
    String schema =
        time("iso")
            + ", `granularitySpec`: {`intervals`: [`2024-01-01/2024-01-03`], `rollup`: false},"
            + " `dimensionsSpec`: {`dimensions`: [{`name`: `id`, `type`: `long`}]}";
    String io = inline(JSON, "{`t`: `2024-01-01`, `id`: 100}\n{`t`: `2024-01-03`, `id`: 101}");
    assertThat(index(schema, io, "").<Long>getAs("rows_outside_intervals")).isEqualTo(1);
    assertThat(count()).isEqualTo(49);
    index(schema, io + ", `dropExisting`: true", "");
    assertThat(count()).isEqualTo(25);
  }

  @Test
  void reindexingPartOfAChunkKeepsTheRest() {
    createEvents();
    String io = SELF.formatted("2024-01-01T06/PT6H");
    index(
        "`transformSpec`: {`transforms`: [{`type`: `expression`, `name`: `email`, `expression`:"
            + " `upper(email)`}]}",
        io,
        "");
    assertThat(rows("SELECT count(id), count_if(email LIKE 'MAIL%') FROM events"))
        .containsExactly("72,6");
    index("`transformSpec`: {`filter`: {`type`: `false`}}", io, "");
    assertThat(rows("SELECT count(id), count_if(email LIKE 'MAIL%') FROM events"))
        .containsExactly("66,0");
  }

  @Test
  void aSpecWithoutAGranularityReplacesDaysEvenInLongerChunks() {
    sql("CREATE TABLE events PARTITIONED BY (months(__time)) AS " + events(0, 72));
    index(
        time("iso"),
        inline(
            "{`type`: `json`, `featureSpec`: {}, `flattenSpec`: {`fields`: []}}",
            "{`t`: `2024-01-02`, `id`: 100}"),
        "");
    assertThat(count()).isEqualTo(49);
    index(
        "`granularitySpec`: {`intervals`: [`2024-01-01/P1D`]}, `transformSpec`: {`filter`: {`type`:"
            + " `false`}}",
        SELF.formatted("2024/2025"),
        "");
    assertThat(count()).isEqualTo(25);
  }

  @Test
  void aReindexKeepsTypesThatDruidLacksAndKnowsTheTimeColumnsName() {
    sql(
        "CREATE TABLE events PARTITIONED BY (days(ts)) AS SELECT timestamp'2024-01-01 10:30' AS ts,"
            + " date'2020-02-02' AS born, 1 AS n");
    String floor =
        "`transformSpec`: {`transforms`: [{`type`: `expression`, `name`: `ts`, `expression`:"
            + " `timestamp_floor(ts, 'PT1H')`}]}";
    assertThat(
            failure(
                () ->
                    index(
                        "`dimensionsSpec`: {`dimensions`: [`bron`]}",
                        SELF.formatted("2024/2025"),
                        "")))
        .contains("The nearest is 'born'");
    index(floor + ", `dimensionsSpec`: {`dimensions`: [`born`]}", SELF.formatted("2024/2025"), "");
    assertThat(rows("SELECT * FROM events"))
        .containsExactly("2024-01-01T10:00:00Z,2020-02-02,null");
  }

  @Test
  void compactionTouchesOnlyWhatItNames() {
    createEvents("'kind' = 'blink'");
    List<String> ids = rows("SELECT id FROM events.segments");
    assertThat(failure(() -> compact("`segments`: [`%s`, `%s`]".formatted(ids.get(0), ids.get(2)))))
        .contains("leaves out " + ids.get(1));
    compact(
        "`segments`: [`%s`], `granularitySpec`: {`queryGranularity`: `day`}".formatted(ids.get(0)));
    assertThat(rows("SELECT count(id), count(DISTINCT __time) FROM events"))
        .containsExactly("72,49");
  }

  @Test
  void combinesATableWithFiles() {
    createEvents();
    Path file =
        write("more.json", "{\"t\": \"2024-01-01T00:30Z\", \"id\": 100, \"user\": \"new\"}");
    index(
        time("iso"),
        """
        `inputFormat`: {`type`: `json`}, `inputSource`: {`type`: `combining`, `delegates`: [
          {`type`: `druid`, `dataSource`: `events`, `interval`: `2024-01-01/P1D`}, {`type`: `hdfs`, `paths`: `%s`}]}\
        """
            .formatted(file),
        "");
    assertThat(rows("SELECT count(id), sum(id) FROM events")).containsExactly("73,2656");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          `type`: `dynamic`, `maxRowsPerSegment`: 10 | 3 | 6
          `type`: `hashed`, `numShards`: 2, `partitionDimensions`: [`user`] | 2 | 0
          `type`: `single_dim`, `targetRowsPerSegment`: 8, `partitionDimension`: `user` | 3 | 0
          `type`: `range`, `targetRowsPerSegment`: 12, `partitionDimensions`: [`user`, `id`] | 2 | 0
          """)
  void partitions(String spec, long segments, long usersInSeveral) {
    createEvents();
    index("", SELF.formatted("2024-01-01/P1D"), "`partitionsSpec`: {" + spec + "}");
    assertThat(count()).isEqualTo(72);
    String day = "FROM events.segments WHERE used AND day(start) = 1";
    assertThat(number("SELECT count(*) " + day)).isEqualTo(segments);
    long pairs =
        rows("SELECT path " + day).stream()
            .mapToLong(path -> spark.read().parquet(path).select("user").distinct().count())
            .sum();
    assertThat(pairs > 6).isEqualTo(usersInSeveral > 0);
  }

  @Test
  void evaluatesExpressions() {
    Map<String, String> expected = new LinkedHashMap<>();
    """
    1 + 2 * 3 - 7 / 2 + 2 ^ 3 % 5 => 7
    n / 2.0 => 3.5
    -n < 0 && !(s == 'x') || nothing => 1
    concat(upper(s), '\\u0021', n) => HELLO!7
    s + s => hellohello
    concat(s, nothing) => null
    substring(s, 1, 3) => ell
    strpos(s, 'l') + strlen(s) => 7
    lpad(replace(trim(' a '), 'a', 'b'), 3, '0') => 00b
    regexp_extract(s, 'h(.)', 1) => e
    regexp_replace(s, 'l+', '_') => he_o
    like(s, 'h%') => 1
    nvl(nothing, 'none') => none
    if(isnull(nothing), 'y', 'n') => y
    case_simple(n, 1, 'one', 7, 'seven', 'many') => seven
    case_searched(n > 9, 'big', 'small') => small
    round(sqrt(pow(n, 2)) / 3, 2) => 2.33
    abs(-n) + max(1, 2) + greatest(1, 5, 3) + div(7, 2) => 17
    safe_divide(n, 0) => null
    cast('12', 'LONG') + parse_long('ff', 16) => 267
    timestamp_format(timestamp_floor(__time, 'P1M'), 'yyyy-MM-dd') => 2024-03-01
    timestamp_format(timestamp_shift(__time, 'P1D', -1), 'dd HH', 'Asia/Tokyo') => 04 19
    timestamp_extract(timestamp_ceil(__time, 'PT1H'), 'HOUR') => 11
    timestamp('1970-01-02') => 86400000
        cast('true', 'LONG') => 1
        cast(' 1.5 ', 'DOUBLE') => null
        abs('12') => null
        nvl(n, 0.5) => 7
        timestamp_floor(timestamp('2024-03-10T14:00Z'), 'PT6H', null, 'America/Los_Angeles') => 1710079200000
        fold((x, sum) -> sum + x, map((x) -> x * n, [1, 2]), 0) => 21
    """
        .lines()
        .map(line -> line.split(" => ", 2))
        .forEach(pair -> expected.put(pair[0], pair[1]));
    List<String> expressions = List.copyOf(expected.keySet());
    index(
        time("iso")
            + IntStream.range(0, expressions.size())
                .mapToObj(
                    i ->
                        "{`type`: `expression`, `name`: `e%d`, `expression`: %s}"
                            .formatted(i, new TextNode(expressions.get(i))))
                .collect(Collectors.joining(", ", ", `transformSpec`: {`transforms`: [", "]}"))
            + IntStream.range(0, expressions.size())
                .mapToObj(i -> "`e" + i + "`")
                .collect(Collectors.joining(", ", ", `dimensionsSpec`: {`dimensions`: [", "]}")),
        inline(JSON, "{`t`: `2024-03-05T10:30Z`, `s`: `hello`, `n`: 7, `nothing`: null}"),
        "");
    Row row = spark.table("events").first();
    Map<String, String> actual = new LinkedHashMap<>();
    expressions.forEach(
        expression ->
            actual.put(expression, String.valueOf(row.<Object>getAs("e" + actual.size()))));
    assertThat(actual).containsExactlyEntriesOf(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          `transformSpec`: {`filter`: {`type`: `selecter`}} | spec.dataSchema.transformSpec.filter.type
          `transformSpec`: {`filter`: {`type`: `selector`, `dimension`: `user`, `extractionFn`: {}}} | transformSpec.filter.extractionFn
          `transformSpec`: {`filter`: {`type`: `expression`, `expression`: `lookup(user, 'x')`}} | 'lookup'
          `transformSpec`: {`filter`: {`type`: `expression`, `expression`: `id +`}} | transformSpec.filter.expression
          `transformSpec`: {`filter`: {`type`: `regex`, `dimension`: `user`, `pattern`: `(`}} | filter.pattern
          `transformSpec`: {`filter`: {`type`: `null`, `column`: `usr`}} | The nearest is 'user'
          `metricsSpec`: [{`type`: `thetaSketch`, `name`: `a`, `fieldName`: `user`}] | spec.dataSchema.metricsSpec[0].type
          `granularitySpec`: {`intervals`: [`2024-02/2024-01`]} | granularitySpec.intervals[0]
          `transformSpec`: {`filter`: {`type`: `expression`, `expression`: `id = 1`}} | '=' is unexpected at character 4
          `transformSpec`: {`filter`: {`type`: `expression`, `expression`: `id > 1 and id < 3`}} | 'a' is unexpected at character 8
          `dimensionsSpec`: {`dimensions`: [`user`, `__time`], `forceSegmentSortByTime`: false} | dimensionsSpec.forceSegmentSortByTime
          `granularitySpec`: { | line 1
          """)
  void refusesWithThePath(String schema, String message) {
    createEvents();
    assertThat(failure(() -> index(schema, SELF.formatted("2024/2025"), ""))).contains(message);
    assertThat(commits()).isEqualTo(1);
  }

  @Test
  void refusesSpecsPastTheLimits() {
    assertThat(failure(() -> task("{\"a\":".repeat(10_000)))).contains("200");
    assertThat(failure(() -> task("{" + " ".repeat(17_000_000) + "}"))).contains("characters");
    for (String deep :
        List.of("(".repeat(10_000) + "1" + ")".repeat(10_000), "id" + " + id".repeat(10_000))) {
      assertThat(
              failure(
                  () ->
                      index(
                          "`transformSpec`: {`filter`: {`type`: `expression`, `expression`: `"
                              + deep
                              + "`}}",
                          SELF.formatted("2024/2025"),
                          "")))
          .contains("transformSpec.filter.expression", "400");
    }
  }

  @Test
  void compactsWithAFilterAndANewGranularity() {
    createEvents();
    task(
        """
        {"type": "compact", "dataSource": "events",
         "ioConfig": {"type": "compact", "inputSpec": {"type": "interval", "interval": "2024-01/2024-02"}},
         "granularitySpec": {"segmentGranularity": "MONTH"},
         "transformSpec": {"filter": {"type": "selector", "dimension": "user", "value": "user1"}}}\
        """);
    assertThat(rows("SELECT count(*), sum(rows) FROM events.segments WHERE used"))
        .containsExactly("1,12");
    assertThat(
            task("{\"type\": \"kill\", \"dataSource\": \"events\", \"interval\": \"2024/2025\","
                    + " \"limit\": 2, \"batchSize\": 1}")
                .<Long>getAs("segments_killed"))
        .isEqualTo(2);
  }

  @Test
  void aColumnOfOneSourceIsNullInTheOthers() {
    create("shop STRING", "", "'old'");
    index(
        """
        `timestampSpec`: {`column`: `__time`, `missingValue`: `2000`}, `dimensionsSpec`: {`dimensions`: [`shop`]},
        `transformSpec`: {`transforms`: [{`type`: `expression`, `name`: `__time`, `expression`: `if(isnull(at), __time, timestamp_parse(at))`}]}\
        """,
        """
        `inputFormat`: {`type`: `json`}, `inputSource`: {`type`: `combining`, `delegates`: [
          {`type`: `druid`, `dataSource`: `events`, `interval`: `2024/2025`}, {`type`: `local`, `files`: [`%s`]}]}\
        """
            .formatted(write("new.json", "{\"at\": \"2024-01-02\", \"shop\": \"new\"}")),
        "");
    assertThat(column("day(__time), shop")).containsExactly("1,old", "2,new");
  }

  @Test
  void eachValueOfAJsonFieldHasItsOwnType() {
    index(
        time("iso")
            + """
            , `dimensionsSpec`: {`dimensions`: [`half`]}, `transformSpec`: {
              `transforms`: [{`type`: `expression`, `name`: `half`, `expression`: `m / 2`}],
              `filter`: {`type`: `in`, `dimension`: `m`, `values`: [`3.0`, `4.5`]}}\
            """,
        inline(JSON, "{`t`: `2024`, `m`: 3}\n{`t`: `2024`, `m`: 4.5}\n{`t`: `2024`, `m`: `3`}"),
        "");
    assertThat(column("half")).containsExactly("1", "2.25");
  }

  @Test
  void notOfABoundKeepsANullNumber() {
    create("n BIGINT", "", "1", "9", "NULL");
    Row result =
        index(
            "`transformSpec`: {`filter`: {`type`: `not`, `field`: {`type`: `bound`, `dimension`:"
                + " `n`, `upper`: `5`, `ordering`: `numeric`}}}",
            SELF.formatted("2024/2025"),
            "");
    assertThat(column("n")).containsExactly("9", "null");
    assertThat(result.<Long>getAs("rows_kept_by_null")).isEqualTo(1);
  }

  @Test
  void aQuoteInTsvIsAnOrdinaryCharacter() {
    index(
        time("iso"),
        inline("{`type`: `tsv`, `columns`: [`t`, `s`]}", "2024\t`open\n2024\tsize 5`\n"),
        "");
    assertThat(column("s")).containsExactly("\"open", "size 5\"");
  }

  @Test
  void theShapeOfJsonMayDriftBetweenLoads() {
    create("any VARIANT", "");
    String schema =
        time("iso")
            + """
            , `granularitySpec`: {`rollup`: false}, `dimensionsSpec`: {`dimensions`: [`s`, {`name`: `any`, `type`: `json`},
              {`name`: `o`, `type`: `json`}, {`name`: `cased`, `type`: `json`}, {`name`: `list`, `type`: `auto`, `castToType`: `ARRAY<LONG>`}]}\
            """;
    Consumer<String> append =
        record -> index(schema, inline(JSON, record) + ", `appendToExisting`: true", "");
    append.accept(
        "{`t`: `2024`, `s`: `a`, `any`: {`x`: 1}, `o`: {`x`: 1}, `cased`: {`x`: 1, `X`: 2}, `list`:"
            + " `7`}");
    append.accept("{`t`: `2024`, `s`: [`b`], `any`: [1, `x`], `o`: {`y`: 2}}");
    assertThat(column("s, to_json(any), o.x, o.y, cased, list[0]"))
        .containsExactly("a,{\"x\":1},1,null,{\"x\":1,\"X\":2},7", "b,[1,\"x\"],null,2,null,null");
    assertThat(failure(() -> append.accept("{`t`: `2024`, `s`: [`b`, `c`]}")))
        .contains("'s'", "ARRAY");
    assertThat(failure(() -> append.accept("{`t`: `2024`, `o`: {`x`: 2.5}}")))
        .contains("'o.x'", "VARIANT");
  }

  @Test
  void aBaseDirMayHoldTablesThatItsFilterLeavesOut() {
    createEvents();
    write("new.json", "{\"t\": \"2025\", \"id\": 100}");
    String io =
        "`inputFormat`: {`type`: `json`}, `inputSource`: {`type`: `local`, `baseDir`: `"
            + root
            + "`, `filter`: `%s`}";
    assertThat(failure(() -> index(time("iso"), io.formatted("*"), ""))).contains("a table's log");
    index(time("iso"), io.formatted("new.json"), "");
    assertThat(count()).isEqualTo(73);
  }
}
