/**
 * Scans of segments on Spark's vectorised Parquet reader. Time filters prune segments, other
 * filters prune row groups and pages, and deletion vectors are applied to whole batches.
 */
package dev.winnow.spark.read;
