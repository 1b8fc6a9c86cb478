package dev.winnow.spark.version;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.StorageException;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Properties;

/** Checks Spark's version. It uses no class of Spark or Scala, so it loads on any version. */
public final class SparkVersion {
  /** Each feature release so far has changed an internal call. Add one once it passes. */
  private static final List<String> SUPPORTED = List.of("4.1", "4.2", "4.3");

  private static final String BUILD_INFO = "spark-version-info.properties";

  private SparkVersion() {}

  /** Called at each entry point, to fail before a missing method does so in the middle of a job. */
  public static void requireSupported() {
    Properties build = new Properties();
    try (InputStream in = SparkVersion.class.getResourceAsStream("/" + BUILD_INFO)) {
      if (in == null) {
        throw new InvalidInputException(
            "Cannot run Winnow",
            "Spark is not on the class path",
            "Start it with spark-submit or bin/winnow");
      }
      build.load(in);
    } catch (IOException e) {
      throw new StorageException("Cannot read " + BUILD_INFO, e);
    }
    requireSupported(build.getProperty("version", "of an unknown version"));
  }

  static void requireSupported(String version) {
    if (SUPPORTED.stream().noneMatch(release -> version.startsWith(release + "."))) {
      throw new InvalidInputException(
          "Cannot run Winnow on Spark " + version,
          "it needs Spark " + SUPPORTED.get(0) + " to " + SUPPORTED.get(SUPPORTED.size() - 1),
          "Use one of those, or bin/winnow, which brings its own");
    }
  }
}
