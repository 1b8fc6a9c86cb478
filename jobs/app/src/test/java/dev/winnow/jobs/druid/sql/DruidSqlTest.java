package dev.winnow.jobs.druid.sql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.jobs.JobTest;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

class DruidSqlTest extends JobTest {
  @Test
  void insertsIntoANewTableWithDruidsQuotesAndFunctions() {
    createEvents();
    sql(
        """
        -- Rows for each user and day
        INSERT INTO "daily"
        SELECT TIME_FLOOR(__time, 'P1D') AS __time, "user", COUNT(*) AS "n", 'it''s "a\\b"' AS said
        FROM events WHERE FLOOR(__time TO DAY) > TIME_PARSE('01.01.2024', 'dd.MM.yyyy') GROUP BY 1, 2
        PARTITIONED BY MONTH CLUSTERED BY "user";\
        """);
    assertThat(rows("SELECT count(*), sum(n), min(user), max(said), min(__time) FROM daily"))
        .containsExactly("12,48,user0,it's \"a\\b\",2024-01-02T00:00:00Z");
    assertThat(number("SELECT count(*) FROM daily.segments")).isEqualTo(1);
    assertThat(sql("SELECT user FROM daily").collectAsList().stream().map(row -> row.getString(0)))
        .isSorted();
  }

  @Test
  void clustersByAnOrdinalThatHasADirection() {
    createEvents();
    sql(
        "INSERT INTO sorted SELECT __time, \"user\" FROM events PARTITIONED BY MONTH CLUSTERED BY 2"
            + " ASC");

    assertThat(sql("SELECT user FROM sorted").collectAsList().stream().map(row -> row.getString(0)))
        .hasSize(72)
        .isSorted();
  }

  @Test
  void replacesAnUnalignedRangeInOneCommit() {
    createEvents();
    Row result =
        sql("""
        REPLACE INTO events OVERWRITE WHERE __time >= '2024-01-01 10:00' AND __time < TIMESTAMP '2024-01-02 02:00:00'
        SELECT __time, id FROM events WHERE id BETWEEN 10 AND 19 PARTITIONED BY DAY\
        """)
            .first();
    assertThat(List.<Long>of(result.getAs("rows_before"), result.getAs("rows_after")))
        .containsExactly(72L, 66L);
    assertThat(rows("SELECT count(id), count(email) FROM events")).containsExactly("66,56");
    assertThat(commits()).isEqualTo(2);
  }

  @Test
  void refusesAndChangesNothing() {
    createEvents();
    String replace = "REPLACE INTO events OVERWRITE ";
    assertThat(
            failure(
                replace + "WHERE __time < '2024-01-02' SELECT * FROM events PARTITIONED BY DAY"))
        .contains("outside");
    assertThat(failure(replace + "WHERE hour(__time) < 5 SELECT * FROM events PARTITIONED BY DAY"))
        .contains("comparisons of __time");
    assertThat(failure(replace + "ALL SELECT * FROM events")).contains("PARTITIONED BY");
    assertThat(failure(replace + "ALL SELECT id FROM events PARTITIONED BY DAY"))
        .contains("__time");
    assertThat(failure(replace + "ALL SELECT __time, id + 1 FROM events PARTITIONED BY DAY"))
        .contains("AS");
    assertThat(commits()).isEqualTo(1);
    assertThat(dataFiles("events")).hasSize(3);
  }

  @Test
  void givesDruidsValues() {
    sql(
        """
        REPLACE INTO t OVERWRITE ALL
        WITH "ext" AS (
          SELECT *, "n" / 2 AS half FROM TABLE(EXTERN('{"type":"inline","data":"{\\"t\\":\\"2024-01-01\\",\\"n\\":7,\\"j\\":{\\"a\\":1}}"}', '{"type":"json"}'))
          EXTEND ("t" VARCHAR, "n" BIGINT, "j" TYPE('COMPLEX<json>')))
        SELECT CASE WHEN CAST("t" AS BIGINT) > 0 THEN MILLIS_TO_TIMESTAMP(CAST("t" AS BIGINT)) ELSE TIME_PARSE("t") END AS __time,
          half, SUM(n) / COUNT(*) / 2 AS mean, (SELECT 9 / 2) AS four, SUM(n) / 2.0 AS exact, j,
          REGEXP_EXTRACT('ab12', '([a-z]+)[0-9]') AS found, REGEXP_EXTRACT('ab', 'x') AS absent
        FROM "ext" GROUP BY 1, half, j PARTITIONED BY ALL\
        """);
    assertThat(rows("SELECT __time, half, mean, four, double(exact), j, found, absent FROM t"))
        .containsExactly("2024-01-01T00:00:00Z,3,3,4,3.5,{\"a\":1},ab1,null");
    sql("INSERT INTO timeless SELECT n FROM VALUES 1 AS v(n) PARTITIONED BY ALL");
    assertThat(rows("SELECT __time FROM timeless")).containsExactly("1970-01-01T00:00:00Z");
  }

  @Test
  void theTimeColumnCanBeEditedUnderItsOwnName() {
    sql(
        "CREATE TABLE t PARTITIONED BY (days(ts)) AS SELECT timestamp'2024-01-01 10:30' AS ts,"
            + " named_struct('a', 1) AS s");
    sql(
        "REPLACE INTO t OVERWRITE ALL SELECT * EXCEPT (ts, s), TIME_FLOOR(ts, 'PT1H') AS ts, NULL"
            + " AS s FROM t PARTITIONED BY DAY");
    assertThat(rows("SELECT * FROM t")).containsExactly("2024-01-01T10:00:00Z,null");
    sql(
        "REPLACE INTO t OVERWRITE ALL SELECT FLOOR(__time TO DAY) AS __time, ts FROM t PARTITIONED"
            + " BY DAY");
    assertThat(rows("SELECT ts FROM t")).containsExactly("2024-01-01T00:00:00Z");
  }

  @Test
  void aCopiedRowsStrippedValueIsNoNullToAPurge() {
    createEvents();
    call("strip", "columns => 'email'");
    sql("ALTER TABLE events ADD COLUMN consent BOOLEAN");
    sql("REPLACE INTO events OVERWRITE ALL SELECT * FROM events WHERE id > 1 PARTITIONED BY DAY");
    call("purge", "where => 'email IS NULL OR consent IS NULL', no_regrets => true");
    assertThat(count()).isEqualTo(70);
  }

  @Test
  void flooringDoesNotLoseASubjectWhoCameBack() {
    createEvents("'subject' = 'user'");
    CLOCK.set("2024-06-01T10:00:00Z");
    call("purge", "keys => array('user1'), no_regrets => true");
    sql("INSERT INTO events (__time, id, user) VALUES (timestamp'2024-06-01 11:00', 100, 'user1')");
    assertThat(
            failure(
                "REPLACE INTO events OVERWRITE ALL SELECT FLOOR(__time TO DAY) AS __time, id, user"
                    + " FROM events PARTITIONED BY DAY"))
        .contains("came back");
    assertThat(count()).isEqualTo(61);
  }

  @Test
  void otherStatementsAreSparks() {
    createEvents();
    sql(
        "INSERT INTO events (__time, id, user) VALUES (timestamp'2024-01-09', 100, \"PARTITIONED BY"
            + " DAY\") -- PARTITIONED BY DAY");
    assertThat(rows("SELECT \"user\", user FROM events WHERE id = 100"))
        .containsExactly("user,PARTITIONED BY DAY");
    sql("REPLACE TABLE events (__time TIMESTAMP, id INT) PARTITIONED BY (hours(__time))");
    assertThat(count()).isZero();
  }

  @Test
  void functionsCastsAndOperatorsHaveDruidsMeaning() {
    sql(
        "CREATE TABLE sunday AS SELECT TIMESTAMP '2024-03-03 00:00:01.5' AS __time, 'red' AS word,"
            + " '{\"size\": 4}' AS doc, array('a', 'b') AS tags, 1.10 AS price,"
            + " 123456789012345678.91 AS big, true AS flag, 7 AS key, CAST(NULL AS ARRAY<STRING>)"
            + " AS untagged, TIMESTAMP '1969-12-31 23:59:59.500007' AS fine");
    List<String[]> cases =
        """
        CAST(__time AS BIGINT) => 1709424001500
        EXTRACT(DOW FROM __time) => 7
        CAST(word AS BIGINT) => null
        JSON_VALUE(PARSE_JSON(doc), '$.size' RETURNING BIGINT) => 4
        JSON_VALUE(doc, '$.size') => 4
        to_json(JSON_OBJECT(KEY 'k' VALUE word)) => {"k":"red"}
        to_json(JSON_OBJECT(KEY 'a' VALUE key, 'b': key - 1)) => {"a":7,"b":6}
        to_json(JSON_OBJECT(KEY CAST(key AS VARCHAR) VALUE sunday.key)) => {"7":7}
        "SUBSTRING"(word, 9) => null
        (WITH "left" (n) AS (SELECT 1) SELECT "sum"(n + "array"[0]) FROM "left", (SELECT ARRAY[2]) "right" ("array")) => 3
        CAST(word AS DATE) => null
        unix_micros(fine + INTERVAL '0.0005' SECOND) => -499493
        unix_micros(fine - INTERVAL '1' DAY) => -86400499993
        unix_micros(TIMESTAMPADD(SECOND, 1, fine)) => 500007
        unix_micros(TIME_SHIFT(fine, 'P1M', 1)) => 2678399500007
        NOT MV_CONTAINS(untagged, 'a') => true
        (SELECT COUNT(*) FROM sunday WHERE MV_CONTAINS(untagged, 'a') IS FALSE) => 0
        (SELECT COUNT(*) FILTER (WHERE NOT MV_CONTAINS(untagged, 'a')) FROM sunday) => 0
        (SELECT COUNT(*) FROM sunday GROUP BY untagged HAVING NOT MV_CONTAINS(untagged, 'a')) => null
        (SELECT COUNT(*) FROM sunday JOIN (VALUES 1) AS v(n) ON NOT MV_OVERLAP(untagged, ARRAY['a'])) => 0
        ARRAY[word][0] || MV_TO_ARRAY(word)[0] => redred
        MV_TO_STRING(UPPER(tags), '+') => A+B
        tags IN ('b', 'c') => true
        LTRIM(word, 'r') => ed
        SUBSTRING(word, 9) => null
        'a\\b' LIKE 'a\\b' => true
        CASE WHEN word = 'red' THEN 7 / 2 ELSE word END => 3
        price * 1.1 => 1.210
        initcap(word) => Red
        CAST(big AS DECIMAL(20, 1)) => 123456789012345678.9
        COALESCE(big, CAST(0 AS DECIMAL(20, 2))) => 123456789012345678.91
        hex(SUBSTRING(X'FF80FE01', 1, 3)) => FF80FE
        CONCAT(word, base64('a')) => redYQ==
        CAST(COALESCE(flag, FALSE) AS VARCHAR) => true
        __time < '2024-03-03 00:00:01.5001' => true
        (SELECT COUNT(*) OVER w FROM VALUES 2, 3 AS v(n) WINDOW w AS (PARTITION BY n / 2) LIMIT 1) => 2
        (WITH sunday AS (SELECT 'shadow' AS word) SELECT word FROM druid.sunday) => red
        (SELECT SUM(JSON_VALUE(x, '$.a' RETURNING BIGINT)) FROM UNNEST(JSON_QUERY_ARRAY(PARSE_JSON('[{"a": 1}, {"a": 2}]'), '$')) AS u(x)) => 3
        """
            .lines()
            .map(line -> line.split(" => "))
            .toList();
    sql(
        IntStream.range(0, cases.size())
            .mapToObj(i -> cases.get(i)[0] + " AS x" + i)
            .collect(
                Collectors.joining(
                    ", ", "INSERT INTO result SELECT ", " FROM sunday PARTITIONED BY ALL")));
    Row row = spark.table("result").first();
    for (int i = 0; i < cases.size(); i++) {
      assertThat(String.valueOf(row.<Object>getAs("x" + i)))
          .as(cases.get(i)[0])
          .isEqualTo(cases.get(i)[1]);
    }
  }

  @Test
  void takesWhatTheWebConsoleWrites() {
    createEvents();
    sql(
        """
        -- This SQL query was auto generated from an ingestion spec
        SET maxNumTasks = 2;
        SET forceSegmentSortByTime = FALSE;
        SET finalizeAggregations = FALSE;
        SET groupByEnableMultiValueUnnesting = FALSE;
        SET sqlTimeZone = 'Asia/Tokyo';
        REPLACE INTO "druid"."daily" OVERWRITE ALL
        SELECT TIME_FLOOR("__time", 'P1D') AS "__time", LATEST_BY("id", "__time") AS "last", ARRAY_LENGTH(ARRAY_AGG(NULLIF("id", 0))) AS "n"
        FROM druid.events WHERE "id" < 20 GROUP BY TIME_FLOOR("__time", 'P1D') PARTITIONED BY ALL;\
        """);
    assertThat(rows("SELECT * FROM daily"))
        .containsExactly("2023-12-31T15:00:00Z,14,15", "2024-01-01T15:00:00Z,19,5");
  }

  @Test
  void externReadsParquet() {
    String files = root.resolve("files").toString();
    sql("SELECT '2024-03-01' AS at, 6L AS n, array(1, 2) AS list").write().parquet(files);
    sql(
        """
        REPLACE INTO t OVERWRITE ALL SELECT TIME_PARSE("at") AS __time, n, item
        FROM TABLE(EXTERN(inputSource => '{"type": "local", "files": ["%s"]}', inputFormat => '{"type": "parquet"}'))
          EXTEND ("at" VARCHAR, n BIGINT, list BIGINT ARRAY) CROSS JOIN UNNEST(list) AS u(item) PARTITIONED BY DAY\
        """
            .formatted(files));
    assertThat(rows("SELECT day(__time), n, item FROM t")).containsExactly("1,6,1", "1,6,2");
  }

  @Test
  void refusesByNameAndNeverWithSparksParserError() {
    createEvents();
    String replace =
        "REPLACE INTO events OVERWRITE ALL SELECT __time, %s FROM events PARTITIONED BY DAY";
    Map<String, String> names =
        Map.ofEntries(
            Map.entry(replace.formatted("LOOKUP(email, 'x') AS email"), "LOOKUP"),
            Map.entry(replace.formatted("LEFT(email) AS email"), "LEFT with 1 arguments"),
            Map.entry(replace.formatted("id AS AS id"), "syntax error at"),
            Map.entry(replace.formatted("(id AS id"), "never closed"),
            Map.entry(
                replace.formatted("(".repeat(5000) + "id" + ")".repeat(5000) + " AS id"),
                "nested more than 100"),
            Map.entry(replace.formatted("id" + " + id".repeat(50_000) + " AS id"), "operators"),
            Map.entry(replace.formatted("__time > 'last week' AS late"), "'last week' as a time"),
            Map.entry(replace.formatted("CAST('soon' AS DATE) AS due"), "'soon' as a time"),
            Map.entry(replace.formatted("__time > '1.2345' AS late"), "'1.2345' as a time"),
            Map.entry(replace.formatted("JSON_OBJECT('a': value - 1) AS j"), "named value"),
            Map.entry(replace.formatted("\"LOOKUP\"(email, 'x') AS email"), "Cannot use LOOKUP"),
            Map.entry("SET segmentSortOrder = 'id'; " + replace.formatted("id"), "CLUSTERED BY"),
            Map.entry(
                "SET forceSegmentSortByTime = TRUE; " + replace.formatted("id"), "only false"),
            Map.entry("SET maxNumTask = 2; " + replace.formatted("id"), "maxNumTasks"),
            Map.entry(
                "SET failOnEmptyInsert = TRUE; REPLACE INTO events OVERWRITE ALL SELECT * FROM"
                    + " events WHERE id < 0 PARTITIONED BY DAY",
                "failOnEmptyInsert"),
            Map.entry(
                """
                INSERT INTO events SELECT id FROM TABLE(EXTERN('{"type": "inline", "data": "1\\n2,3"}', '{"type": "csv", "columns": ["id"]}')) (id BIGINT)
                WHERE id = 1 PARTITIONED BY ALL\
                """,
                "line 2"),
            Map.entry("SET maxNumTasks = 2\n" + replace.formatted("id"), "semicolon"),
            Map.entry(replace.formatted("emial AS email"), "Cannot run the statement: A column"),
            Map.entry(replace.formatted("email AS id"), "the column 'id'"),
            Map.entry(
                """
                REPLACE INTO events OVERWRITE ALL SELECT * FROM TABLE(EXTERN('{"type": "inline", "data": "id;email\\n1;a"}',
                  '{"type": "csv", "findColumnsFromHeader": true}')) (id BIGINT, email VARCHAR) PARTITIONED BY ALL\
                """,
                "'id;email'"),
            Map.entry(
                "SELECT * FROM TABLE(EXTERN('{}', '{}')) EXTEND (a VARCHAR)", "can read EXTERN"),
            Map.entry("INSERT INTO \"events\" SELECT * FROM events", "no PARTITIONED BY"),
            Map.entry(
                "INSERT INTO EXTERN(local(exportPath => 'out')) AS CSV SELECT * FROM events",
                "exports to EXTERN"));
    names.forEach(
        (statement, name) ->
            assertThat(failure(statement)).contains(name).doesNotContain("PARSE_SYNTAX_ERROR"));
    assertThat(commits()).isEqualTo(1);
  }

  @Test
  void aTableInAListOfTablesIsReadLikeAnyOther() {
    sql(
        "CREATE TABLE t PARTITIONED BY (days(ts)) AS SELECT timestamp'2024-01-01 10:30' AS ts, 1L"
            + " AS n");
    sql(
        "REPLACE INTO t OVERWRITE ALL SELECT __time, n + more AS n FROM (VALUES 2) AS v(more), t"
            + " PARTITIONED BY DAY");
    assertThat(rows("SELECT * FROM t")).containsExactly("2024-01-01T10:30:00Z,3");
  }

  @Test
  void structsInListsAndMapsAreFittedByName() {
    create("list ARRAY<STRUCT<a: INT, b: INT>>, pairs MAP<STRING, STRUCT<a: INT, b: INT>>", "");
    sql(
        """
        INSERT INTO events SELECT named_struct('c', 3, 'a', 1) AS list,
          map('k', named_struct('b', 2, 'c', 3, 'a', 1)) AS pairs PARTITIONED BY ALL\
        """);
    assertThat(column("to_json(list), to_json(pairs)"))
        .containsExactly("[{\"a\":1,\"c\":3}],{\"k\":{\"a\":1,\"b\":2,\"c\":3}}");
  }

  @Test
  void aFieldThatWasLeftOutOfAStructIsNoNullToAPurge() {
    create("s STRUCT<kept: INT, consent: STRING>", "", "named_struct('kept', 1, 'consent', 'yes')");
    sql(
        "REPLACE INTO events OVERWRITE ALL SELECT __time, named_struct('kept', s.kept) AS s FROM"
            + " events PARTITIONED BY DAY");
    purge(where("s.consent IS NULL"));
    assertThat(column("s.kept, s.consent")).containsExactly("1,null");
  }
}
