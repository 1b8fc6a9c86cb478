package dev.winnow.jobs.druid;

import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.when;

import dev.winnow.core.InvalidInputException;
import dev.winnow.jobs.druid.expression.Field;
import dev.winnow.jobs.druid.expression.SparkValues;
import dev.winnow.jobs.input.TypeWidening;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.TimeColumn;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VariantType;

/**
 * Fits values to a table's column, or to a field inside one. In Druid each segment has types of its
 * own, so a load's need not be the table's. A value that the column cannot hold fails the load.
 */
record ColumnFit(String name, DataType to) {
  Column of(Column value, DataType from) {
    if (from instanceof NullType || from.sameType(to)) {
      return from instanceof NullType ? value.cast(to) : value;
    }
    if (to instanceof VariantType) {
      return variant(value, from);
    }
    if (to instanceof StringType && SparkValues.isNested(from)) {
      return functions.to_json(value);
    }
    if (from instanceof StringType && SparkValues.isNested(to)) {
      // A field of a file counts as text if it is null throughout.
      return checked(value.isNull(), lit(null).cast(to), "a value is text");
    }
    if (from instanceof StructType given && to instanceof StructType stored) {
      return when(
          value.isNotNull(),
          functions.struct(
              Stream.of(stored.fields())
                  .map(field -> field(value, given, field))
                  .toArray(Column[]::new)));
    }
    if (from instanceof MapType given && to instanceof MapType stored) {
      // Spark's cast would pair the fields of its structs by position.
      ColumnFit keys = new ColumnFit(name, stored.keyType());
      ColumnFit values = new ColumnFit(name, stored.valueType());
      return functions.transform_values(
          functions.transform_keys(value, (key, one) -> keys.of(key, given.keyType())),
          (key, one) -> values.of(one, given.valueType()));
    }
    if (to instanceof ArrayType stored) {
      ColumnFit element = new ColumnFit(name, stored.elementType());
      return from instanceof ArrayType given
          ? functions.transform(value, one -> element.of(one, given.elementType()))
          : Field.listOf(element.of(value, from));
    }
    if (from instanceof ArrayType given && to instanceof AtomicType) {
      return checked(
          value.isNull().or(functions.array_size(value).leq(1)),
          of(functions.get(value, lit(0)), given.elementType()),
          "a row has a list of values");
    }
    return scalar(value, from);
  }

  private Column field(Column struct, StructType given, StructField stored) {
    ColumnFit fit = new ColumnFit(name + "." + stored.name(), stored.dataType());
    return Columns.find(given, stored.name())
        .map(field -> fit.of(struct.getField(field.name()), field.dataType()))
        .orElse(lit(null).cast(stored.dataType()))
        .as(stored.name());
  }

  private static Column variant(Column value, DataType from) {
    if (from instanceof StringType) {
      return functions.coalesce(
          when(value.rlike("^[\\[{]"), functions.try_parse_json(value)),
          value.cast(DataTypes.VariantType));
    }
    return from instanceof AtomicType
        ? value.cast(DataTypes.VariantType)
        : functions.parse_json(functions.to_json(value));
  }

  private Column scalar(Column value, DataType from) {
    if (to instanceof LongType && TimeColumn.accepts(from)) {
      return functions.unix_millis(value.cast(DataTypes.TimestampType));
    }
    Column cast = value.try_cast(to);
    if (from instanceof StringType && to instanceof AtomicType) {
      return checked(
          value.isNull().or(cast.isNotNull()), cast, "a value is text that cannot be read as that");
    }
    if (from instanceof NumericType && (to instanceof IntegralType || to instanceof DecimalType)) {
      return checked(cast.cast(from).eqNullSafe(value), cast, "a value has more digits");
    }
    if (((from instanceof NumericType || from instanceof BooleanType) && to instanceof NumericType)
        || (TimeColumn.accepts(from) && TimeColumn.accepts(to))) {
      return value.cast(to);
    }
    TypeWidening.requireFit(name, from, to);
    return value.cast(to);
  }

  private Column checked(Column fits, Column value, String otherwise) {
    String problem = "Cannot write the column '" + name + "'";
    String cause = "it is " + to.sql() + ", and " + otherwise;
    UDF1<Boolean, Boolean> require =
        holds -> {
          if (!holds) {
            throw new InvalidInputException(
                problem,
                cause,
                "Convert the value, or load into a table whose column is an ARRAY for lists, a"
                    + " DOUBLE for fractions or a VARIANT for any JSON");
          }
          return true;
        };
    return when(functions.udf(require, DataTypes.BooleanType).apply(fits), value);
  }
}
