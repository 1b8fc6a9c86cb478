package dev.winnow.jobs.druid;

import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.json.JsonSpec;
import dev.winnow.core.time.Times;
import dev.winnow.jobs.druid.expression.Field;
import dev.winnow.jobs.druid.expression.TimeFunctions;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.time.ZoneOffset;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;

/** A {@code timestampSpec}: which field is the time, and how it is spelt. */
record TimestampSpec(String column, String format, @Nullable Long missingValue)
    implements Serializable {
  /** The power of ten that turns each unit into milliseconds. */
  private static final Map<String, Integer> UNITS =
      Map.of("posix", 3, "ruby", 3, "millis", 0, "micro", -3, "nano", -6);

  static TimestampSpec parse(JsonSpec spec) {
    spec.allowing("column", "format", "missingValue");
    JsonSpec format = spec.get("format");
    JsonSpec missing = spec.get("missingValue");
    String checked = format.isPresent() ? format.as(TimestampSpec::checkedFormat) : "auto";
    String column = spec.get("column").text("timestamp");
    return new TimestampSpec(
        column, checked, missing.isPresent() ? missing.as(Times::parse) : null);
  }

  private static String checkedFormat(String text) {
    boolean isName = text.matches("(?i)auto|iso|posix|ruby|millis|micro|nano");
    return isName ? text.toLowerCase(Locale.ROOT) : TimeFunctions.checkedPattern(text);
  }

  /** Each row's time in milliseconds, or null. A field of a time type is not parsed. */
  Column millis(Field field, boolean isTime) {
    UDF1<String, Long> read = this::read;
    Column parsed =
        isTime ? field.column() : functions.udf(read, DataTypes.LongType).apply(field.text());
    Column ifMissing = lit(missingValue).cast(DataTypes.LongType);
    return functions.when(field.column().isNull(), ifMissing).otherwise(parsed);
  }

  private @Nullable Long read(@Nullable String written) {
    if (written == null) {
      return null;
    }
    String text = written.strip();
    boolean isNumber = text.matches("-?\\d{1,22}(\\.\\d{1,12})?(E\\+?\\d{1,2})?");
    Integer power = format.equals("auto") && isNumber ? Integer.valueOf(0) : UNITS.get(format);
    if (power == null) {
      return TimeFunctions.parse(text, format.matches("auto|iso") ? "" : format, ZoneOffset.UTC);
    }
    if (!isNumber) {
      return null;
    }
    BigDecimal number = new BigDecimal(text);
    BigInteger millis =
        (format.equals("posix") ? number.setScale(0, RoundingMode.DOWN) : number)
            .scaleByPowerOfTen(power)
            .toBigInteger();
    return millis.bitLength() < Long.SIZE ? millis.longValue() : null;
  }
}
