package dev.winnow.jobs.input;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.winnow.core.InvalidInputException;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.TimeColumn;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** JSON, CSV and TSV files as rows, with one task for each file. */
record TextInput(SparkSession spark, List<Source> files, InputOptions options) {
  private static final int TASKS_PER_CORE = 8;

  /** What a first pass over some files found. */
  private record Survey(
      InferredType inferred, Map<String, TimeFormatInference> times, Set<String> notes)
      implements Serializable {
    static Survey empty(Collection<String> timeColumns) {
      Map<String, TimeFormatInference> times = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
      timeColumns.forEach(column -> times.put(column, new TimeFormatInference(column)));
      return new Survey(new InferredType(), times, new LinkedHashSet<>());
    }

    void add(Source file, boolean infersTypes) {
      try (SourceRecords records = new SourceRecords(file)) {
        Function<ObjectNode, Survey> take =
            record -> {
              if (infersTypes) {
                inferred.add(record);
              }
              for (Map.Entry<String, JsonNode> field : record.properties()) {
                TimeFormatInference inference = times.get(field.getKey());
                if (inference != null
                    && !field.getValue().isNull()
                    && !field.getValue().asText().isBlank()) {
                  inference.add(field.getValue().asText(), records::place);
                }
              }
              return this;
            };
        while (records.next(take).isPresent()) {
          records.note().ifPresent(notes::add);
        }
      }
    }

    void merge(Survey other) {
      inferred.merge(other.inferred);
      other.times.forEach(
          (column, inference) -> requireNonNull(times.get(column)).merge(inference));
      notes.addAll(other.notes);
    }
  }

  Input read() {
    Optional<ObjectNode> first = firstRecord();
    StructType known = options.schema();
    if (first.isEmpty() && known == null) {
      throw new InvalidInputException(
          "Cannot make a table from " + files.get(0),
          "it holds no rows",
          "Check the file, or use CREATE TABLE");
    }
    String time =
        first.map(this::timeColumn).orElse(Objects.requireNonNullElse(options.timeColumn(), ""));
    Set<String> toSurvey = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    if (known != null) {
      Stream.of(known.fields())
          .filter(field -> TimeColumn.accepts(field.dataType()))
          .forEach(field -> toSurvey.add(field.name()));
    }
    toSurvey.add(time);
    if (!options.timeFormat().equals(TimeFormat.AUTO)) {
      toSurvey.remove(time);
    }
    Survey survey = survey(List.copyOf(toSurvey), known == null);

    StructType schema = known != null ? known : withTime(survey.inferred.struct(), time);
    String timeName = Columns.find(schema, time).orElseThrow().name();
    Map<String, TimeFormat> formats = new HashMap<>(Map.of(timeName, options.timeFormat()));
    List<String> notes = new ArrayList<>(survey.notes);
    survey.times.forEach(
        (column, inference) -> {
          formats.put(column, inference.format());
          inference.note().ifPresent(notes::add);
        });
    RowConverter converter = new RowConverter(schema, timeName, formats);
    JavaRDD<InternalRow> rows = parallel().flatMap(file -> rows(file, converter));
    return new Input(
        ((org.apache.spark.sql.classic.SparkSession) spark)
            .internalCreateDataFrame(rows.rdd(), schema.asNullable(), false),
        timeName,
        notes);
  }

  private Optional<ObjectNode> firstRecord() {
    for (Source file : files) {
      try (SourceRecords records = new SourceRecords(file)) {
        Optional<ObjectNode> first = records.next(record -> record);
        if (first.isPresent()) {
          return first;
        }
      }
    }
    return Optional.empty();
  }

  private String timeColumn(ObjectNode first) {
    return TimeColumnChoice.choose(
        options.timeColumn(),
        first.propertyStream().map(Map.Entry::getKey).toList(),
        column -> TimeText.isWrittenTime(first.get(column).asText()));
  }

  private Survey survey(List<String> timeColumns, boolean infersTypes) {
    List<Survey> parts =
        parallel()
            .mapPartitions(
                some -> {
                  Survey part = Survey.empty(timeColumns);
                  some.forEachRemaining(file -> part.add(file, infersTypes));
                  return List.of(part).iterator();
                })
            .collect();
    Survey all = Survey.empty(timeColumns);
    try {
      parts.forEach(all::merge);
    } catch (BadRecordException e) {
      throw e.at("the files in " + files.get(0).directory());
    }
    return all;
  }

  private JavaRDD<Source> parallel() {
    JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
    return context.parallelize(
        files, Math.min(files.size(), TASKS_PER_CORE * context.defaultParallelism()));
  }

  private static StructType withTime(StructType inferred, String time) {
    return new StructType(
        Stream.of(inferred.fields())
            .map(
                field ->
                    field.name().equalsIgnoreCase(time)
                        ? DataTypes.createStructField(field.name(), DataTypes.TimestampType, true)
                        : field)
            .toArray(StructField[]::new));
  }

  private static Iterator<InternalRow> rows(Source file, RowConverter converter) {
    SourceRecords records = new SourceRecords(file);
    TaskContext.get()
        .addTaskCompletionListener(
            (org.apache.spark.util.TaskCompletionListener) task -> records.close());
    return Stream.generate(
            () -> {
              Optional<InternalRow> row = records.next(converter::row);
              if (row.isEmpty()) {
                records.close();
              }
              return row;
            })
        .takeWhile(Optional::isPresent)
        .map(Optional::orElseThrow)
        .iterator();
  }
}
