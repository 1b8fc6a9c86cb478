package dev.winnow.jobs.request;

import dev.winnow.core.model.Snapshot;
import dev.winnow.jobs.input.Format;
import dev.winnow.jobs.input.ParquetReadFailure;
import dev.winnow.jobs.input.Source;
import dev.winnow.jobs.input.SourceFiles;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.read.RowIdColumn;
import dev.winnow.spark.read.StrictSession;
import dev.winnow.spark.table.StoredTable;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.execution.datasources.DataSource;
import scala.collection.immutable.Seq;

/** Finds the files, the table or the view that an argument names. */
public record NamedInput(Warehouse warehouse) {
  private static final Pattern LIKE_A_PATH = Pattern.compile("(\\.{0,2}/|~/|\\w+://).*");

  /** Includes non-breaking and zero-width spaces, and the byte-order marks of joined files. */
  private static final Pattern SPACE_AROUND =
      Pattern.compile("^[\\s\\p{Z}\\p{Cf}]++|[\\s\\p{Z}\\p{Cf}]++$");

  /** Empty if the text is not like a path; an error if it is, and there is no such file. */
  public Optional<List<Source>> files(String text) {
    boolean isPath =
        LIKE_A_PATH.matcher(text).matches()
            || Format.ofFile(text).isPresent()
            || (!text.contains(":") && warehouse.directory().at(text).exists(""));
    return isPath
        ? Optional.of(SourceFiles.list(warehouse.directory(), text, null, Format.CSV).files())
        : Optional.empty();
  }

  /** What a function reads from the rows of some files, if all are Parquet. */
  public <T> Optional<T> parquet(List<Source> files, Function<Dataset<Row>, T> read) {
    if (!files.stream().allMatch(file -> file.format() == Format.PARQUET)) {
      return Optional.empty();
    }
    SparkSession spark = StrictSession.of(warehouse.spark());
    DataFrameReader reader =
        spark.read().option(DataSource.GLOB_PATHS_KEY(), false).option("mergeSchema", true);
    String[] paths = files.stream().map(file -> file.path().toString()).toArray(String[]::new);
    return Optional.of(
        ParquetReadFailure.explaining(spark, files, () -> read.apply(reader.parquet(paths))));
  }

  /** The warehouse's own table of some name, unless a temporary view hides it. */
  public Optional<StoredTable> table(String name) {
    return parts(name)
        .filter(
            parts ->
                !warehouse.spark().sessionState().catalog().isTempView(parts)
                    && warehouse.canName(name))
        .map(parts -> warehouse.table(name))
        .filter(table -> table.state().definition().isPresent());
  }

  /** The rows of a view or of a table in any catalog. */
  public Optional<Dataset<Row>> relation(String name) {
    Optional<StoredTable> own = table(name);
    if (own.isPresent()) {
      Snapshot snapshot = own.get().snapshot();
      Dataset<Row> rows = own.get().format().read(snapshot.definition(), snapshot.segments());
      return Optional.of(rows.drop(RowIdColumn.SEGMENT.name(), RowIdColumn.ROW.name()));
    }
    return parts(name)
        .filter(parts -> parts.size() <= 3)
        .map(QuotingUtils::quoteNameParts)
        .filter(this::exists)
        .map(warehouse.spark()::table)
        .map(StrictSession::adopt);
  }

  private static Optional<Seq<String>> parts(String name) {
    return Optional.of(name)
        .filter(text -> text.matches("[\\w`.-]+") && !text.matches(".*\\.\\..*|\\..*|.*\\."))
        .map(UnresolvedAttribute::parseAttributeName);
  }

  private boolean exists(String name) {
    try {
      return warehouse.spark().catalog().tableExists(name);
    } catch (Exception e) {
      // Spark's own catalog refuses, undeclared, the names that it could not hold.
      if (e instanceof AnalysisException) {
        return false;
      }
      throw e;
    }
  }

  /** A cell without the space around it, as a file or a person may have put it there. */
  public static String trimmed(String text) {
    boolean isBare =
        text.isEmpty()
            || (Character.isLetterOrDigit(text.charAt(0))
                && Character.isLetterOrDigit(text.charAt(text.length() - 1)));
    return isBare ? text : SPACE_AROUND.matcher(text).replaceAll("");
  }

  /** What is left of a heading when letter case and separators do not count. */
  public static String squeezed(String heading) {
    return trimmed(heading).toLowerCase(Locale.ROOT).replaceAll("[\\s_-]", "");
  }
}
