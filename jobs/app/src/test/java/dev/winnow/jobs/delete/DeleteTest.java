package dev.winnow.jobs.delete;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.jobs.JobTest;
import java.util.List;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

class DeleteTest extends JobTest {
  @Test
  void givesARowForEachSegment() {
    createEvents();
    String call = "CALL winnow.system.delete('events', where => 'id < 26'";
    assertThat(rows(sql(call + ", whatif => true)").select("new_segment", "rows_matched")))
        .containsExactly("null,2", "null,24");
    assertThat(count()).isEqualTo(72);

    List<Row> result = sql(call + ")").collectAsList();
    assertThat(result.get(0).isNullAt(1)).isTrue();
    assertThat(rows("SELECT id, replaced_by[0] FROM events.segments WHERE size(replaced_by) > 0"))
        .containsExactly(result.get(1).get(0) + "," + result.get(1).get(1));
    assertThat(count()).isEqualTo(46);
  }

  @Test
  void takesKeysOfSeveralColumns() {
    createEvents();
    call("delete", "keys => '" + write("keys.csv", "User;ID\nuser1;1\nuser1;2\nuser2;8\n") + "'");

    assertThat(rows("SELECT id FROM events WHERE id IN (1, 2, 8)")).containsExactly("2");
  }
}
