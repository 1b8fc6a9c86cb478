package dev.winnow.spark;

import dev.winnow.spark.catalog.JobProvider;
import dev.winnow.spark.version.SparkVersion;
import org.apache.spark.sql.SparkSessionExtensions;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/** For {@code spark.sql.extensions}: adds Druid's REPLACE INTO and INSERT ... PARTITIONED BY. */
public final class WinnowExtensions extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    SparkVersion.requireSupported();
    extensions.injectParser(JobProvider::extend);
    return BoxedUnit.UNIT;
  }
}
