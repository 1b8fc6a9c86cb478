package dev.winnow.jobs.strip;

import dev.winnow.core.model.StripMethod;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.time.Interval;
import dev.winnow.jobs.request.PredicateRequest;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * Which values to strip, and how.
 *
 * @param where null for every row in the interval
 */
public record StripRequest(
    List<String> columns, StripMethod method, Interval interval, @Nullable String where) {
  /** What a table's policy has made due by some time, if it has a policy. */
  public static Optional<StripRequest> dueAt(TableProperties settings, long now) {
    if (settings.stripAfter().isEmpty()) {
      return Optional.empty();
    }
    List<String> columns = settings.columns(TableProperties.STRIP_COLUMNS);
    Interval due = Interval.before(settings.stripAfter().get().before(now));
    return Optional.of(new StripRequest(columns, settings.stripMethod(), due, null));
  }

  PredicateRequest predicate(SparkSession spark) {
    return new PredicateRequest(spark, where == null ? "true" : where);
  }
}
