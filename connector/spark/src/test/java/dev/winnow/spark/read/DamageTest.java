package dev.winnow.spark.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.StorageException;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.testing.MemoryFileSystem;
import dev.winnow.core.time.Interval;
import dev.winnow.spark.testing.SparkTest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;

/**
 * Whether a bit of a segment flips, a run of it is zeroed or it is cut short, it is read rightly or
 * refused by name.
 */
class DamageTest extends SparkTest {
  private static final StructType SCHEMA =
      StructType.fromDDL("__time TIMESTAMP, id BIGINT, user STRING, score INT");

  @Test
  void noDamageGivesWrongRows() throws IOException {
    sql(
        "CREATE TABLE t TBLPROPERTIES ('subject' = 'user') AS SELECT timestamp_seconds(1704067200 +"
            + " id) AS __time, id, concat('user', id % 20) AS user, if(id % 7 = 0, NULL, int(id %"
            + " 3)) AS score FROM range(100)");
    byte[] whole = Files.readAllBytes(dataFiles("t").get(0));
    Directory directory = MemoryFileSystem.directory("//damage/t");
    Map<String, byte[]> files = MemoryFileSystem.of(directory).files();
    SegmentData content =
        SegmentData.of(Interval.ETERNITY, new DataFile("segment.parquet", whole.length, 100));
    List<List<Filter>> queries =
        List.of(
            List.of(),
            List.of(new org.apache.spark.sql.sources.EqualTo("user", "user3")),
            List.of(new org.apache.spark.sql.sources.GreaterThan("id", 90L)));
    files.put("/t/segment.parquet", whole);
    List<List<String>> expected =
        queries.stream().map(filters -> read(directory, content, filters)).toList();
    assertThat(expected).extracting(List::size).containsExactly(100, 5, 100);

    Random random = new Random(1);
    int refusals = 0;
    for (int at = 0; at < whole.length; at++) {
      byte[] damaged = at % 50 == 0 ? Arrays.copyOf(whole, at) : whole.clone();
      if (at % 10 == 5) {
        Arrays.fill(damaged, at, Math.min(damaged.length, at + 100), (byte) 0);
      } else if (damaged.length > at) {
        damaged[at] ^= (byte) (1 << random.nextInt(8));
      }
      files.put("/t/segment.parquet", damaged);
      for (int query = 0; query < queries.size(); query++) {
        try {
          assertThat(read(directory, content, queries.get(query)))
              .as("byte %d of %d", at, whole.length)
              .isEqualTo(expected.get(query));
        } catch (StorageException e) {
          assertThat(e).hasMessageContaining("segment.parquet");
          refusals++;
        }
      }
    }
    assertThat(refusals).isGreaterThan(2 * whole.length);
  }

  private static List<String> read(Directory directory, SegmentData content, List<Filter> filters) {
    List<String> rows = new ArrayList<>();
    try (SplitReader reader =
        new SplitReader(
            new SegmentReaderFactory(
                directory,
                FileDialect.OWN,
                SCHEMA,
                SCHEMA,
                SCHEMA.apply(0),
                filters,
                List.of(),
                null),
            Split.whole(0, content))) {
      while (reader.next()) {
        reader.batch().rowIterator().forEachRemaining(row -> rows.add(row.copy().toString()));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return rows;
  }

  @Test
  void aCutMaskIsRefusedByName() throws IOException {
    createEvents();
    sql("DELETE FROM events WHERE id = 1");
    java.nio.file.Path mask =
        dataFiles("events").stream()
            .filter(file -> file.toString().endsWith(".bin"))
            .findFirst()
            .orElseThrow();
    Files.write(mask, Arrays.copyOf(Files.readAllBytes(mask), 10));

    assertThat(failure("SELECT * FROM events")).contains(mask + " is damaged");
  }
}
