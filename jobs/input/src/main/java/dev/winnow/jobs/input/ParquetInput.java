package dev.winnow.jobs.input;

import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.udf;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.winnow.core.splice.SourceFile;
import dev.winnow.core.storage.ParquetFiles;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.TimeColumn;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.TimestampLogicalTypeAnnotation;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.execution.datasources.DataSource;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Parquet files as rows: each group with one schema is read by Spark, and all are then widened. */
final class ParquetInput {
  private static final long LARGEST_EXACT_DOUBLE = 1L << 53;
  private static final int FOOTERS_PER_TASK = 50;

  private final SparkSession spark;
  private final List<Source> files;
  private final InputOptions options;
  private final List<String> notes = new ArrayList<>();

  /** Files with the same schema. Errors name the first. */
  private record Group(Source first, Dataset<Row> rows) {}

  ParquetInput(SparkSession session, List<Source> files, InputOptions options) {
    this.spark = ((org.apache.spark.sql.classic.SparkSession) session).cloneSession();
    this.files = files;
    this.options = options;
    spark.conf().set(SQLConf.LEGACY_PARQUET_NANOS_AS_LONG().key(), true);
  }

  /** The rows with every column as it is, the time too. */
  Dataset<Row> readRaw() {
    return union(groups(), null);
  }

  Input read() {
    List<Group> groups = groups();
    StructType first = groups.get(0).rows.schema();
    String time =
        TimeColumnChoice.choose(
            options.timeColumn(),
            List.of(first.fieldNames()),
            name -> TimeColumn.accepts(first.apply(name).dataType()));
    Dataset<Row> rows =
        union(groups.stream().map(group -> withTime(group, time)).toList(), options.schema());
    String timeName = Columns.find(rows.schema(), time).orElseThrow().name();
    return new Input(rows, timeName, notes.stream().distinct().toList());
  }

  private static Dataset<Row> union(List<Group> groups, @Nullable StructType known) {
    StructType schema = known != null ? known.asNullable() : new StructType();
    for (Group group : groups) {
      try {
        if (known != null) {
          TypeWidening.requireFit(group.rows.schema(), known, List.of());
        } else {
          schema = (StructType) TypeWidening.widen(schema, group.rows.schema(), List.of());
        }
      } catch (BadRecordException e) {
        throw e.at(group.first);
      }
    }
    Predicate<StructField> isUntyped = field -> field.dataType() instanceof NullType;
    StructType target =
        known != null
            ? schema
            : TypeWidening.retype(schema.asNullable(), isUntyped, DataTypes.StringType);
    return groups.stream()
        .map(group -> conform(group, target))
        .reduce(Dataset::union)
        .orElseThrow();
  }

  private List<Group> groups() {
    List<String> schemas =
        JavaSparkContext.fromSparkContext(spark.sparkContext())
            .parallelize(files, 1 + files.size() / FOOTERS_PER_TASK)
            .map(file -> footerSchema(file).getFields().toString())
            .collect();
    Map<String, List<Source>> alike = new LinkedHashMap<>();
    InferredType partitions = new InferredType();
    for (int i = 0; i < files.size(); i++) {
      alike.computeIfAbsent(schemas.get(i), schema -> new ArrayList<>()).add(files.get(i));
      ObjectNode values = JsonNodeFactory.instance.objectNode();
      Source.partitions(files.get(i).path())
          .forEach((name, value) -> values.set(name, UntypedText.of(value)));
      partitions.add(values);
    }
    return alike.values().stream().map(group -> read(group, partitions.struct())).toList();
  }

  private static MessageType footerSchema(Source file) {
    try (SourceFile footer =
        SourceFile.open(ParquetFiles.input(file.directory(), file.name(), file.bytes()))) {
      return footer.schema();
    } catch (IOException | RuntimeException e) {
      throw new BadRecordException(
              "it is not a whole Parquet file", "Check the file and its format")
          .at(file);
    }
  }

  private Group read(List<Source> alike, StructType partitions) {
    String[] paths = alike.stream().map(file -> file.path().toString()).toArray(String[]::new);
    Dataset<Row> rows = spark.read().option(DataSource.GLOB_PATHS_KEY(), false).parquet(paths);
    Column path = rows.metadataColumn("_metadata").getField("file_path");
    Map<String, Column> changed = new LinkedHashMap<>();
    for (StructField partition : partitions.fields()) {
      if (Columns.find(rows.schema(), partition.name()).isEmpty()) {
        Optional<DataType> inTable =
            Optional.ofNullable(options.schema())
                .flatMap(known -> Columns.find(known, partition.name()))
                .map(StructField::dataType);
        Column text = udf(new PartitionValue(partition.name()), DataTypes.StringType).apply(path);
        changed.put(partition.name(), text.cast(inTable.orElse(partition.dataType())));
      }
    }
    for (Type field : footerSchema(alike.get(0)).getFields()) {
      if (field.getLogicalTypeAnnotation() instanceof TimestampLogicalTypeAnnotation stamp
          && stamp.getUnit() == LogicalTypeAnnotation.TimeUnit.NANOS) {
        Column micros = functions.call_function("div", Catalyst.column(field.getName()), lit(1000));
        changed.put(field.getName(), functions.timestamp_micros(micros));
        notes.add("Times in nanoseconds were cut to microseconds.");
      }
    }
    return new Group(alike.get(0), rows.withColumns(changed));
  }

  /** Spark's own discovery would turn 007 into 7, and fails on directories of uneven depth. */
  private static final class PartitionValue implements UDF1<String, String> {
    private static final long serialVersionUID = 1;

    private final String name;
    private String file = "";
    private @Nullable String value;

    PartitionValue(String name) {
      this.name = name;
    }

    @Override
    public @Nullable String call(String uri) {
      if (!uri.equals(file)) {
        file = uri;
        value =
            Source.partitions(new Path(URI.create(uri))).entrySet().stream()
                .filter(partition -> partition.getKey().equalsIgnoreCase(name))
                .map(Map.Entry::getValue)
                .filter(text -> !text.isEmpty())
                .findFirst()
                .orElse(null);
      }
      return value;
    }
  }

  /** A time column of numbers or text is read as that of a text file would be. */
  private Group withTime(Group group, String time) {
    StructField field = Columns.find(group.rows.schema(), time).orElse(null);
    if (field == null) {
      throw new BadRecordException("it has no column '" + time + "'", "Give every row a time")
          .at(group.first);
    }
    if (TimeColumn.accepts(field.dataType())) {
      return group;
    }
    Column text = Catalyst.column(field.name()).cast(DataTypes.StringType);
    String place = group.first + " or a file like it";
    TimeFormat format =
        options.timeFormat().equals(TimeFormat.AUTO)
            ? inferFormat(group.rows.select(text).na().drop(), time, place)
            : options.timeFormat();
    UDF1<String, Long> parse =
        value -> {
          try {
            return value == null ? null : format.micros(time, value);
          } catch (BadRecordException e) {
            throw e.at(place);
          }
        };
    Column parsed = functions.timestamp_micros(udf(parse, DataTypes.LongType).apply(text));
    return new Group(group.first, group.rows.withColumn(field.name(), parsed));
  }

  private TimeFormat inferFormat(Dataset<Row> texts, String time, String place) {
    FlatMapFunction<Iterator<Row>, TimeFormatInference> infer =
        rows -> {
          TimeFormatInference part = new TimeFormatInference(time);
          try {
            rows.forEachRemaining(row -> part.add(row.getString(0), () -> place));
          } catch (BadRecordException e) {
            throw e.at(place);
          }
          return List.of(part).iterator();
        };
    TimeFormatInference inference = new TimeFormatInference(time);
    try {
      texts.toJavaRDD().mapPartitions(infer).collect().forEach(inference::merge);
    } catch (BadRecordException e) {
      throw e.at(place);
    }
    inference.note().ifPresent(notes::add);
    return inference.format();
  }

  private static Dataset<Row> conform(Group group, StructType target) {
    for (StructField field : group.rows.schema().fields()) {
      if (field.dataType() instanceof LongType
          && Columns.find(target, field.name()).orElseThrow().dataType() instanceof DoubleType
          && !fitsDouble(group.rows, Catalyst.column(field.name()))) {
        throw new BadRecordException(
                "its column '%s' has whole numbers that the DOUBLE of other rows cannot hold"
                    .formatted(field.name()),
                "Load those files apart")
            .at(group.first);
      }
    }
    return group.rows.to(target);
  }

  private static boolean fitsDouble(Dataset<Row> rows, Column longs) {
    Column isExact = longs.between(-LARGEST_EXACT_DOUBLE, LARGEST_EXACT_DOUBLE);
    return rows.filter(functions.not(isExact)).isEmpty();
  }
}
