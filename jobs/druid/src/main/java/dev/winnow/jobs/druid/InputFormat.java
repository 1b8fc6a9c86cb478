package dev.winnow.jobs.druid;

import dev.winnow.core.json.JsonSpec;
import dev.winnow.jobs.expression.FlattenSpec;
import dev.winnow.jobs.input.CsvDialect;
import dev.winnow.jobs.input.Format;
import dev.winnow.jobs.input.RawInput;
import dev.winnow.jobs.input.Source;
import dev.winnow.spark.read.StrictSession;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import org.jspecify.annotations.Nullable;

/**
 * An {@code inputFormat}, of a task or of {@code EXTERN}.
 *
 * @param dialect null unless it is delimited text
 */
record InputFormat(
    Format format, @Nullable CsvDialect dialect, FlattenSpec flatten, boolean binaryAsString) {
  static InputFormat parse(JsonSpec spec) {
    List<String> formats = Stream.of(Format.values()).map(Format::word).toList();
    Format format = Format.of(spec.required().get("type").oneOf("input format", formats));
    boolean isDelimited = format == Format.CSV || format == Format.TSV;
    if (!isDelimited) {
      spec.allowing(
          "type",
          "keepNullColumns",
          "assumeNewlineDelimited",
          "useJsonNodeReader",
          "binaryAsString",
          "featureSpec",
          "flattenSpec");
      spec.get("featureSpec").requireEmpty();
    }
    return new InputFormat(
        format,
        isDelimited ? dialect(spec, format) : null,
        new FlattenSpec(spec.get("flattenSpec")),
        spec.get("binaryAsString").flag(false));
  }

  private static CsvDialect dialect(JsonSpec spec, Format format) {
    spec.allowing(
        "type",
        "columns",
        "findColumnsFromHeader",
        "hasHeaderRow",
        "skipHeaderRows",
        "listDelimiter",
        "delimiter",
        "tryParseNumbers");
    spec.get("tryParseNumbers").requireEmpty();
    boolean hasHeader =
        spec.get("findColumnsFromHeader").flag(spec.get("hasHeaderRow").flag(false));
    List<String> columns = hasHeader ? List.of() : spec.get("columns").texts();
    if (!hasHeader && columns.isEmpty()) {
      throw spec.refuse("nothing names the columns", "Give columns, or set findColumnsFromHeader");
    }
    String separator = spec.get("delimiter").text(format == Format.CSV ? "," : "\t");
    String listDelimiter = spec.get("listDelimiter").text("\u0001");
    if (separator.length() != 1 || listDelimiter.isEmpty()) {
      throw spec.refuse(
          "its delimiter is not one character, or its listDelimiter is empty", "Mend it");
    }
    long skipped = spec.get("skipHeaderRows").optional().map(rows -> rows.number(0)).orElse(0L);
    int skippedLines = (int) Math.min(skipped, Integer.MAX_VALUE);
    // In Druid's tsv a quote is an ordinary character.
    return new CsvDialect(
        separator.charAt(0),
        format == Format.CSV,
        false,
        false,
        skippedLines,
        0,
        columns,
        listDelimiter);
  }

  RawInput read(SparkSession spark, List<Source> files, boolean skipsBadLines) {
    if (dialect != null) {
      return RawInput.ofCsv(spark, files, dialect);
    }
    if (format == Format.JSON) {
      return RawInput.ofJson(spark, files, skipsBadLines, flatten::extract);
    }
    SparkSession reading = StrictSession.of(spark);
    reading.conf().set(SQLConf.PARQUET_BINARY_AS_STRING().key(), binaryAsString);
    return RawInput.ofParquet(reading, files, flatten.names().isEmpty() ? null : flatten::extract);
  }
}
