package dev.winnow.jobs.audit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.storage.Layout;
import dev.winnow.core.testing.FaultyFileSystem;
import dev.winnow.core.testing.FaultyFileSystem.Call;
import dev.winnow.jobs.JobTest;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

class AuditTest extends JobTest {
  private String failures(String arguments) {
    Map<String, Object> result = call("audit", arguments);
    return (Boolean) result.get("passed") ? "passed" : result.get("failures").toString();
  }

  @Test
  void reportsSizesFromTheLogAlone() {
    createEvents();
    sql("DELETE FROM events WHERE id < 12");
    call("mark_unused", "interval => '2024-01-03/P1D'");
    FaultyFileSystem.on((call, path) -> assertThat(call).isEqualTo(Call.READ_LOG));
    Row sizes =
        sql("SELECT min(bytes), max(bytes), sum(bytes) FROM events.segments WHERE used").first();

    assertThat(call("audit", ""))
        .containsEntry("passed", true)
        .containsEntry("segments", 2L)
        .containsEntry("rows", 36L)
        .containsEntry("undersized", 2L)
        .containsEntry("min_bytes", sizes.get(0))
        .containsEntry("max_bytes", sizes.get(1))
        .containsEntry("median_bytes", sizes.getLong(2) / 2)
        .containsEntry("unused_segments", 2L)
        .containsEntry(
            "unused_bytes", number("SELECT bytes FROM events.segments WHERE day(start) = 3"))
        .containsEntry("deleted_rows", 12L)
        .containsEntry("suggested_granularity", "week");
  }

  @Test
  void thresholdsScaleWithTheTarget() {
    sql(
        "CREATE TABLE events AS SELECT timestamp'2024-01-01' AS __time, id, md5(string(id)) AS text"
            + " FROM range(60000)");
    long bytes = number("SELECT bytes FROM events.segments");
    Consumer<Double> target =
        share ->
            sql(
                "ALTER TABLE events SET TBLPROPERTIES ('segment.target-bytes' = '"
                    + Math.round(bytes / share)
                    + "')");

    target.accept(1.0);
    assertThat(call("audit", "strict => true"))
        .containsEntry("passed", true)
        .containsEntry("in_band", 1L)
        .containsEntry("target_rows", 60000L);
    target.accept(1.9);
    assertThat(failures("")).isEqualTo("passed");
    assertThat(failures("strict => true")).contains("could bring 1 segment into the band");
    target.accept(2.5);
    assertThat(failures("")).contains("Over 15%");
    assertThat(call("audit", "")).containsEntry("oversized", 1L);
    call("compact", "");
    assertThat(failures("strict => true")).isEqualTo("passed");
  }

  @Test
  void failsForEachKindOfOverduePolicy() {
    createEvents("'strip.columns' = 'email', 'strip.after' = 'P151D'");
    assertThat(failures("")).contains("Stripping is overdue for 1 segment;");
    assertThat(failures("interval => '2024-01-02/P9D'")).isEqualTo("passed");
    call("maintain", "");
    CLOCK.advance(Duration.ofDays(7));
    sql("ALTER TABLE events SET TBLPROPERTIES ('retention.rules' = '{\"type\":\"dropForever\"}')");
    assertThat(failures(""))
        .contains("A kill is overdue for 1 segment", "Retention is overdue for 3 segments");
    sql("ALTER TABLE events SET TBLPROPERTIES ('hold' = 'true')");
    assertThat(failures("")).doesNotContain("kill");
  }

  @Test
  void graceCoversWhatFellDueJustAfterMaintain() {
    createEvents();
    call("reindex", "remove => 'id = 1'");
    CLOCK.advance(Duration.ofDays(7).minusMinutes(1));
    call("maintain", "");
    CLOCK.advance(Duration.ofMinutes(2));
    assertThat(failures("")).contains("A kill is overdue");
    assertThat(failures("grace => 'PT1H'")).isEqualTo("passed");

    CLOCK.advance(Duration.ofHours(1));
    assertThat(failures("grace => 'PT1H'")).contains("A kill is overdue");
  }

  @Test
  void failsWhileAPurgeIsUnfinished() {
    createEvents();
    FaultyFileSystem.on(
        (call, path) -> {
          if (call == Call.OPEN) {
            throw new IOException("down");
          }
        });
    refusal("purge", "where => 'id = 1', no_regrets => true");
    FaultyFileSystem.reset();
    assertThat(failures("")).contains("purge of commit 1 is unfinished");

    call("purge", "where => 'id = 1', no_regrets => true");
    assertThat(failures("")).isEqualTo("passed");
  }

  @Test
  void writesOnePageInWhichTextStaysText() throws IOException {
    createEvents();
    call("reindex", "remove => 'id = 1'");
    sql("CREATE TABLE broken (__time TIMESTAMP)");
    Files.writeString(directory("broken").resolve(Layout.entry(1)), "");
    var page = Files.createDirectory(root.resolve("<b>")).resolve("audit.html");
    Files.move(root.resolve("warehouse"), page.resolveSibling("warehouse"));
    spark.conf().set("spark.sql.catalog.moved", Catalog.class.getName());
    spark
        .conf()
        .set("spark.sql.catalog.moved.warehouse", page.resolveSibling("warehouse").toString());
    sql("CALL moved.system.audit(all => true, html => '" + page + "')");

    String html = Files.readString(page);
    assertThat(html)
        .contains("&lt;b&gt;", "commit 1", "class=\"band\"")
        .doesNotContain("<b>", "<script", "http", "src=");
    assertThat(html.split("<rect class=\"used\"").length - 1)
        .as("three segments and the legend")
        .isEqualTo(4);
  }
}
