package dev.winnow.core.splice;

import static dev.winnow.core.splice.ExampleFiles.open;
import static dev.winnow.core.splice.ExampleFiles.read;
import static dev.winnow.core.splice.PlainRewrite.REPLACER;
import static dev.winnow.core.splice.PlainRewrite.onlyStrings;
import static dev.winnow.core.splice.PlainRewrite.rewrite;
import static dev.winnow.core.splice.PlainRewrite.traces;
import static dev.winnow.core.splice.PlainRewrite.windows;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.core.storage.SealedOutput;
import dev.winnow.core.testing.Bytes;
import java.io.IOException;
import java.nio.IntBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.column.values.bloomfilter.BloomFilter;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.GroupWriter;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.filter2.predicate.FilterApi;
import org.apache.parquet.filter2.predicate.FilterPredicate;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.internal.column.columnindex.OffsetIndex;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.parquet.schema.Type;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.roaringbitmap.RoaringBitmap;

/** Holds the splicer against a plain rewrite, which edits row objects and writes them again. */
class SplicerTest {
  @Property(seed = "7", tries = 250, shrinking = net.jqwik.api.ShrinkingMode.OFF)
  void givesWhatAPlainRewriteGivesAndLeavesNoTrace(@ForAll Random random) throws IOException {
    RandomRows generator = new RandomRows(random);
    MessageType schema = generator.schema();
    List<Group> rows =
        IntStream.range(0, 1 + random.nextInt(900))
            .mapToObj(row -> generator.row(schema, row))
            .toList();
    Path directory = Files.createTempDirectory("splice");
    try {
      Path current =
          random.nextBoolean()
              ? write(directory.resolve("0"), schema, rows, random)
              : encode(directory.resolve("0"), schema, rows, 100 + random.nextInt(500));
      // Twice, because the second splice meets the first one's scrubbed dictionaries.
      for (int round = 1; round <= 2 && !rows.isEmpty(); round++) {
        FileEdit edit = randomEdit(schema, rows.size(), generator, random);
        List<Group> expected = rewrite(rows, edit);
        current = splice(current, edit, directory.resolve("spliced" + round));
        Path plain = write(directory.resolve("plain" + round), schema, expected, random);

        assertThat(read(current).toString()).isEqualTo(expected.toString());
        assertThat(summary(current)).isEqualTo(summary(plain));
        assertIndexesAreTrue(current);
        TrueIndexes.check(current);
        Set<String> gone = traces(rows);
        gone.removeAll(traces(expected));
        assertThat(windows(Bytes.everythingUnder(current), gone)).isEmpty();
        rows = expected;
      }
    } finally {
      for (Path file : Bytes.filesUnder(directory)) {
        Files.delete(file);
      }
      Files.delete(directory);
    }
  }

  @Test
  void copiesUntouchedPagesAndLeavesOutColumns(@TempDir Path directory) throws IOException {
    Path source = people(directory);
    Path output =
        splice(
            source,
            new FileEdit(RoaringBitmap.bitmapOf(0), Set.of("email"), List.of()),
            directory.resolve("out"));

    assertThat(read(output)).hasSize(999).first().hasToString("row: 1\nname: name1\n");
    assertThat(Bytes.found(source, "@example")).isTrue();
    assertThat(Bytes.found(output, "@example")).isFalse();
    try (ParquetFileReader reader = open(source)) {
      OffsetIndex pages = reader.readOffsetIndex(reader.getRowGroups().get(0).getColumns().get(1));
      int start = (int) pages.getOffset(1);
      // Without the page's header, which is written afresh.
      String secondPage =
          Bytes.latin(Files.readAllBytes(source))
              .substring(start + 30, start + pages.getCompressedPageSize(1));
      assertThat(Bytes.latin(Files.readAllBytes(output))).contains(secondPage);
    }
  }

  @Test
  void takesARemovedValueOutOfTheBloomFilter(@TempDir Path directory) throws IOException {
    Path output =
        splice(
            people(directory),
            FileEdit.removing(RoaringBitmap.bitmapOf(5)),
            directory.resolve("out"));

    try (ParquetFileReader reader = open(output)) {
      BloomFilter filter = reader.readBloomFilter(reader.getRowGroups().get(0).getColumns().get(1));
      assertThat(filter.findHash(filter.hash(Binary.fromString("name5")))).isFalse();
      assertThat(filter.findHash(filter.hash(Binary.fromString("name6")))).isTrue();
    }
  }

  @ParameterizedTest
  @CsvSource({"0.0,1.0,2.0", "-0.0,-2.0,-1.0", "3.0,1.0,2.0", "1.5,1.0,2.0", "NaN,1.0,2.0"})
  void aRemovedFloatIsNoLongerABound(
      double removed, double min, double max, @TempDir Path directory) throws IOException {
    MessageType schema = MessageTypeParser.parseMessageType("message m { required double x; }");
    List<Group> rows =
        DoubleStream.of(removed, min, max)
            .mapToObj(x -> new SimpleGroup(schema).append("x", x))
            .toList();
    Path output =
        splice(
            encode(directory.resolve("in"), schema, rows, 100),
            FileEdit.removing(RoaringBitmap.bitmapOf(0)),
            directory.resolve("out"));

    try (ParquetFileReader reader = open(output)) {
      var bounds = reader.getRowGroups().get(0).getColumns().get(0).getStatistics();
      assertThat(List.<Object>of(bounds.genericGetMin(), bounds.genericGetMax()))
          .containsExactly(min, max);
    }
  }

  @Test
  void refusesADamagedPage(@TempDir Path directory) throws IOException {
    Path source = people(directory);
    byte[] bytes = Files.readAllBytes(source);
    bytes[60]++;
    Files.write(source, bytes);

    assertThatThrownBy(
            () ->
                splice(
                    source,
                    FileEdit.removing(RoaringBitmap.bitmapOf(300)),
                    directory.resolve("out")))
        .hasMessageContaining("fails its checksum");
  }

  private static Path people(Path directory) throws IOException {
    MessageType schema =
        MessageTypeParser.parseMessageType(
            "message m { required int32 row; optional binary name (STRING); optional binary email"
                + " (STRING); }");
    Path file = directory.resolve("people");
    try (var writer = builder(file, schema).withPageRowCountLimit(100).build()) {
      for (int row = 0; row < 1000; row++) {
        writer.write(
            new SimpleGroup(schema)
                .append("row", row)
                .append("name", "name" + row)
                .append("email", row + "@example.org"));
      }
    }
    return file;
  }

  private static FileEdit randomEdit(
      MessageType schema, int rows, RandomRows generator, Random random) {
    List<FileEdit.Change> changes = new ArrayList<>();
    for (Type column : schema.getFields().subList(1, schema.getFieldCount())) {
      List<String> path = new ArrayList<>(List.of(column.getName()));
      Type field = column;
      while (!field.isPrimitive()
          && field.asGroupType().getFieldCount() == 2
          && random.nextBoolean()) {
        field = field.asGroupType().getType(random.nextInt(2));
        path.add(field.getName());
      }
      int choice = random.nextInt(4);
      if (choice == 0) {
        changes.add(new FileEdit.Blank(path, generator.someOf(rows)));
      } else if (choice == 1 && onlyStrings(field)) {
        changes.add(new FileEdit.Replace(path, generator.someOf(rows), REPLACER));
      }
    }
    return new FileEdit(generator.someOf(rows), Set.of(), changes);
  }

  /** Each column's count of entries and of nulls, and its bounds unless they are cut or NaN. */
  private static Map<String, String> summary(Path file) throws IOException {
    Map<String, String> summary = new TreeMap<>();
    try (ParquetFileReader reader = open(file)) {
      for (int column = 0;
          !reader.getRowGroups().isEmpty()
              && column < reader.getRowGroups().get(0).getColumns().size();
          column++) {
        Statistics<?> total = null;
        long entries = 0;
        for (BlockMetaData rowGroup : reader.getRowGroups()) {
          ColumnChunkMetaData chunk = rowGroup.getColumns().get(column);
          entries += chunk.getValueCount();
          total = total == null ? Statistics.createStats(chunk.getPrimitiveType()) : total;
          total.mergeStatistics(chunk.getStatistics());
        }
        boolean exact =
            !Set.of("FLOAT", "DOUBLE", "BINARY")
                .contains(total.type().getPrimitiveTypeName().name());
        summary.put(total.type().getName(), entries + " " + (exact ? total : total.getNumNulls()));
      }
    }
    return summary;
  }

  /** A filter for any surviving value of a flat column must not be pruned away from its row. */
  private static void assertIndexesAreTrue(Path file) throws IOException {
    List<Group> rows = read(file);
    for (int at = 0; at < rows.size(); at += 1 + rows.size() / 4) {
      Group row = rows.get(at);
      FilterPredicate filter = FilterApi.eq(FilterApi.intColumn("row"), row.getInteger(0, 0));
      for (int index = 1; index < row.getType().getFieldCount(); index++) {
        Type type = row.getType().getType(index);
        boolean isNull = row.getFieldRepetitionCount(index) == 0;
        String name = type.getName();
        FilterPredicate equal =
            !type.isPrimitive()
                ? filter
                : switch (type.asPrimitiveType().getPrimitiveTypeName()) {
                  case BOOLEAN ->
                      FilterApi.eq(
                          FilterApi.booleanColumn(name), isNull ? null : row.getBoolean(index, 0));
                  case INT32 ->
                      FilterApi.eq(
                          FilterApi.intColumn(name), isNull ? null : row.getInteger(index, 0));
                  case INT64 ->
                      FilterApi.eq(
                          FilterApi.longColumn(name), isNull ? null : row.getLong(index, 0));
                  case FLOAT ->
                      FilterApi.eq(
                          FilterApi.floatColumn(name), isNull ? null : row.getFloat(index, 0));
                  case DOUBLE ->
                      FilterApi.eq(
                          FilterApi.doubleColumn(name), isNull ? null : row.getDouble(index, 0));
                  default ->
                      FilterApi.eq(
                          FilterApi.binaryColumn(name), isNull ? null : row.getBinary(index, 0));
                };
        filter = FilterApi.and(filter, equal);
      }
      assertThat(read(file, org.apache.parquet.filter2.compat.FilterCompat.get(filter)).toString())
          .contains(row.toString());
    }
  }

  private static ExampleParquetWriter.Builder builder(Path file, MessageType schema) {
    return ExampleParquetWriter.builder(new LocalOutputFile(file))
        .withCompressionCodec(SegmentEncoding.CODEC)
        .withColumnIndexTruncateLength(64)
        .withStatisticsTruncateLength(64)
        .withConf(new PlainParquetConfiguration())
        .withType(schema)
        .withBloomFilterEnabled(true)
        .withMaxBloomFilterBytes(4096)
        .withMinRowCountForPageSizeCheck(1);
  }

  private static Path write(Path file, MessageType schema, List<Group> rows, Random random)
      throws IOException {
    try (var writer =
        builder(file, schema)
            .withPageRowCountLimit(20 + random.nextInt(100))
            .withRowGroupRowCountLimit(100 + random.nextInt(500))
            .withDictionaryPageSize(random.nextBoolean() ? 400 : 100_000)
            .build()) {
      for (Group row : rows) {
        writer.write(row);
      }
    }
    return file;
  }

  /** With Winnow's own encoder, where {@link #write} uses Parquet's. */
  private static Path encode(Path file, MessageType schema, List<Group> rows, int rowGroupRows)
      throws IOException {
    try (Splicer splicer = new Splicer(sealed(file), schema)) {
      for (int from = 0; from < rows.size(); from += rowGroupRows) {
        RowGroupWriter rowGroup =
            splicer.newRowGroup(
                Set.of(schema.getFieldName(Math.min(1, schema.getFieldCount() - 1))));
        RecordConsumer shredder =
            new ColumnIOFactory().getColumnIO(schema).getRecordWriter(rowGroup);
        rows.subList(from, Math.min(rows.size(), from + rowGroupRows))
            .forEach(new GroupWriter(shredder, schema)::write);
        shredder.flush();
        splicer.append(rowGroup);
      }
      splicer.finish(Map.of());
    }
    return file;
  }

  private static SealedOutput sealed(Path file) {
    return new SealedOutput(() -> Files.newOutputStream(file));
  }

  @Test
  void storesManyLongsAsDeltasInItsOwnFilesAlone(@TempDir Path directory) throws Exception {
    MessageType schema =
        MessageTypeParser.parseMessageType(
            "message m { required int32 row; optional int64 time; repeated int64 ids; }");
    Random random = new Random(1);
    List<Group> rows = new ArrayList<>();
    for (int row = 0; row < 20_500; row++) {
      Group group = new SimpleGroup(schema).append("row", row);
      random.longs(row % 3).forEach(id -> group.append("ids", id));
      rows.add(row % 10 == 0 ? group : group.append("time", 1_700_000_000_000L + row));
    }
    Path source = encode(directory.resolve("source"), schema, rows, rows.size());
    FileEdit edit =
        new FileEdit(
            RoaringBitmap.bitmapOf(1, 9_999, 20_499),
            Set.of(),
            List.of(new FileEdit.Blank(List.of("time"), RoaringBitmap.bitmapOf(2, 10_001))));
    Path own = splice(source, edit, directory.resolve("own"));
    Path foreign = directory.resolve("foreign");
    try (var out = Files.newOutputStream(foreign)) {
      Splicer.spliceForeign(new LocalInputFile(source), edit, out);
    }

    for (Path file : List.of(own, foreign)) {
      assertThat(read(file).toString()).isEqualTo(rewrite(rows, edit).toString());
      TrueIndexes.check(file);
      try (DuckDb duckDb = new DuckDb()) {
        assertThat(
                duckDb.rows(
                    "SELECT count(*), min(time - row), max(time - row) FROM read_parquet('"
                        + file
                        + "') WHERE time > 0"))
            .containsExactly(List.of("18445", "1700000000000", "1700000000000"));
      }
      try (ParquetFileReader reader = open(file)) {
        assertThat(
                reader
                    .getRowGroups()
                    .get(0)
                    .getColumns()
                    .get(1)
                    .getEncodings()
                    .contains(org.apache.parquet.column.Encoding.DELTA_BINARY_PACKED))
            .isEqualTo(file.equals(own));
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "a hmac, false",
    "a hmac:, true",
    "a z, true",
    "hmac:1 hmac:2, true",
    "hmac:é z, true",
    "hmac; z, false",
    "é ü, false",
    "HMAC:1, false",
    "'', false"
  })
  void tellsFromItsFooterWhetherAStringMayHaveAPrefix(
      String values, boolean may, @TempDir Path directory) throws IOException {
    MessageType schema =
        MessageTypeParser.parseMessageType("message m { optional binary text (STRING); }");
    List<Group> rows = new ArrayList<>(List.of(new SimpleGroup(schema), new SimpleGroup(schema)));
    Pattern.compile("\\S+")
        .matcher(values)
        .results()
        .forEach(value -> rows.add(new SimpleGroup(schema).append("text", value.group())));

    try (SourceFile source =
        SourceFile.open(new LocalInputFile(encode(directory.resolve("file"), schema, rows, 2)))) {
      assertThat(source.mayHavePrefix("text", "hmac:")).isEqualTo(may);
      assertThat(source.mayHavePrefix("unknown", "hmac:")).isTrue();
    }
  }

  @Test
  void keepsADictionaryOnlyWhereItPays(@TempDir Path directory) throws IOException {
    MessageType schema =
        MessageTypeParser.parseMessageType(
            "message m { required int32 row; optional binary outgrown (STRING); optional binary"
                + " late (STRING); optional binary few (STRING); optional binary turns (STRING);"
                + " optional binary never (STRING); }");
    String padding = "x".repeat(300);
    List<Group> rows =
        IntStream.range(0, 45_000)
            .mapToObj(
                row ->
                    new SimpleGroup(schema)
                        .append("row", row)
                        .append("outgrown", row / 3 + padding)
                        .append("late", row * 9 / 10 + "")
                        .append("few", "f" + row % 3)
                        .append("turns", "the device with the number " + row % 21_000))
            .toList();
    Path file = encode(directory.resolve("file"), schema, rows, rows.size());

    assertThat(read(file).toString()).isEqualTo(rows.toString());
    assertIndexesAreTrue(file);
    try (SourceFile source = SourceFile.open(new LocalInputFile(file))) {
      assertThat(source.rowGroups().get(0).getColumns())
          .extracting(
              chunk ->
                  chunk.getEncodingStats().hasDictionaryEncodedPages()
                      + " "
                      + chunk.getEncodingStats().hasNonDictionaryEncodedPages())
          .containsExactly(
              "false true", "true true", "false true", "true false", "true false", "false true");
      assertThat(
              ColumnLookup.find(
                  source, "outgrown", List.of("1", 14_900 + padding, "1", 1 + padding), 6))
          .contains(
              new ColumnLookup.Found(
                  RoaringBitmap.bitmapOf(3, 4, 5, 44_700, 44_701, 44_702),
                  IntBuffer.wrap(new int[] {3, 3, 3, 1, 1, 1})));
      assertThat(ColumnLookup.find(source, "row", List.of(7, -1), 1).orElseThrow().rows())
          .containsExactly(7);
      assertThat(ColumnLookup.find(source, "row", List.of("7"), 1)).isEmpty();
      assertThat(ColumnLookup.find(source, "row", List.of(7, 8), 1)).isEmpty();
    }
  }

  @Test
  void givesUpADictionaryInTheMiddleOfAPageThatItIsCopying(@TempDir Path directory)
      throws IOException {
    MessageType schema =
        MessageTypeParser.parseMessageType("message m { optional binary id (STRING); }");
    List<Group> rows =
        IntStream.range(0, 130_000)
            .mapToObj(row -> new SimpleGroup(schema).append("id", "the visitor " + row))
            .toList();
    FileEdit edit =
        new FileEdit(
            new RoaringBitmap(),
            Set.of(),
            List.of(new FileEdit.Replace(List.of("id"), RoaringBitmap.bitmapOf(0), REPLACER)));

    Path output =
        splice(
            encode(directory.resolve("file"), schema, rows, rows.size()),
            edit,
            directory.resolve("out"));

    assertThat(read(output).toString()).isEqualTo(rewrite(rows, edit).toString());
  }

  private static Path splice(Path source, FileEdit edit, Path output) throws IOException {
    try (SourceFile file = SourceFile.open(new LocalInputFile(source))) {
      Splicer.splice(file, file.schema(), edit, sealed(output));
    }
    return output;
  }
}
