package dev.winnow.jobs.request;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.winnow.spark.read.RedactedInSet;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.roaringbitmap.RoaringBitmap;

/**
 * Some keys, spelt as the columns of some rows may hold them. The keys reach tasks as data and
 * never as literals, which Spark would print in its plans and its event log.
 *
 * @param forms for each form in which a row is compared, what makes it from each column
 */
record KeyMatch(
    SparkSession spark,
    List<StructField> fields,
    List<Key> spellings,
    List<List<UnaryOperator<Column>>> forms) {
  /** Up to this many spellings are pushed to Bloom filters and dictionaries; more are joined. */
  private static final int MOST_PUSHED = 2000;

  private static final int MOST_BROADCAST = 2_500_000;
  private static final int KEYS_PER_TASK = 100_000;
  private static final String NUMBER = Columns.RESERVED_PREFIX + "key";

  /** True where the fields have one of the keys. */
  Column test() {
    return test(columns());
  }

  /** True where some expressions of the fields' types have one of the keys. */
  Column test(List<Column> stored) {
    if (spellings.isEmpty()) {
      return lit(false);
    }
    boolean isSmall =
        fields.size() == 1
            && RedactedInSet.takes(fields.get(0).dataType())
            && spellings.size() <= MOST_PUSHED;
    List<Column> tests = new ArrayList<>();
    for (List<UnaryOperator<Column>> form : forms) {
      Column[] values = in(form, stored);
      Column row = values.length == 1 ? values[0] : functions.struct(values);
      tests.add(
          isSmall
              ? RedactedInSet.isIn(row, spellings.stream().map(key -> key.values()[0]).toList())
              : row.isin(frame().drop(NUMBER)));
    }
    return Catalyst.anyOf(tests);
  }

  /** The numbers of the keys that some rows have. */
  RoaringBitmap numbersIn(Dataset<Row> rows) {
    RoaringBitmap numbers = new RoaringBitmap();
    for (List<UnaryOperator<Column>> form : forms) {
      Column[] values = in(form, columns());
      Column equal =
          Catalyst.allOf(
              IntStream.range(0, values.length)
                  .mapToObj(i -> values[i].equalTo(col(NUMBER + i)))
                  .toList());
      JavaRDD<InternalRow> matched = Catalyst.rdd(rows.join(frame(), equal).select(NUMBER));
      numbers.or(
          matched.aggregate(
              new RoaringBitmap(),
              (found, row) -> {
                found.add(row.getInt(0));
                return found;
              },
              (left, right) -> RoaringBitmap.or(left, right)));
    }
    return numbers;
  }

  private List<Column> columns() {
    return fields.stream().map(field -> Catalyst.column(field.name())).toList();
  }

  private static Column[] in(List<UnaryOperator<Column>> form, List<Column> stored) {
    return IntStream.range(0, form.size())
        .mapToObj(i -> form.get(i).apply(stored.get(i)))
        .toArray(Column[]::new);
  }

  private Dataset<Row> frame() {
    StructType schema = new StructType();
    for (int i = 0; i < fields.size(); i++) {
      schema = schema.add(NUMBER + i, fields.get(i).dataType(), false);
    }
    schema = schema.add(NUMBER, DataTypes.IntegerType, false);
    JavaRDD<InternalRow> rows =
        JavaSparkContext.fromSparkContext(spark.sparkContext())
            .parallelize(spellings, 1 + spellings.size() / KEYS_PER_TASK)
            .map(
                key -> {
                  Object[] values = Arrays.copyOf(key.values(), key.values().length + 1);
                  values[key.values().length] = key.number();
                  return new GenericInternalRow(values);
                });
    Dataset<Row> frame =
        ((org.apache.spark.sql.classic.SparkSession) spark)
            .internalCreateDataFrame(rows.rdd(), schema, false);
    return spellings.size() <= MOST_BROADCAST ? functions.broadcast(frame) : frame;
  }
}
