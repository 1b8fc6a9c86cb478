package dev.winnow.jobs.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.jobs.JobTest;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReplaceTest extends JobTest {
  private String from(int first, int second) {
    return "from => '"
        + write(
            first + "-" + second + ".csv",
            "time,n\n"
                + "2024-03-01T10:00:00Z,1\n".repeat(first)
                + "2024-03-02T10:00:00Z,2\n".repeat(second))
        + "'";
  }

  private List<String> days() {
    return rows("SELECT n, count(*) FROM events GROUP BY n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"day", "month"})
  void lateRowsDoNotReplaceAnEarlierDay(String stored) {
    call("ingest", from(200, 0) + ", granularity => '" + stored + "'");
    String replace = from(19, 200) + ", replace => true, granularity => 'day'";

    for (String dryRun : List.of(", dry_run => true", "")) {
      assertThat(refusal("ingest", replace + dryRun))
          .contains("2024-03-01T00", "has 200 rows and would be left with 19", "interval");
    }
    assertThat(refusal("ingest", replace + ", interval => '2024-03-02/P1D'"))
        .contains("a new row lies outside");

    assertThat(dataFiles("events")).hasSize(1);
    assertThat(days()).containsExactly("1,200");
  }

  @Test
  void itListsWhatItReplaces() {
    call("ingest", from(200, 30));

    assertThat(call("ingest", from(20, 0) + ", replace => true").get("chunks_replaced").toString())
        .contains("2024-03-01T00:00:00.000Z/2024-03-02T00:00:00.000Z: 200 replaced by 20")
        .doesNotContain("03-03");
    assertThat(
            call("ingest", from(1, 0) + ", replace => true, interval => '2024-03-01/P2D'")
                .get("chunks_replaced")
                .toString())
        .contains("20 replaced by 1", "30 replaced by 0");

    assertThat(days()).containsExactly("1,1");
    assertThat(refusal("ingest", from(1, 0) + ", interval => '2024-03-01/P1D'"))
        .contains("Add replace");
  }
}
