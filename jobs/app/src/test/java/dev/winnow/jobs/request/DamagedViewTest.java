package dev.winnow.jobs.request;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.core.testing.Bytes;
import dev.winnow.jobs.JobTest;
import dev.winnow.jobs.ingest.ExampleParquet;
import dev.winnow.spark.execution.SparkErrors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Requests that read a user's view, one of whose files is damaged. */
class DamagedViewTest extends JobTest {
  private static final String IN = "'user IN (SELECT user FROM asked)'";
  private static final String EXISTS = "'EXISTS (SELECT 1 FROM asked WHERE length(user) = id)'";

  private Path keys;

  static Stream<Arguments> requests() {
    return Stream.of(
        Arguments.of("purge", "key_columns => 'user', keys => 'asked', no_regrets => true"),
        Arguments.of("erase", "requests => 'asked', no_regrets => true"),
        Arguments.of("purge", "`where` => " + IN + ", no_regrets => true"),
        Arguments.of("purge", "`where` => " + EXISTS + ", no_regrets => true"),
        Arguments.of("verify", "`where` => " + EXISTS),
        Arguments.of("delete", "`where` => " + IN),
        Arguments.of("strip", "columns => 'id', `where` => " + IN),
        Arguments.of("reindex", "keep => " + IN),
        Arguments.of("reindex", "keep => " + IN + ", granularity => 'month'"));
  }

  @BeforeEach
  void writeKeys() throws IOException {
    createEvents("'subject' = 'user', 'identifier.user' = 'user'");
    keys =
        ExampleParquet.write(
            Files.createDirectories(root.resolve("in/keys")).resolve("keys.parquet"),
            "required binary ticket (STRING); required binary user (STRING);",
            row -> row.append("ticket", "T1").append("user", "user1"));
  }

  @ParameterizedTest
  @MethodSource("requests")
  void noFileIsSkipped(String job, String arguments) {
    write("keys/truncated.parquet", "PAR1");
    spark.conf().set("spark.sql.files.ignoreCorruptFiles", true);
    createView();

    assertRefused(job, arguments, "truncated.parquet");
  }

  @ParameterizedTest
  @MethodSource("requests")
  void aChangedByteDoesNotNameSomeoneElse(String job, String arguments) throws IOException {
    Bytes.replaceFirst(keys, "user1", "user3");
    createView();

    assertRefused(job, arguments, "keys.parquet");
  }

  @ParameterizedTest
  @ValueSource(strings = {"purge", "verify"})
  void anotherTablesDamageIsNotBlamedOnTheFilesThatAreSearched(String job) throws IOException {
    sql("CREATE TABLE asked AS SELECT 'user1' AS user");
    Path file =
        Bytes.filesUnder(root.resolve("warehouse/default/asked")).stream()
            .filter(
                path -> path.toString().endsWith(".parquet") && !path.toString().contains("_log"))
            .findFirst()
            .orElseThrow();
    Files.writeString(file, "PAR1");

    assertThatThrownBy(() -> call(job, "`where` => " + EXISTS))
        .hasMessageContaining(file.getFileName().toString());
  }

  @Test
  void namesAFileWithoutAFooterWhateverItIsCalled() {
    Path file = write("100% of the keys.parquet", "PAR1 and no more than that");

    assertThat(refusal("purge", "keys => '" + file + "'")).contains("100% of the keys.parquet");
  }

  @ParameterizedTest
  @MethodSource("requests")
  void aJsonRecordThatIsCutShortIsNotARowOfNulls(String job, String arguments) {
    Path file = write("keys.json", "{'ticket':'T1','user':'user1'}\n{'ticket':'T2','user':'us");
    spark
        .read()
        .schema("ticket STRING, user STRING")
        .json(file.toString())
        .createOrReplaceTempView("asked");

    assertRefused(job, arguments, "keys.json");
  }

  @Test
  void aCacheIsNotFilledFromADamagedFile() throws IOException {
    Bytes.replaceFirst(keys, "user1", "user3");
    createView();
    sql("CACHE LAZY TABLE asked");
    try {
      assertRefused("purge", "`where` => " + IN + ", no_regrets => true", "keys.parquet");
    } finally {
      sql("UNCACHE TABLE asked");
    }
  }

  @Test
  void aCachedViewMeansTheRowsThatWereCached() throws IOException {
    createView();
    sql("CACHE TABLE asked");
    Bytes.replaceFirst(keys, "user1", "user3");
    try {
      call("purge", "key_columns => 'user', keys => 'asked', no_regrets => true");
    } finally {
      sql("UNCACHE TABLE asked");
    }

    assertThat(rows(sql("SELECT DISTINCT user FROM events")))
        .contains("user3")
        .doesNotContain("user1");
  }

  private void createView() {
    spark
        .read()
        .option("IGNORECORRUPTFILES", true)
        .schema("ticket STRING, user STRING")
        .parquet(keys.getParent().toString())
        .createOrReplaceTempView("asked");
  }

  private void assertRefused(String job, String arguments, String file) {
    assertThatThrownBy(() -> call(job, arguments))
        .extracting(SparkErrors::message)
        .asString()
        .matches("Cannot read \\S+/" + file + ": .*");
    assertThat(number("SELECT count(id) FROM events")).isEqualTo(72);
  }
}
