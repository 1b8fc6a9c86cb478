package dev.winnow.druid;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.Names;
import dev.winnow.core.StorageException;
import dev.winnow.core.time.IsoPeriod;
import dev.winnow.druid.cluster.DruidClient;
import dev.winnow.druid.cluster.Endpoint;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** The options under {@code spark.sql.catalog.NAME}. A record would print the password. */
final class Settings {
  private static final String USER_VARIABLE = "WINNOW_DRUID_USER";
  private static final String PASSWORD_VARIABLE = "WINNOW_DRUID_PASSWORD";
  private static final String PASSWORD_ALIAS = "winnow.druid.password";
  private static final List<String> NAMES =
      List.of(
          "url",
          "storage",
          "user",
          "password",
          "ca-file",
          "retries",
          "priority",
          "lease",
          "lock-timeout",
          "load-timeout",
          "schema-segments");

  /** That of Druid's batch ingestion: above compaction, and below streaming. */
  private static final int BATCH_PRIORITY = 50;

  private final String prefix;
  private final CaseInsensitiveStringMap options;

  Settings(String catalog, CaseInsensitiveStringMap options) {
    this.prefix = "spark.sql.catalog." + catalog + ".";
    this.options = options;
    for (String name : options.keySet()) {
      if (!NAMES.contains(name)) {
        throw Names.unknown("option", name, "the catalog " + catalog, NAMES);
      }
    }
    if (options.getOrDefault("url", "").isBlank()) {
      throw new InvalidInputException(
          "Cannot open the catalog " + catalog,
          "it has no URL",
          "Set " + prefix + "url to Druid's Router");
    }
  }

  DruidClient cluster(Configuration hadoop) {
    Endpoint endpoint =
        new Endpoint(
            options.getOrDefault("url", ""),
            credentials(hadoop),
            options.containsKey("ca-file") ? Path.of(options.get("ca-file")) : null,
            number("retries", 0, 6));
    Duration lease = duration("lease", "PT1M");
    if (lease.toSeconds() < 1) {
      throw new InvalidInputException(
          "Cannot use " + prefix + "lease", "it is under a second", "Give a period such as PT1M");
    }
    return new DruidClient(
        endpoint,
        number("priority", 0, BATCH_PRIORITY),
        lease,
        duration("lock-timeout", "PT5M"),
        duration("load-timeout", "PT15M"));
  }

  private @Nullable String credentials(Configuration hadoop) {
    Optional<String> user = setting("user", USER_VARIABLE);
    Optional<String> password =
        setting("password", PASSWORD_VARIABLE).or(() -> user.flatMap(some -> provided(hadoop)));
    if (user.isPresent() != password.isPresent()) {
      throw new InvalidInputException(
          "Cannot log in to Druid",
          "there is a " + (user.isPresent() ? "user and no password" : "password and no user"),
          "Set " + USER_VARIABLE + " and " + PASSWORD_VARIABLE);
    }
    return user.map(name -> name + ":" + password.orElseThrow()).orElse(null);
  }

  private Optional<String> setting(String option, String variable) {
    return Optional.ofNullable(options.get(option))
        .or(() -> Optional.ofNullable(System.getenv(variable)))
        .filter(value -> !value.isEmpty());
  }

  private static Optional<String> provided(Configuration hadoop) {
    try {
      return Optional.ofNullable(hadoop.getPassword(PASSWORD_ALIAS)).map(String::new);
    } catch (IOException e) {
      throw new StorageException("Cannot read the credential " + PASSWORD_ALIAS, e);
    }
  }

  @Nullable String storage() {
    return options.get("storage");
  }

  int schemaSegments() {
    return number("schema-segments", 1, 32);
  }

  private int number(String name, int least, int otherwise) {
    String text = options.getOrDefault(name, Integer.toString(otherwise)).strip();
    if (!text.matches("\\d{1,9}") || Integer.parseInt(text) < least) {
      throw new InvalidInputException(
          "Cannot use '" + text + "' for " + prefix + name,
          "it is not a whole number of " + least + " or more",
          "Give one that is");
    }
    return Integer.parseInt(text);
  }

  private Duration duration(String name, String otherwise) {
    try {
      long millis = IsoPeriod.parse(options.getOrDefault(name, otherwise)).after(0);
      return Duration.ofMillis(Math.min(millis, Duration.ofDays(365).toMillis()));
    } catch (InvalidInputException e) {
      throw e.within("In " + prefix + name);
    }
  }
}
