package dev.winnow.spark.execution;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.StorageException;
import dev.winnow.core.WinnowException;
import java.net.URI;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.AnalysisException;

/** Tells what went wrong from the errors in which Spark wraps it. */
public final class SparkErrors {
  /** SQLSTATE classes: unsupported feature, bad data, broken constraint, bad syntax or name. */
  private static final Pattern USERS_FAULT = Pattern.compile("(0A|21|22|23|42).*");

  /** By name, since its package is above this one. */
  private static final String REGISTRATOR = "dev.winnow.spark.WinnowKryoRegistrator";

  private SparkErrors() {}

  public static boolean isBadInput(Throwable thrown) {
    Throwable cause = telling(thrown);
    return cause instanceof InvalidInputException
        || cause instanceof StackOverflowError
        || isBadSql(cause);
  }

  static boolean isReadFailure(Throwable thrown) {
    return chain(thrown)
        .anyMatch(
            cause ->
                cause instanceof StorageException
                    || (cause instanceof SparkThrowable spark
                        && String.valueOf(spark.getCondition())
                            .matches("FAILED_READ_FILE.*|PATH_NOT_FOUND")));
  }

  /** The file that one of Spark's own sources could not read. */
  public static Optional<Path> unreadFile(Throwable thrown) {
    return chain(thrown)
        .filter(SparkThrowable.class::isInstance)
        .map(SparkThrowable.class::cast)
        .filter(spark -> String.valueOf(spark.getCondition()).startsWith("FAILED_READ_FILE"))
        .findFirst()
        .map(SparkErrors::pathIn);
  }

  /** Spark escapes the path in each of these errors but one. */
  private static Path pathIn(SparkThrowable failedRead) {
    String path = requireNonNull(failedRead.getMessageParameters().get("path"));
    return failedRead.getCondition().endsWith("CANNOT_READ_FILE_FOOTER")
        ? new Path(path)
        : new Path(URI.create(path));
  }

  /** One message for the user. */
  public static String message(Throwable thrown) {
    Throwable cause = telling(thrown);
    if (cause instanceof WinnowException) {
      return String.valueOf(cause.getMessage());
    }
    if (cause instanceof StackOverflowError) {
      return "Cannot run that: it is nested too deeply. Use IN or a subquery in place of a long"
          + " chain of OR.";
    }
    if (String.valueOf(cause.getMessage()).contains("field offset on a record class")) {
      return "Cannot send Winnow's data to or from a task: Spark's Kryo does not know records. Add "
          + REGISTRATOR
          + " to spark.kryo.registrator.";
    }
    String line = cause.toString().lines().findFirst().orElse("");
    Optional<Path> file = unreadFile(thrown);
    if (file.isPresent()) {
      return "Cannot read %s: %s. Check the file, and run it again.".formatted(file.get(), line);
    }
    if (isBadSql(cause)) { // What follows the state is a query plan, or the statement again.
      return String.valueOf(cause.getMessage()).strip().replaceAll("(?s)\\s*SQLSTATE.*|;\\R.*", "");
    }
    return line + " (--debug prints the stack trace)";
  }

  /** Winnow's own error if there is one, else Spark's about the input, else the root cause. */
  private static Throwable telling(Throwable thrown) {
    return chain(thrown)
        .filter(WinnowException.class::isInstance)
        .findFirst()
        .or(() -> chain(thrown).filter(SparkErrors::isBadSql).findFirst())
        .or(() -> chain(thrown).reduce((outer, inner) -> inner))
        .orElseThrow();
  }

  private static Stream<Throwable> chain(Throwable thrown) {
    return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause);
  }

  private static boolean isBadSql(Throwable thrown) {
    return thrown instanceof AnalysisException
        || (thrown instanceof SparkThrowable spark
            && USERS_FAULT.matcher(String.valueOf(spark.getSqlState())).matches());
  }
}
