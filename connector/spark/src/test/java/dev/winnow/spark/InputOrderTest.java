package dev.winnow.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.time.Granularity;
import dev.winnow.spark.read.RowIdColumn;
import dev.winnow.spark.schema.TimeColumn;
import dev.winnow.spark.testing.SparkTest;
import dev.winnow.spark.write.TaskTimes;
import java.time.ZoneOffset;
import java.util.Iterator;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class InputOrderTest extends SparkTest {
  private static final int ROWS = 2_400_000;

  /**
   * Most rows are filtered out, since only the source's size counts. Each of two tasks gets 1,200
   * of the rest.
   */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "id div 5|~~|false|7",
        "(2400000 - id) div 5|~~|false|7",
        "(5 - id div 400000) * 86400 + id % 400000 div 5|~~|false|6",
        "id div 1200000 * 172800 + id div 1000 % 2 * 86400 + id div 1000|~~|false|4",
        "id div 1000 % 6 * 86400|~~|true|6",
        "id div 5 + int(rand(1) * 0)|~~|true|6",
        "id div 5|, 'segment.shuffle' = true|true|6",
        "id div 5|, 'cluster-by' = 'id'|true|6"
      })
  void aWriteShufflesOnlyIfItMust(String seconds, String properties, boolean shuffles, int segments)
      throws Exception {
    AtomicLong shuffled = new AtomicLong();
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onTaskEnd(SparkListenerTaskEnd end) {
            shuffled.addAndGet(end.taskMetrics().shuffleWriteMetrics().recordsWritten());
          }
        };
    spark.sparkContext().listenerBus().waitUntilEmpty();
    spark.sparkContext().addSparkListener(listener);
    try {
      sql(
          "CREATE TABLE events TBLPROPERTIES ('segment.max-rows' = 5000%s) AS SELECT timestamp_seconds(%s) AS __time, id FROM range(0, %d, 1, 2) WHERE id %% 1000 = 0"
              .formatted(properties, seconds, ROWS));
      spark.sparkContext().listenerBus().waitUntilEmpty();
    } finally {
      spark.sparkContext().removeSparkListener(listener);
    }

    assertThat(shuffled.get()).isEqualTo(shuffles ? 2400 : 0);
    assertThat(rows("SELECT count(*), sum(rows) FROM events.segments"))
        .containsExactly(segments + ",2400");
    assertThat(
            number(
                "SELECT count_if(__time < before) FROM (SELECT __time, lag(__time) OVER (PARTITION BY %s ORDER BY %s) AS before FROM events)"
                    .formatted(RowIdColumn.SEGMENT.name(), RowIdColumn.ROW.name())))
        .isZero();
  }

  @ParameterizedTest
  @CsvSource({"24 25 0 1, true", "0 24 1 25, false", "24 25 1 0, false"})
  void aTaskNeedsNoSortIfEachChunkComesOnceAndInOrder(String hours, boolean isSorted) {
    Iterator<InternalRow> rows =
        Stream.of(hours.split(" "))
            .<InternalRow>map(
                hour ->
                    new GenericInternalRow(
                        new Object[] {TimeUnit.HOURS.toMicros(Long.parseLong(hour))}))
            .iterator();
    TimeColumn time = new TimeColumn("__time", DataTypes.TimestampType);

    assertThat(TaskTimes.of(rows, time, Granularity.parse("day", ZoneOffset.UTC)).isSorted())
        .isEqualTo(isSorted);
  }
}
