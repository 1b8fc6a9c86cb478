package dev.winnow.spark.read;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.connector.read.Scan;

/** A scan that reports the filters that Spark offered it. */
public interface FilteredScan extends Scan {
  /** The query uses only rows that meet all of these. */
  List<Expression> conditions();
}
