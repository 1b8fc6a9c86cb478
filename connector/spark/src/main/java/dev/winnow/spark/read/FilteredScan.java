package dev.winnow.spark.read;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.connector.read.Scan;

/** A scan that can say which rows its query depends on. */
public interface FilteredScan extends Scan {
  /** The query uses no row for which any of these is not true. */
  List<Expression> conditions();
}
