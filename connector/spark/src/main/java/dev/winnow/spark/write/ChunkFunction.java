package dev.winnow.spark.write;

import dev.winnow.core.time.Granularity;
import dev.winnow.core.time.Interval;
import dev.winnow.spark.schema.TimeColumn;
import java.time.ZoneId;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.catalog.functions.BoundFunction;
import org.apache.spark.sql.connector.catalog.functions.ScalarFunction;
import org.apache.spark.sql.connector.catalog.functions.UnboundFunction;
import org.apache.spark.sql.connector.expressions.Expressions;
import org.apache.spark.sql.connector.expressions.Transform;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** {@code chunk(granularity, zone, time)}: the start of a row's chunk, by which writes shuffle. */
public final class ChunkFunction implements UnboundFunction {
  public static final String NAME = "chunk";

  static Transform of(Granularity granularity, TimeColumn time) {
    return Expressions.apply(
        NAME,
        Expressions.literal(granularity.name()),
        Expressions.literal(granularity.zone().getId()),
        WriteDistribution.reference(time.name()));
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public String description() {
    return "chunk(granularity, zone, time): the start of the time's chunk, in epoch milliseconds";
  }

  @Override
  public BoundFunction bind(StructType arguments) {
    if (arguments.size() != 3 || !TimeColumn.accepts(arguments.apply(2).dataType())) {
      throw new UnsupportedOperationException("Expected " + description());
    }
    return new Bound(new TimeColumn("time", arguments.apply(2).dataType()));
  }

  /** Spark gives each task its own copy, which remembers the last chunk that it worked out. */
  public static final class Bound implements ScalarFunction<Long> {
    private static final long serialVersionUID = 1;

    private final TimeColumn time;
    private transient @Nullable Last last;

    private record Last(
        UTF8String name, UTF8String zone, Granularity granularity, Interval chunk) {}

    Bound(TimeColumn time) {
      this.time = time;
    }

    @Override
    public @Nullable Long produceResult(InternalRow input) {
      if (input.anyNull()) {
        return null;
      }
      long millis = time.millis(input, 2);
      if (!TimeColumn.ROW_TIMES.contains(millis)) {
        return null;
      }
      UTF8String name = input.getUTF8String(0);
      UTF8String zone = input.getUTF8String(1);
      Last known = last;
      if (known == null || !known.name.equals(name) || !known.zone.equals(zone)) {
        Granularity granularity = Granularity.parse(name.toString(), ZoneId.of(zone.toString()));
        known = new Last(name.copy(), zone.copy(), granularity, granularity.chunk(millis));
      } else if (!known.chunk.contains(millis)) {
        known =
            new Last(known.name, known.zone, known.granularity, known.granularity.chunk(millis));
      }
      last = known;
      return known.chunk.start();
    }

    @Override
    public DataType[] inputTypes() {
      return new DataType[] {DataTypes.StringType, DataTypes.StringType, time.type()};
    }

    @Override
    public DataType resultType() {
      return DataTypes.LongType;
    }

    @Override
    public String name() {
      return NAME;
    }

    @Override
    public String canonicalName() {
      return "winnow." + NAME;
    }
  }
}
