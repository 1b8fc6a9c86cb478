package dev.winnow.spark.read;

import java.util.OptionalLong;
import org.apache.spark.sql.connector.read.Statistics;

/** The estimated size of a scan, for Spark's optimiser. */
public record ScanStatistics(OptionalLong sizeInBytes, OptionalLong numRows)
    implements Statistics {}
