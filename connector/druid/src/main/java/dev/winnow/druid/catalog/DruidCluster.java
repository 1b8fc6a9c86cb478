package dev.winnow.druid.catalog;

import dev.winnow.core.storage.Directory;
import dev.winnow.druid.cluster.DruidClient;
import java.time.Clock;
import org.apache.spark.api.java.JavaSparkContext;
import org.jspecify.annotations.Nullable;

/**
 * A Druid's API and its deep storage, as one Spark session reaches them.
 *
 * @param anywhere some directory with the session's settings
 * @param storage the root of deep storage, or null to tell it from each datasource's newest segment
 */
public record DruidCluster(
    JavaSparkContext context,
    DruidClient cluster,
    Directory anywhere,
    @Nullable String storage,
    Clock clock) {}
