package dev.winnow.jobs.cli;

import dev.winnow.core.StorageException;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;

/** {@code winnow demo}: runs real commands on generated events, and shows each with its result. */
record Demo(CommandLineTool tool, PrintWriter out) {
  private static final int EVENTS = 30_000;
  private static final int DAYS = 3;
  private static final int USERS = 500;
  private static final String SUMMARY =
      "SELECT count(*) AS events, count_if(is_bot) AS bots, count(email) AS emails FROM"
          + " demo.events";
  private static final String REQUESTS =
      """
      ticket,user_id,email
      DEMO-1,u7,u7@example.org
      DEMO-2,u42,u42@example.org
      """;
  private static final String SEGMENTS =
      "SELECT used, count(*) AS segments, sum(bytes) AS bytes FROM demo.events.segments GROUP BY"
          + " used ORDER BY used DESC";

  /** Uses a temporary warehouse if it is given none. */
  int run(@Nullable String warehouse) {
    try {
      Path scratch = Files.createTempDirectory("winnow-demo");
      try {
        String directory = warehouse == null ? scratch.resolve("warehouse").toString() : warehouse;
        Path requests = Files.writeString(scratch.resolve("requests.csv"), REQUESTS);
        return walk(directory, generate(scratch), requests);
      } finally {
        PathUtils.deleteDirectory(scratch);
      }
    } catch (IOException e) {
      throw new StorageException("Cannot write the demo's files", e);
    }
  }

  private int walk(String warehouse, Path events, Path requests) {
    out.println("$ export WINNOW_WAREHOUSE=" + quoted(warehouse));
    List<List<String>> script =
        List.of(
            // This fails if the namespace is there already, so the demo never erases from anyone's
            // own tables.
            List.of("", "sql", "CREATE NAMESPACE demo"),
            List.of(
                "Create a table, cut into a segment for each day, and say where people are in it.",
                "sql",
                "CREATE TABLE demo.events (time TIMESTAMP, user_id STRING, email STRING, page"
                    + " STRING, is_bot BOOLEAN) USING winnow PARTITIONED BY (days(time))"
                    + " TBLPROPERTIES ('subject' = 'user_id', 'identifier.user_id' = 'user_id',"
                    + " 'identifier.email' = 'email')"),
            List.of(
                "Load " + EVENTS + " generated events.",
                "ingest",
                "--table",
                "demo.events",
                "--from",
                events.toString()),
            List.of("", "sql", SUMMARY),
            List.of(
                "Orders have the user under another name, and their notes mention other people.",
                "sql",
                "CREATE TABLE demo.orders USING winnow TBLPROPERTIES ('identifier.user_id' ="
                    + " 'buyer', 'mention.email' = 'note:*') AS SELECT TIMESTAMP '2024-01-02' AS"
                    + " __time, * FROM VALUES ('u7', 'Ring twice'), ('u8', 'A gift for"
                    + " u42@example.org') AS orders(buyer, note)"),
            List.of(
                "Two tickets name u7 and u42. Erase them from both tables, and write the evidence.",
                "erase",
                "--namespace",
                "demo",
                "--requests",
                requests.toString(),
                "--no-regrets"),
            List.of(
                "Even the first commit has lost u7's order, and u42's address in u8's.",
                "sql",
                "SELECT buyer, note FROM demo.orders VERSION AS OF 0"),
            List.of("Remove the bots.", "reindex", "--table", "demo.events", "--remove", "is_bot"),
            List.of(
                "Strip the addresses from the first day and a half.",
                "strip",
                "--table",
                "demo.events",
                "--columns",
                "email",
                "--interval",
                "2024-01-01/PT36H"),
            List.of("", "sql", SUMMARY),
            List.of(
                "Unlike the erasure, those two steps can be undone: the load can still be read.",
                "sql",
                SUMMARY + " VERSION AS OF 1"),
            List.of("", "sql", SEGMENTS),
            List.of(
                "Delete the old segments for good, without waiting out the buffer period.",
                "kill",
                "--table",
                "demo.events",
                "--buffer-period",
                "PT0S"),
            List.of("", "sql", SEGMENTS),
            List.of(
                "Every step is in the history.",
                "sql",
                "SELECT commit, operation, rows_added, rows_removed FROM demo.events.history"));
    for (List<String> step : script) {
      List<String> command = step.subList(1, step.size());
      out.println(step.get(0).isEmpty() ? "" : "\n# " + step.get(0));
      out.println(
          "$ bin/winnow " + command.stream().map(Demo::quoted).collect(Collectors.joining(" ")));
      out.flush();
      int status =
          tool.run(
              Stream.concat(command.stream(), Stream.of(Grammar.WAREHOUSE, warehouse))
                  .toArray(String[]::new));
      if (status != 0) {
        return status;
      }
    }
    return 0;
  }

  private static Path generate(Path directory) throws IOException {
    Random random = new Random(1);
    Instant start = Instant.parse("2024-01-01T00:00:00Z");
    List<String> lines = new ArrayList<>(List.of("time,user_id,email,page,is_bot"));
    for (int event = 0; event < EVENTS; event++) {
      int user = random.nextInt(USERS);
      Instant time = start.plus(Duration.ofDays(DAYS).multipliedBy(event).dividedBy(EVENTS));
      int page = random.nextInt(100);
      boolean isBot = user % 10 == 0;
      lines.add(time + ",u" + user + ",u" + user + "@example.org,/p/" + page + "," + isBot);
    }
    return Files.write(directory.resolve("events.csv"), lines);
  }

  private static String quoted(String word) {
    return word.matches("[\\w./:=-]+")
        ? word
        : "\"" + word.replaceAll("[\"$`\\\\]", "\\\\$0") + "\"";
  }
}
