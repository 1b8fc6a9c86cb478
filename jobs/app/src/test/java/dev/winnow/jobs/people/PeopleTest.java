package dev.winnow.jobs.people;

import dev.winnow.core.testing.Bytes;
import dev.winnow.jobs.JobTest;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Calls the jobs that take requests, on every table. */
abstract class PeopleTest extends JobTest {
  static final String DECLARED =
      "'subject' = 'u', 'identifier.user_id' = 'u', 'identifier.email' = 'e', 'mention.user_id' ="
          + " 'friend'";

  static final String ANN = "T1,ann,ann@example.org";

  private int files;

  /** Creates {@code events} with a subject, an address and a friend who is only mentioned. */
  void createDeclared(String... rows) {
    create("u STRING, e STRING, friend STRING", DECLARED, rows);
  }

  /** The argument for a new file with these lines under {@code ticket,user_id,email}. */
  String requests(String... lines) {
    return file("ticket,user_id,email\n" + String.join("\n", lines));
  }

  String file(String text) {
    return "requests => '" + write("requests" + files++ + ".csv", text) + "'";
  }

  Dataset<Row> all(String job, String arguments) {
    return sql("CALL winnow.system." + job + "(`all` => true, " + arguments + ")");
  }

  Dataset<Row> erase(String arguments) {
    return all(
        "erase",
        arguments + ", no_regrets => true, evidence => '" + root.resolve("evidence") + "'");
  }

  /** Each row's ticket, status, and rows and values erased. */
  static List<String> brief(Dataset<Row> result) {
    return rows(result.select("ticket", "status", "rows_erased", "values_erased"));
  }

  static String reasonsOf(Dataset<Row> result) {
    return String.join("\n", rows(result.selectExpr("explode(reasons)")));
  }

  String evidence(String file) {
    return org.assertj.core.api.Assertions.contentOf(
        root.resolve("evidence").resolve(file).toFile(), java.nio.charset.StandardCharsets.UTF_8);
  }

  String everyByte() {
    return Bytes.everythingUnder(root.resolve("warehouse"))
        + Bytes.everythingUnder(root.resolve("evidence"));
  }
}
