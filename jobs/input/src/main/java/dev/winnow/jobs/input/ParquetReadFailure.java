package dev.winnow.jobs.input;

import dev.winnow.core.InvalidInputException;
import dev.winnow.spark.execution.SparkErrors;
import dev.winnow.spark.schema.Catalyst;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Finds the column that made a Parquet file fail in Spark, whose own error names only the file. It
 * reads the file again with half of the columns at a time.
 */
public final class ParquetReadFailure {
  private final Source file;
  private final ParquetFooter footer;
  private final ParquetReader reader;

  private ParquetReadFailure(SparkSession spark, Source file) {
    this.file = file;
    this.footer = ParquetFooter.read(file);
    this.reader = new ParquetReader(spark, footer.isVectorizable());
  }

  /** Does work that reads some files. If it fails in one of their columns, the error names that. */
  public static <T> T explaining(SparkSession spark, List<Source> files, Supplier<T> work) {
    try {
      return work.get();
    } catch (Exception failure) {
      // Spark's checked exceptions come through Scala undeclared.
      Optional<InvalidInputException> explained =
          SparkErrors.unreadFile(failure)
              .flatMap(path -> files.stream().filter(file -> file.path().equals(path)).findFirst())
              .flatMap(file -> new ParquetReadFailure(spark, file).search());
      if (explained.isPresent()) {
        throw explained.get();
      }
      throw failure;
    }
  }

  private Optional<InvalidInputException> search() {
    if (failureOf(List.of()).isPresent()) {
      // The file fails without any column, as it does if the storage is down.
      return Optional.empty();
    }
    List<StructField> suspects =
        List.of(
            ((StructType) ParquetSchemas.convert(file, reader.settings()).sparkType()).fields());
    while (suspects.size() > 1) {
      List<StructField> half = suspects.subList(0, suspects.size() / 2);
      suspects =
          failureOf(half).isPresent() ? half : suspects.subList(half.size(), suspects.size());
    }
    String column = suspects.get(0).name();
    return failureOf(suspects).map(failure -> describe(column, failure).at(file));
  }

  private Optional<Exception> failureOf(List<StructField> columns) {
    try {
      Catalyst.rdd(reader.read(file, DataTypes.createStructType(columns))).count();
      return Optional.empty();
    } catch (Exception e) {
      // Spark's checked exceptions come through Scala undeclared.
      return Optional.of(e);
    }
  }

  private BadRecordException describe(String column, Exception failure) {
    List<ColumnChunkMetaData> chunks =
        footer.chunks().stream()
            .filter(chunk -> chunk.getPath().toArray()[0].equals(column))
            .toList();
    if (chunks.stream().anyMatch(ColumnChunkMetaData::isEncrypted)) {
      return new BadRecordException(
          "its column '" + column + "' is encrypted", "Write a copy without encryption");
    }
    String codecs = listed(chunks.stream().map(ColumnChunkMetaData::getCodec));
    if (ExceptionUtils.getRootCause(failure) instanceof ClassNotFoundException) {
      return new BadRecordException(
          "its column '%s' is compressed with %s, for which Spark has no codec"
              .formatted(column, codecs),
          "Write the file again with ZSTD, SNAPPY or GZIP");
    }
    return new BadRecordException(
        "Spark cannot decode its column '%s' (type %s; encoding %s; codec %s): %s"
            .formatted(
                column,
                listed(
                    chunks.stream()
                        .map(chunk -> ParquetSchemas.describe(chunk.getPrimitiveType()))),
                listed(chunks.stream().flatMap(chunk -> chunk.getEncodings().stream())),
                codecs,
                ExceptionUtils.getRootCauseMessage(failure)),
        "Copy the file again if it is damaged, or write that column with another type or encoding");
  }

  private static String listed(Stream<?> items) {
    return items.map(String::valueOf).distinct().sorted().collect(Collectors.joining(", "));
  }
}
