package dev.winnow.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.splice.FileEdit;
import dev.winnow.core.splice.SourceFile;
import dev.winnow.core.splice.Splicer;
import dev.winnow.core.storage.SealedOutput;
import dev.winnow.spark.testing.SparkTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.io.LocalInputFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.roaringbitmap.RoaringBitmap;

/** Filters on a column whose pages start inside the pages of a column of longs. */
class DeltaPagesTest extends SparkTest {
  /** A page of these bodies fills at 4,096 rows, just as a batch of Spark's does. */
  @ParameterizedTest
  @CsvSource({"0, 5000, false", "120000, 126000, true"})
  void wideRowsFromTheStartOrLater(int firstWide, int sought, boolean hasDeltas)
      throws IOException {
    sql(
        "CREATE TABLE events AS SELECT timestamp_millis(1704067200000 + id) AS __time, id, rpad(lpad(id, 6, '0'), if(id < %d, 6, 251), 'x') AS body FROM range(0, %d, 1, 1)"
            .formatted(firstWide, firstWide + 20000));

    assertThat(hasDeltas()).isEqualTo(hasDeltas);
    assertReads(
        "SELECT id FROM %%s WHERE body >= '%06d' AND body < '%06d'".formatted(sought, sought + 1),
        sought);
  }

  @Test
  void aColumnThatIsEncodedAgainAfterRowsHaveGone() throws IOException {
    sql(
        "CREATE TABLE events AS SELECT timestamp_millis(1704067200000 + id) AS __time, id, lpad(id,"
            + " 6, '0') AS body FROM range(0, 30000, 1, 1)");
    Path first = dataFiles("events").get(0);
    Path second = spliced(first, FileEdit.removing(RoaringBitmap.bitmapOfRange(0, 4096)));
    Path third =
        spliced(
            second,
            new FileEdit(
                new RoaringBitmap(),
                Set.of(),
                List.of(
                    new FileEdit.Replace(
                        List.of("body"), RoaringBitmap.bitmapOf(0), text -> "000000"))));

    assertThat(rows("SELECT id FROM " + plain(third) + " WHERE body = '015000'"))
        .containsExactly("15000");
  }

  private Path spliced(Path file, FileEdit edit) throws IOException {
    Path copy = Files.createTempFile(root, "spliced", ".parquet");
    try (SourceFile source = SourceFile.open(new LocalInputFile(file))) {
      Splicer.splice(
          source, source.schema(), edit, new SealedOutput(() -> Files.newOutputStream(copy)));
    }
    return copy;
  }

  /** By Winnow, and by Spark alone, as another engine's user has it. */
  private void assertReads(String query, int id) {
    assertThat(rows(query.formatted("events"))).containsExactly("" + id);
    assertThat(rows(query.formatted(plain(dataFiles("events").get(0))))).containsExactly("" + id);
  }

  private String plain(Path file) {
    spark.read().parquet(file.toString()).createOrReplaceTempView("plain");
    return "plain";
  }

  private boolean hasDeltas() throws IOException {
    try (SourceFile file = SourceFile.open(new LocalInputFile(dataFiles("events").get(0)))) {
      return file.rowGroups()
          .get(0)
          .getColumns()
          .get(1)
          .getEncodings()
          .contains(Encoding.DELTA_BINARY_PACKED);
    }
  }
}
