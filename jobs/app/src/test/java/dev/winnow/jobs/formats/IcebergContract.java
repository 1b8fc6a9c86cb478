package dev.winnow.jobs.formats;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.testing.Bytes;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.EqualityDeleteWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.spark.Spark3Util;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.junit.jupiter.api.Test;

abstract class IcebergContract extends FormatContract {
  protected abstract int formatVersion();

  @Override
  protected String table() {
    return "ice.db.t";
  }

  @Override
  protected String target() {
    return "table => 'ice.db.t'";
  }

  @Override
  protected void createTable(String columns, String partitioning, String properties) {
    sql("CREATE NAMESPACE IF NOT EXISTS ice.db");
    sql(
        "CREATE TABLE ice.db.t ("
            + columns
            + ") USING iceberg "
            + partitioning
            + " TBLPROPERTIES ('format-version' = '"
            + formatVersion()
            + "', 'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read'"
            + properties
            + ")");
  }

  @Override
  protected Dataset<Row> follow() {
    return spark
        .readStream()
        .option("streaming-skip-overwrite-snapshots", true)
        .option("streaming-skip-delete-snapshots", true)
        .table(table());
  }

  @Override
  protected void compact() {
    sql("CALL ice.system.rewrite_data_files('db.t', options => map('rewrite-all', 'true'))")
        .collect();
  }

  @Override
  protected void cleanUp() {
    sql("CALL ice.system.expire_snapshots('db.t', TIMESTAMP '2999-01-01', 1)").collect();
  }

  protected Table iceberg() {
    try {
      return Spark3Util.loadIcebergTable(spark, table());
    } catch (ParseException | NoSuchTableException e) {
      throw new AssertionError(e);
    }
  }

  /** As Flink writes them. */
  protected void deleteByEquality(String column, Object... values) throws IOException {
    Table table = iceberg();
    Schema key = table.schema().select(column);
    EqualityDeleteWriter<Record> writer =
        new GenericFileWriterFactory.Builder(table)
            .equalityFieldIds(new int[] {key.columns().get(0).fieldId()})
            .equalityDeleteRowSchema(key)
            .build()
            .newEqualityDeleteWriter(
                OutputFileFactory.builderFor(table, 1, 1).build().newOutputFile(),
                table.spec(),
                null);
    try (writer) {
      Stream.of(values)
          .forEach(value -> writer.write(GenericRecord.create(key).copy(column, value)));
    }
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
  }

  @Test
  void equalityDeletesKeepHidingRowsAndLoseThePersonsValues() throws IOException {
    createPeople();
    append(0, 20);
    append(21, 30);
    sql("DELETE FROM ice.db.t WHERE id = 22");
    deleteByEquality("email", HERS + "10@example.org", "mail3@example.org", "mail23@example.org");
    deleteByEquality("user_id", ANN, "user-5");
    append(30, 40);
    assertThat(failure(on("strip", "columns => 'email'"))).contains("equality deletes");
    List<String> expected = without(IS_ANN);
    assertThat(verify(IS_ANN)).containsEntry("visible_rows", 1L);
    assertGone(atOnce("purge", where(IS_ANN)));
    assertThat(stored()).isEqualTo(expected).hasSize(30);
  }

  @Test
  void anImportedFileIsEditedOrRefusedAndNeverEmptied() {
    createPeople();
    String imported = "faulty://" + location().resolve("imported");
    spark.conf().set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS");
    sql(people(0, 20)).write().parquet(imported);
    sql("CALL ice.system.add_files('db.t', '`parquet`.`" + imported + "`')").collect();
    List<String> all = stored();
    List<String> others = without(IS_ANN);
    if (formatVersion() > 2) {
      assertThat(failure(on("purge", where(IS_ANN) + ", no_regrets => true")))
          .contains("no field ids");
      assertThat(stored()).isEqualTo(all);
      compact();
    }
    assertGone(atOnce("purge", where(IS_ANN)));
    assertThat(stored()).isEqualTo(others);
  }

  @Test
  void aDamagedDeleteFileDoesNotDeleteSomeoneElse() throws IOException {
    createPeople();
    append(0, 20);
    deleteByEquality("user_id", "user-5");
    Path deletes =
        Path.of(URI.create(rows("SELECT file_path FROM ice.db.t.delete_files").get(0)).getPath());
    Bytes.replaceFirst(deletes, "user-5", "user-6");
    assertStoppedByDamageTo(deletes);
  }
}
