package dev.winnow.druid;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.winnow.core.testing.Bytes;
import dev.winnow.core.time.Interval;
import dev.winnow.druid.segment.ColumnFormat;
import dev.winnow.druid.segment.ColumnValues;
import dev.winnow.druid.segment.SegmentBuilder;
import dev.winnow.druid.segment.SegmentMetadata;
import dev.winnow.spark.testing.SparkTest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A session whose current catalog is a fake Druid, with deep storage on local disk. */
abstract class DruidTest extends SparkTest {
  protected FakeDruid druid;
  protected Path deep;
  private int catalogs;

  @BeforeEach
  void startDruid() throws IOException {
    druid = new FakeDruid(null);
    deep = root.resolve("deep");
    connect();
  }

  @AfterEach
  void stopDruid() {
    druid.close();
  }

  /** Makes a new catalog the current one. The options are names and values in turn. */
  protected void connect(String... options) {
    String name = "druid" + catalogs++;
    Map<String, String> all =
        new HashMap<>(Map.of("url", druid.url(), "storage", deep.toString(), "retries", "2"));
    IntStream.range(0, options.length / 2)
        .forEach(i -> all.compute(options[2 * i], (key, old) -> options[2 * i + 1]));
    spark.conf().set("spark.sql.catalog." + name, DruidCatalog.class.getName());
    all.forEach((key, value) -> spark.conf().set("spark.sql.catalog." + name + "." + key, value));
    spark.conf().set("spark.sql.defaultCatalog", name);
  }

  /** Runs a job on {@code events}, and returns its first row by column. */
  protected Map<String, Object> call(String job, String arguments) {
    return first(statement(job, arguments));
  }

  protected static String statement(String job, String arguments) {
    return "CALL system."
        + job
        + "(table => 'events'"
        + (arguments.isEmpty() ? "" : ", " + arguments)
        + ")";
  }

  protected long count() {
    return number("SELECT count(*) FROM events");
  }

  /** Adds a record of {@code events}, as one of a set of partitions, for a file that is there. */
  protected ObjectNode register(
      Path file, String interval, String version, int partition, int partitions) {
    ObjectNode record =
        FakeDruid.JSON
            .createObjectNode()
            .put("dataSource", "events")
            .put("interval", Interval.parse(interval).toString())
            .put("version", version)
            .put("size", 1000);
    record.putObject("loadSpec").put("type", "local").put("path", file.toString());
    record
        .putObject("shardSpec")
        .put("type", "numbered")
        .put("partitionNum", partition)
        .put("partitions", partitions);
    druid.add(record);
    return record;
  }

  /** Adds an unzipped segment with a row for each user, an hour apart, and any further columns. */
  protected ObjectNode segment(
      String interval,
      String version,
      int partition,
      int partitions,
      List<String> users,
      Map<ColumnFormat, ColumnValues> more,
      SegmentMetadata metadata) {
    Interval chunk = Interval.parse(interval);
    Path folder =
        deep.resolve(
            "events/"
                + chunk.toString().replace('/', '_')
                + "/"
                + version
                + "/"
                + partition
                + "/index");
    try (SegmentBuilder builder =
        new SegmentBuilder(Files.createDirectories(folder), users.size())) {
      builder.add(ColumnFormat.TIME, row -> chunk.start() + row * 3_600_000L);
      builder.add(plain("user", "STRING"), users::get);
      for (var column : more.entrySet()) {
        builder.add(column.getKey(), column.getValue());
      }
      builder.finish(chunk, metadata);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return register(folder, interval, version, partition, partitions);
  }

  protected ObjectNode segment(String interval, String version, String... users) {
    return segment(interval, version, 0, 1, List.of(users), Map.of(), SegmentMetadata.RAW);
  }

  protected static ColumnFormat plain(String name, String type) {
    return new ColumnFormat(name, ColumnFormat.Kind.PLAIN, type, Set.of());
  }

  protected List<String> users() {
    return rows("SELECT user FROM events");
  }

  protected static Path fileOf(JsonNode record) {
    return Path.of(record.get("loadSpec").get("path").asText());
  }

  /** Searches the bytes of every file in deep storage, inside zips too. */
  protected boolean stored(String text) throws IOException {
    for (Path file : Bytes.filesUnder(deep)) {
      if (file.toString().endsWith(".zip")) {
        try (ZipInputStream zip = new ZipInputStream(Files.newInputStream(file))) {
          while (zip.getNextEntry() != null) {
            if (Bytes.latin(zip.readAllBytes()).contains(text)) {
              return true;
            }
          }
        }
      }
    }
    return Bytes.found(deep, text);
  }

  /** All that a job could change. */
  protected List<Object> everything() {
    return List.of(druid.records.toString(), Set.copyOf(druid.unused), Bytes.filesUnder(deep));
  }
}
