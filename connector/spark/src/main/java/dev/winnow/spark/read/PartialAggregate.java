package dev.winnow.spark.read;

import dev.winnow.spark.schema.Columns;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.expressions.Expression;
import org.apache.spark.sql.connector.expressions.NamedReference;
import org.apache.spark.sql.connector.expressions.aggregate.AggregateFunc;
import org.apache.spark.sql.connector.expressions.aggregate.Aggregation;
import org.apache.spark.sql.connector.expressions.aggregate.CountStar;
import org.apache.spark.sql.connector.expressions.aggregate.Sum;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * A GROUP BY of strings, with counts and sums of whole numbers, which a scan begins and Spark
 * finishes. {@link GroupedBatches} computes it.
 *
 * @param input the columns that it reads, of which the first {@code keys} are those to group by
 * @param measures for each aggregate, the ordinal of the column to add up, or {@link #COUNT}
 */
record PartialAggregate(StructType input, int keys, List<Integer> measures)
    implements Serializable {
  static final int COUNT = -1;

  private static final List<DataType> SUMMED = List.of(DataTypes.LongType, DataTypes.IntegerType);

  /**
   * Empty for any other aggregation. Without a key, Spark would make NULL of a count of no rows.
   */
  static Optional<PartialAggregate> of(Aggregation aggregation, Columns columns) {
    List<StructField> input = new ArrayList<>();
    for (Expression key : aggregation.groupByExpressions()) {
      Optional<StructField> column = column(key, columns, List.of(DataTypes.StringType));
      // A join on a generated column prunes segments, which Spark cannot ask of grouped rows.
      if (column.isEmpty()
          || columns.generated().stream().anyMatch(made -> made.name().equals(column.get().name()))
          || input.contains(column.get())) {
        return Optional.empty();
      }
      input.add(column.get());
    }
    int keys = input.size();
    List<Integer> measures = new ArrayList<>();
    for (AggregateFunc function : aggregation.aggregateExpressions()) {
      Optional<StructField> summed =
          function instanceof Sum sum && !sum.isDistinct()
              ? column(sum.column(), columns, SUMMED)
              : Optional.empty();
      if (summed.isEmpty() && !(function instanceof CountStar)) {
        return Optional.empty();
      }
      summed.filter(column -> !input.contains(column)).ifPresent(input::add);
      measures.add(summed.map(input::indexOf).orElse(COUNT));
    }
    return keys == 0
        ? Optional.empty()
        : Optional.of(new PartialAggregate(DataTypes.createStructType(input), keys, measures));
  }

  private static Optional<StructField> column(
      Expression expression, Columns columns, List<DataType> types) {
    return expression instanceof NamedReference name && name.fieldNames().length == 1
        ? Stream.of(columns.schema().fields())
            .filter(
                field ->
                    field.name().equals(name.fieldNames()[0]) && types.contains(field.dataType()))
            .findFirst()
        : Optional.empty();
  }

  /** The keys and then the measures, which Spark takes by position. */
  StructType output() {
    StructType output = DataTypes.createStructType(List.of(input.fields()).subList(0, keys));
    for (int i = 0; i < measures.size(); i++) {
      output = output.add("measure" + i, DataTypes.LongType);
    }
    return output;
  }
}
