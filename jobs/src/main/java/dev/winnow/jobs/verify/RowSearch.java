package dev.winnow.jobs.verify;

import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.StorageException;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Segment;
import dev.winnow.jobs.StrictSession;
import dev.winnow.jobs.request.Scope;
import dev.winnow.spark.read.Position;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.table.Inspector;
import dev.winnow.spark.table.StoredTable;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.spark.SparkThrowable;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF2;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.roaringbitmap.RoaringBitmap;
import scala.Tuple2;

/** Evaluates a request on every row of some files. */
final class RowSearch {
  private final Inspector inspector;
  private final Optional<Broadcast<Map<String, Long>>> purgedUntil;

  /** Rows of one file, which are all of a subject who came back or all not. */
  record Match(String file, boolean returned, RoaringBitmap rows) {}

  /** Takes the time of each requested subject's purge. */
  RowSearch(StoredTable table, Map<String, Long> purgedUntil) {
    this.inspector = table.in(StrictSession.of(table.spark())).format().inspector();
    this.purgedUntil =
        Optional.of(purgedUntil).filter(times -> !times.isEmpty()).map(table.context()::broadcast);
  }

  void search(Scope.Group group, Consumer<Match> found, Consumer<String> unreadable) {
    search(group, group.segments(), found, unreadable);
  }

  private void search(
      Scope.Group group, List<Segment> files, Consumer<Match> found, Consumer<String> unreadable) {
    if (files.isEmpty()) {
      return;
    }
    try {
      matches(group, files).forEach(found);
    } catch (Exception e) {
      // Spark's checked exceptions come through Scala undeclared.
      if (!isAboutAFile(e)) {
        throw e;
      }
      if (files.size() == 1) {
        unreadable.accept(files.get(0).content().file().path());
      } else {
        search(group, files.subList(0, files.size() / 2), found, unreadable);
        search(group, files.subList(files.size() / 2, files.size()), found, unreadable);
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

  private List<Match> matches(Scope.Group group, List<Segment> files) {
    List<Segment> unmasked =
        files.stream().map(file -> file.with(file.content().withMask(null))).toList();
    Dataset<Row> positions =
        group
            .filter()
            .apply(inspector.read(group.definition(), unmasked))
            .select(
                Position.SEGMENT.column(),
                returned(group.definition(), Columns.of(group.definition())),
                Position.ROW.column());
    return positions
        .toJavaRDD()
        .mapToPair(
            row ->
                new Tuple2<>(new Tuple2<>(row.getInt(0), row.getBoolean(1)), (int) row.getLong(2)))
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
        .map(
            match ->
                new Match(
                    files.get(match._1()._1()).content().file().path(),
                    match._1()._2(),
                    match._2()))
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
