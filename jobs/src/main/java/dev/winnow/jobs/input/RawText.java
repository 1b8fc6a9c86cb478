package dev.winnow.jobs.input;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.apache.spark.util.TaskFailureListener;
import org.jspecify.annotations.Nullable;

/**
 * Text files as rows of text, in which a record that cannot be read is a row too.
 *
 * @param layout null for JSON
 * @param byLines whether JSON has one record on each line, so that reading can go on after a bad
 *     one
 */
public record RawText(@Nullable CsvOptions layout, boolean byLines) implements Serializable {
  private static final int TASKS_PER_CORE = 8;
  private static final ArrayType TEXTS = DataTypes.createArrayType(DataTypes.StringType);

  /** A record, or why there is none. */
  private record Item(ObjectNode record, long line, @Nullable String problem) {}

  public RawInput read(SparkSession spark, List<Source> files) {
    JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
    JavaRDD<Source> sources =
        context.parallelize(
            files, Math.min(files.size(), TASKS_PER_CORE * context.defaultParallelism()));
    InferredType inferred = new InferredType();
    try {
      sources.map(this::survey).collect().forEach(inferred::merge);
    } catch (BadRecordException e) {
      throw e.at("the files in " + files.get(0).directory());
    }
    StructType types = inferred.structOfLists();
    StructType texts =
        DataTypes.createStructType(
            Stream.of(types.fields())
                .map(
                    field ->
                        DataTypes.createStructField(
                            field.name(),
                            isList(field.dataType()) ? TEXTS : DataTypes.StringType,
                            true))
                .toList());
    JavaRDD<InternalRow> rows = sources.flatMap(file -> rows(file, texts).iterator());
    StructType schema =
        texts.add(RawInput.PLACE, DataTypes.StringType).add(RawInput.PROBLEM, DataTypes.StringType);
    return new RawInput(
        ((org.apache.spark.sql.classic.SparkSession) spark)
            .internalCreateDataFrame(rows.rdd(), schema, false),
        types,
        true);
  }

  /** Anything more nested than a list of plain values is held as its JSON. */
  private static boolean isList(DataType type) {
    return type instanceof ArrayType array && array.elementType() instanceof AtomicType;
  }

  private InferredType survey(Source file) {
    InferredType inferred = new InferredType();
    try {
      items(file).forEach(item -> inferred.add(item.record));
    } catch (BadRecordException e) {
      throw e.at(file);
    }
    return inferred;
  }

  private Stream<InternalRow> rows(Source file, StructType texts) {
    Map<String, Integer> ordinals = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    IntStream.range(0, texts.size()).forEach(i -> ordinals.put(texts.apply(i).name(), i));
    String name = " of " + file;
    return items(file)
        .map(
            item -> {
              Object[] values = new Object[texts.size() + 2];
              String problem = item.problem;
              for (Map.Entry<String, JsonNode> field : item.record.properties()) {
                int ordinal = requireNonNull(ordinals.get(field.getKey()));
                JsonNode node = field.getValue();
                if (!node.isNull()) {
                  problem =
                      values[ordinal] == null
                          ? problem
                          : "it has '" + field.getKey() + "' twice, in different letter case";
                  values[ordinal] =
                      texts.apply(ordinal).dataType() instanceof ArrayType
                          ? new GenericArrayData(
                              (node.isArray() ? node.valueStream() : Stream.of(node))
                                  .map(RawText::text)
                                  .toArray())
                          : text(node);
                }
              }
              values[texts.size()] = UTF8String.fromString("line " + item.line + name);
              values[texts.size() + 1] = UTF8String.fromString(problem);
              return new GenericInternalRow(values);
            });
  }

  private static @Nullable UTF8String text(JsonNode node) {
    return node.isNull()
        ? null
        : UTF8String.fromString(node.isContainerNode() ? node.toString() : node.asText());
  }

  private Stream<Item> items(Source file) {
    RecordReader reader = open(file);
    TaskContext.get()
        .addTaskFailureListener((TaskFailureListener) (task, failure) -> close(reader, file));
    return Stream.generate(() -> next(reader, file))
        .takeWhile(Optional::isPresent)
        .map(Optional::orElseThrow);
  }

  private RecordReader open(Source file) {
    try {
      return layout != null
          ? DelimitedReader.open(file, layout)
          : byLines ? new JsonLines(TextFile.open(file)) : new JsonReader(TextFile.open(file));
    } catch (IOException | BadRecordException e) {
      throw SourceRecords.explain(e, file, file.toString());
    }
  }

  private Optional<Item> next(RecordReader reader, Source file) {
    try {
      ObjectNode record = reader.next();
      if (record == null) {
        close(reader, file);
        return Optional.empty();
      }
      return Optional.of(
          new Item(
              layout == null ? record : withLists(record, layout.listDelimiter()),
              reader.line(),
              null));
    } catch (IOException | UncheckedIOException | BadRecordException e) {
      if (e instanceof BadRecordException bad && bad.isSkippable()) {
        return Optional.of(
            new Item(JsonNodeFactory.instance.objectNode(), reader.line(), bad.getMessage()));
      }
      throw SourceRecords.explain(e, file, "line " + reader.line() + " of " + file);
    }
  }

  private static ObjectNode withLists(ObjectNode record, String delimiter) {
    for (Map.Entry<String, JsonNode> field : record.properties()) {
      if (field.getValue().asText().contains(delimiter)) {
        ArrayNode list = record.arrayNode();
        Stream.of(field.getValue().asText().split(Pattern.quote(delimiter), -1))
            .map(UntypedText::of)
            .forEach(list::add);
        field.setValue(list);
      }
    }
    return record;
  }

  private static void close(RecordReader reader, Source file) {
    try {
      reader.close();
    } catch (IOException e) {
      throw SourceRecords.explain(e, file, file.toString());
    }
  }
}
