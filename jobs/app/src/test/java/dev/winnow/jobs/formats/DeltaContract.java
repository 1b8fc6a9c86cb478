package dev.winnow.jobs.formats;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.testing.Bytes;
import dev.winnow.core.testing.FaultyFileSystem;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.DelegateToFileSystem;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

abstract class DeltaContract extends FormatContract {
  /** Delta commits through Hadoop's other interface to a file system. */
  public static final class Faulty extends DelegateToFileSystem {
    public Faulty(URI uri, Configuration settings) throws IOException, URISyntaxException {
      super(uri, new FaultyFileSystem(), settings, "faulty", false);
    }
  }

  @BeforeEach
  void reachTheFaultyFileSystem() {
    spark.conf().set("fs.AbstractFileSystem.faulty.impl", Faulty.class.getName());
  }

  protected abstract String features();

  @Override
  protected String table() {
    return "spark_catalog.delta.`faulty://" + location() + "`";
  }

  @Override
  protected String target() {
    return "path => 'faulty://" + location() + "'";
  }

  @Override
  protected void createTable(String columns, String partitioning, String properties) {
    sql("USE spark_catalog");
    sql(
        "CREATE TABLE "
            + table()
            + " ("
            + columns
            + ") USING delta "
            + partitioning
            + " TBLPROPERTIES ("
            + features()
            + properties
            + ")");
    sql("USE winnow");
  }

  @Override
  protected Dataset<Row> follow() {
    return spark
        .readStream()
        .format("delta")
        .option("skipChangeCommits", true)
        .load("faulty://" + location());
  }

  @Override
  protected void compact() {
    sql("OPTIMIZE " + table()).collect();
  }

  @Override
  protected void cleanUp() {
    sql("VACUUM " + table() + " RETAIN 0 HOURS").collect();
  }

  @Test
  void aDamagedCheckpointIsNotMadeTheTablesOnlyRecord() throws IOException {
    createPeople();
    append(0, 10);
    append(10, 20);
    append(20, 30);
    Path checkpoint =
        Path.of(
            files().stream()
                .filter(file -> file.matches(".*/0+3[.]checkpoint[^/]*parquet"))
                .findFirst()
                .orElseThrow());
    Bytes.replaceFirst(checkpoint, "numRecords", "numRecorts");
    assertStoppedByDamageTo(checkpoint);

    // One that the table is no longer read from is just removed.
    append(30, 40);
    append(40, 50);
    append(50, 60);
    assertGone(atOnce("purge", where(IS_ANN)));
    assertThat(checkpoint).doesNotExist();
    assertThat(stored()).hasSize(54);
  }
}
