package dev.winnow.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.spark.testing.SparkTest;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation;
import org.junit.jupiter.api.Test;

/** Aggregates that a scan begins, and lookups that it answers, against the same rows in Spark. */
class GroupedScanTest extends SparkTest {
  @Test
  void givesWhatSparkGivesOfTheSameRows() {
    sql(
        """
        CREATE OR REPLACE TEMPORARY VIEW made AS SELECT timestamp_seconds(1704067200 + id * 5) AS __time, id,
          if(id % 11 = 0, NULL, concat('kind', id % 7)) AS kind, concat('place', id % 300) AS `a.place`,
          concat('shop', id % 299) AS shop, concat('v', id) AS visit, if(id % 7 = 3, NULL, xxhash64(id) DIV 1000000) AS bytes,
          int(2147483647 - id) AS small, 9000000000000000000 + id AS huge, id / 4 AS share
        FROM range(30000)\
        """);
    sql("CREATE TABLE events AS SELECT * FROM made");
    sql("ALTER TABLE events ADD COLUMNS (later STRING, unset BIGINT)");
    sql("DELETE FROM events WHERE id % 13 = 0 AND id < 9000");
    sql(
        "CREATE OR REPLACE TEMPORARY VIEW plain AS SELECT *, string(NULL) AS later, bigint(NULL) AS"
            + " unset FROM made WHERE id % 13 != 0 OR id >= 9000");

    Map<String, Boolean> isPushed = new LinkedHashMap<>();
    for (String query :
        List.of(
            "SELECT kind, count(*), sum(bytes), sum(small), sum(bytes) + 1 FROM %s GROUP BY kind",
            "SELECT sum(id), KIND, `a.place` FROM %s GROUP BY `a.place`, kind",
            "SELECT shop, `a.place`, count(1) FROM %s GROUP BY 1, 2",
            "SELECT visit, sum(bytes) FROM %s GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5",
            "SELECT later, kind, sum(unset), count(*) FROM %s GROUP BY 1, 2",
            "SELECT kind, try_sum(huge), count(*) FROM %s GROUP BY kind",
            "SELECT DISTINCT kind FROM %s",
            "SELECT kind, count(*) FROM %s WHERE __time >= '2030-01-01' GROUP BY kind",
            "SELECT kind, count(*) FROM %1$s GROUP BY 1 UNION ALL SELECT kind, sum(id) FROM %1$s"
                + " GROUP BY 1")) {
      isPushed.put(query, true);
    }
    for (String query :
        List.of(
            "SELECT kind, avg(huge) > 8e18 FROM %s GROUP BY kind",
            "SELECT kind, sum(DISTINCT id), sum(share) FROM %s GROUP BY kind",
            "SELECT kind, count(*) FILTER (WHERE id > 5) FROM %s GROUP BY kind",
            "SELECT kind, count(bytes) FROM %s GROUP BY kind",
            "SELECT kind, count(*) FROM %s WHERE id > 5 GROUP BY kind",
            "SELECT kind, count(*) FROM %s GROUP BY ROLLUP(kind)",
            "SELECT (SELECT count(*) FROM %s WHERE kind = o.kind) FROM VALUES ('kind1'), ('none')"
                + " AS o(kind)",
            "SELECT count(*), sum(id) FROM %s WHERE __time >= '2030-01-01'",
            "SELECT visit FROM %s WHERE visit IN ('v1', 'v13', 'v29999', 'none', NULL)",
            "SELECT shop FROM %s WHERE shop = 'shop1' OR shop = 'shop0'",
            "SELECT id FROM %s WHERE id IN (26, 27, 27, 20000)",
            "SELECT small FROM %s WHERE small = 2147483646",
            "SELECT id FROM %s WHERE id = 5 OR visit = 'v6'")) {
      isPushed.put(query, false);
    }
    isPushed.forEach(
        (query, pushed) -> {
          assertThat(rows(query.formatted("events")))
              .as(query)
              .containsExactlyInAnyOrderElementsOf(rows(query.formatted("plain")));
          assertThat(
                  sql(query.formatted("events"))
                      .queryExecution()
                      .optimizedPlan()
                      .exists(
                          leaf ->
                              leaf instanceof DataSourceV2ScanRelation relation
                                  && relation.scan().description().contains("aggregated")))
              .as(query)
              .isEqualTo(pushed);
        });
    assertThatThrownBy(() -> rows("SELECT kind, sum(huge) FROM events GROUP BY kind"))
        .hasMessageContaining("ARITHMETIC_OVERFLOW");
  }
}
