package dev.winnow.jobs.verify;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.StorageException;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Segment;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.Remnant;
import dev.winnow.jobs.StrictSession;
import dev.winnow.jobs.request.Scope;
import dev.winnow.spark.read.Position;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.table.StoredTable;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkThrowable;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF2;
import org.apache.spark.sql.execution.datasources.DataSource;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.roaringbitmap.RoaringBitmap;
import scala.Tuple2;

/** Evaluates a request on every row of some files, through Spark's own Parquet source. */
final class RowSearch {
  private static final String FILE = Columns.RESERVED_PREFIX + "file";
  private static final String ROW = Position.ROW.name();

  private final SparkSession spark;
  private final StoredTable table;
  private final Optional<Broadcast<Map<String, Long>>> purgedUntil;

  /** Rows of one file, which are all of a subject who came back or all not. */
  record Match(String file, boolean returned, RoaringBitmap rows) {}

  /** Takes the time of each requested subject's purge. */
  RowSearch(StoredTable table, Map<String, Long> purgedUntil) {
    this.spark = StrictSession.of(table.spark());
    this.table = table;
    this.purgedUntil =
        Optional.of(purgedUntil).filter(times -> !times.isEmpty()).map(table.context()::broadcast);
    // No statistic or index is trusted to say that a row is not there.
    spark.conf().set(SQLConf.PARQUET_FILTER_PUSHDOWN_ENABLED().key(), false);
    spark.conf().set(SQLConf.PARQUET_FIELD_ID_READ_ENABLED().key(), false);
    spark.conf().set(SQLConf.IGNORE_MISSING_PARQUET_FIELD_ID().key(), true);
  }

  void search(Scope.Group group, Consumer<Match> found, Consumer<String> unreadable) {
    Map<Boolean, List<Segment>> isRemnant =
        group.segments().stream()
            .collect(
                Collectors.partitioningBy(
                    segment -> Remnant.of(segment.content().file().path()).isPresent()));
    isRemnant.forEach(
        (remnant, files) ->
            search(
                some -> remnant ? ofRemnants(group, some) : ofFiles(group, some),
                files,
                found,
                unreadable));
  }

  private void search(
      Function<List<Segment>, List<Match>> matches,
      List<Segment> files,
      Consumer<Match> found,
      Consumer<String> unreadable) {
    if (files.isEmpty()) {
      return;
    }
    try {
      matches.apply(files).forEach(found);
    } catch (Exception e) {
      // Spark's checked exceptions come through Scala undeclared.
      if (!isAboutAFile(e)) {
        throw e;
      }
      if (files.size() == 1) {
        unreadable.accept(files.get(0).content().file().path());
      } else {
        search(matches, files.subList(0, files.size() / 2), found, unreadable);
        search(matches, files.subList(files.size() / 2, files.size()), found, unreadable);
      }
    }
  }

  private static boolean isAboutAFile(Throwable thrown) {
    return Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
        .anyMatch(
            cause ->
                cause instanceof StorageException
                    || (cause instanceof SparkThrowable spark
                        && String.valueOf(spark.getCondition())
                            .matches("FAILED_READ_FILE.*|PATH_NOT_FOUND")));
  }

  /**
   * Spark's source has no path for an old version of a file, so Winnow's reader takes its place.
   */
  private List<Match> ofRemnants(Scope.Group group, List<Segment> versions) {
    Dataset<Row> rows = table.in(spark).format().read(group.definition(), versions);
    return matches(
        group,
        rows.withColumn(FILE, Position.SEGMENT.column().cast(DataTypes.StringType)),
        index -> versions.get(Integer.parseInt(index)).content().file().path());
  }

  private List<Match> ofFiles(Scope.Group group, List<Segment> files) {
    Directory directory = table.directory();
    Columns columns = Columns.of(group.definition());
    StructType stored = columns.stored();
    StructType schema = columns.schema();
    Dataset<Row> raw =
        spark
            .read()
            .schema(stored)
            .option(DataSource.GLOB_PATHS_KEY(), false)
            .parquet(
                files.stream()
                    .map(file -> directory.resolve(file.content().file().path()).toString())
                    .toArray(String[]::new));
    List<Column> named = new ArrayList<>();
    for (int i = 0; i < schema.size(); i++) {
      named.add(
          Catalyst.column(stored.apply(i).name())
              .cast(schema.apply(i).dataType())
              .as(schema.apply(i).name()));
    }
    named.add(raw.metadataColumn("_metadata").getField("file_path").as(FILE));
    named.add(raw.metadataColumn("_metadata").getField("row_index").as(ROW));
    int prefix = directory.root().toUri().getPath().length() + 1;
    return matches(
        group,
        raw.select(named.toArray(Column[]::new)),
        uri -> URI.create(uri).getPath().substring(prefix));
  }

  /** The function gives a file's path in the table, from the way in which the rows name it. */
  private List<Match> matches(Scope.Group group, Dataset<Row> rows, UnaryOperator<String> pathOf) {
    Dataset<Row> positions =
        group
            .filter()
            .apply(rows)
            .select(
                col(FILE), returned(group.definition(), Columns.of(group.definition())), col(ROW));
    return positions
        .toJavaRDD()
        .mapToPair(
            row ->
                new Tuple2<>(
                    new Tuple2<>(row.getString(0), row.getBoolean(1)), (int) row.getLong(2)))
        .aggregateByKey(
            new RoaringBitmap(),
            1,
            (found, position) -> {
              found.add(position.intValue());
              return found;
            },
            (left, right) -> RoaringBitmap.or(left, right))
        .collect()
        .stream()
        .map(match -> new Match(pathOf.apply(match._1()._1()), match._1()._2(), match._2()))
        .toList();
  }

  private Column returned(Definition definition, Columns columns) {
    if (purgedUntil.isEmpty() || definition.settings().subject().isEmpty()) {
      return lit(false);
    }
    Broadcast<Map<String, Long>> until = purgedUntil.get();
    UDF2<String, Long, Boolean> isLater =
        (subject, micros) ->
            micros != null
                && Math.floorDiv(micros, 1000)
                    > until.value().getOrDefault(subject, Long.MAX_VALUE);
    return functions
        .udf(isLater, DataTypes.BooleanType)
        .apply(
            Catalyst.column(definition.settings().subject().get()).cast(DataTypes.StringType),
            columns.time().microsColumn());
  }
}
