package dev.winnow.jobs.formats;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.testing.Bytes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Calls jobs on a table of another format, which that format's own SQL writes and reads. */
abstract class FormatTest extends WithFormats {
  /** The person who is erased. Their values sort first, and so are bounds. */
  protected static final String ANN = "a-ann-0001";

  protected static final String IS_ANN = "user_id = '" + ANN + "'";

  /** The start of each of her other values. */
  protected static final String HERS = "0hers";

  /** As SQL names it. */
  protected abstract String table();

  /** The argument that gives it to a job. */
  protected abstract String target();

  protected abstract void createTable(String columns, String partitioning, String properties);

  protected Path location() {
    return root.resolve("lake/db/t");
  }

  protected void createPeople() {
    createPeopleBy("", "");
  }

  protected void createPeopleBy(String partitioning, String properties) {
    createTable(
        "id BIGINT, ts TIMESTAMP, user_id STRING, email STRING, country STRING",
        partitioning,
        properties);
  }

  /** Every tenth row is Ann's, and each call writes one file to a partition. */
  protected static String people(int from, int to) {
    return """
    SELECT id, timestamp_seconds(1704067200 + id * 3600) AS ts,
      if(id %% 10 = 0, '%s', concat('user-', id %% 10)) AS user_id,
      concat(if(id %% 10 = 0, '%s', 'mail'), id, '@example.org') AS email, concat('C', id DIV 2 %% 2) AS country
    FROM range(%d, %d, 1, 1)\
    """
        .formatted(ANN, HERS, from, to);
  }

  protected void append(int from, int to) {
    sql("INSERT INTO " + table() + " " + people(from, to));
  }

  protected List<String> stored() {
    return rows("SELECT * FROM " + table());
  }

  protected List<String> without(String predicate) {
    return rows("SELECT * FROM " + table() + " WHERE NOT (" + predicate + ")");
  }

  protected String on(String job, String arguments) {
    return "CALL winnow.system." + job + "(" + target() + ", " + arguments + ")";
  }

  protected Map<String, Object> confirmed(String job, String arguments) {
    return first(on(job, arguments + ", no_regrets => true"));
  }

  protected Map<String, Object> atOnce(String job, String arguments) {
    return confirmed(job, arguments + ", grace => 'PT0S'");
  }

  protected Map<String, Object> verify(String predicate) {
    return first(on("verify", where(predicate)));
  }

  protected void afterGrace() {
    CLOCK.advance(Duration.ofHours(25));
  }

  protected void assertGone(Map<String, Object> result) {
    assertThat(result).containsEntry("status", "gone");
    assertThat(EveryByte.filesWith(location(), ANN, HERS)).isEmpty();
    assertThat(verify(IS_ANN)).containsEntry("status", "clean");
  }

  protected List<String> files() {
    return Bytes.filesUnder(location()).stream().map(Path::toString).toList();
  }

  /** Requires that the preview names an obstacle, and that the job then changes nothing. */
  protected void assertRefusedFor(String obstacle) {
    List<String> before = files();
    assertThat(reasons(first(on("purge", where(IS_ANN))))).contains(obstacle);
    assertThat(failure(on("purge", where(IS_ANN) + ", no_regrets => true"))).contains(obstacle);
    assertThat(files()).isEqualTo(before);
  }

  protected void assertStoppedByDamageTo(Path file) {
    List<String> before = files();
    assertThat(failure(on("purge", where(IS_ANN) + ", grace => 'PT0S', no_regrets => true")))
        .contains(file.getFileName() + " is damaged");
    assertThat(files()).isEqualTo(before);
  }
}
