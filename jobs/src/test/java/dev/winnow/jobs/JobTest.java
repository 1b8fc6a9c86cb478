package dev.winnow.jobs;

import dev.winnow.core.testing.Bytes;
import dev.winnow.spark.testing.SparkTest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Calls jobs as SQL users do. */
public abstract class JobTest extends SparkTest {
  /** Runs a job on {@code events}, and returns its first row by column. */
  protected Map<String, Object> call(String job, String arguments) {
    return first(statement(job, arguments));
  }

  protected String refusal(String job, String arguments) {
    return failure(statement(job, arguments));
  }

  private static String statement(String job, String arguments) {
    return "CALL winnow.system."
        + job
        + "(table => 'events'"
        + (arguments.isEmpty() ? "" : ", " + arguments)
        + ")";
  }

  protected void killNow() {
    call("kill", "buffer_period => 'PT0S'");
  }

  protected long count() {
    return number("SELECT count(id) FROM events");
  }

  protected long commits() {
    return number("SELECT count(*) FROM events.history");
  }

  protected boolean stored(String text) {
    return Bytes.found(directory("events"), text);
  }

  protected Path write(String name, String text) {
    try {
      Path file = root.resolve("in").resolve(name);
      Files.createDirectories(file.getParent());
      return Files.writeString(file, text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
