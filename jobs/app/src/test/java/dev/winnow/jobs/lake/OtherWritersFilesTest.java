package dev.winnow.jobs.lake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.winnow.core.testing.Bytes;
import dev.winnow.jobs.ingest.ExampleParquet;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.DictionaryEncoding;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.ParquetReader;
import org.apache.parquet.hadoop.example.GroupReadSupport;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.spark.sql.Encoders;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The jobs on files that Spark would not write, and some of which it cannot read. */
class OtherWritersFilesTest extends LakeTest {
  private static final String ID = "123e4567-e89b-12d3-a456-426614174000";

  static Stream<Path> publicFiles() {
    List<Path> files =
        Bytes.filesUnder(Path.of(System.getProperty("basedir", "."), "../../../shared/parquet"));
    assumeTrue(!files.isEmpty() || System.getenv("WINNOW_REQUIRE_SHARED") != null);
    return files.stream().filter(file -> file.toString().endsWith(".parquet"));
  }

  /** As parquet-java's own example reader gives them. */
  private static List<Group> groups(Path file) throws IOException {
    List<Group> rows = new ArrayList<>();
    if (Files.exists(file)) {
      try (ParquetReader<Group> reader =
          ParquetReader.builder(new GroupReadSupport(), new org.apache.hadoop.fs.Path(file.toUri()))
              .build()) {
        for (Group row = reader.read(); row != null; row = reader.read()) {
          rows.add(row);
        }
      }
    }
    return rows;
  }

  @ParameterizedTest
  @MethodSource("publicFiles")
  void aPurgeByEveryColumnOfAPublicFileTakesTheRowsThatAQueryShows(Path original)
      throws IOException {
    Path file = Files.copy(original, Files.createDirectories(lake()).resolve("a.parquet"));
    List<String> before = groups(file).stream().map(Group::toString).toList();
    call("link", "to => '" + lake() + "'");
    String columns =
        Stream.of(spark.table("events").columns())
            .map(name -> "`" + name + "`")
            .collect(Collectors.joining(", "));
    String predicate = "pmod(hash(string(struct(" + columns + "))), 3) = 0";
    Set<Long> matching =
        Set.copyOf(
            sql("SELECT _winnow_row FROM events WHERE " + predicate)
                .as(Encoders.LONG())
                .collectAsList());
    assertThat(number("SELECT count(*) FROM events")).isEqualTo(before.size());

    assertThat(purge(where(predicate)))
        .containsEntry("status", "gone")
        .containsEntry("rows_matched", (long) matching.size());
    assertThat(groups(file).stream().map(Group::toString))
        .containsExactlyElementsOf(
            LongStream.range(0, before.size())
                .filter(row -> !matching.contains(row))
                .mapToObj(row -> before.get((int) row))
                .toList());
  }

  @Test
  void aFilterThatLeadsIntoAPageOfDeltasTakesTheRightRow() {
    sql("SELECT id, lpad(id, 5, '0') || repeat('x', 300 * int(id < 4096)) AS body FROM range(0,"
            + " 20000, 1, 1)")
        .write()
        .option("parquet.writer.version", "v2")
        .option("parquet.enable.dictionary", false)
        .option("parquet.page.size", 4096 * 300)
        .option("parquet.page.size.row.check.min", 4096)
        .option("parquet.page.size.row.check.max", 4096)
        .parquet(lake().toString());

    assertThat(confirmed("purge", where("body >= '05000' AND body < '06000' AND id % 1000 = 904")))
        .containsEntry("rows_matched", 1L);
    assertThat(read("id")).hasSize(19_999).contains("5000").doesNotContain("5904");
  }

  @Test
  void typesThatSparkLacksAreSearchedAsPeopleWriteThem() throws IOException {
    UUID id = UUID.fromString(ID);
    Binary uuid =
        Binary.fromConstantByteArray(
            ByteBuffer.allocate(16)
                .putLong(id.getMostSignificantBits())
                .putLong(id.getLeastSignificantBits())
                .array());
    Map<String, String> requests =
        Map.of(
            "u",
            "'" + ID + "'",
            "s.l[0]",
            "'" + ID + "'",
            "t",
            "TIMESTAMP '2024-01-01 00:00:00.000001'",
            "d",
            "2.58",
            "x",
            "1.5");
    for (Map.Entry<String, String> request : requests.entrySet()) {
      Path file =
          ExampleParquet.write(
              lake().resolve("a.parquet"),
              "optional fixed_len_byte_array(16) u (UUID); optional int64 t"
                  + " (TIMESTAMP(NANOS,true)); optional binary d (DECIMAL(4,2)); optional double x;"
                  + " optional fixed_len_byte_array(2) half (FLOAT16); optional group s { repeated"
                  + " fixed_len_byte_array(16) l (UUID); }",
              writer -> writer.withDictionaryEncoding(false).withByteStreamSplitEncoding(true),
              row ->
                  row.append("u", uuid)
                      .append("t", 1_704_067_200_000_001_999L)
                      .append("d", Binary.fromConstantByteArray(new byte[] {1, 2}))
                      .append("x", 1.5)
                      .addGroup("s")
                      .append("l", uuid));
      assertThat(confirmed("purge", where(request.getKey() + " != " + request.getValue())))
          .as(request.getKey())
          .containsEntry("rows_matched", 0L);
      assertThat(confirmed("purge", where(request.getKey() + " = " + request.getValue())))
          .as(request.getKey())
          .containsEntry("rows_matched", 1L);
      assertThat(file).doesNotExist();
    }
  }

  @Test
  void anOldSparksDatesAreReadInTheirOwnCalendar() {
    spark.conf().set("spark.sql.parquet.datetimeRebaseModeInWrite", "LEGACY");
    put("a.parquet", "SELECT date_add(DATE '1000-01-01', int(id)) AS d FROM range(8)");
    assertThat(confirmed("purge", where("d <= DATE '1000-01-07'")))
        .containsEntry("rows_matched", 7L);
    assertThat(read("d")).containsExactly("1000-01-08");
  }

  @Test
  void aCollationDecidesWhatMatches() {
    put(
        "a.parquet",
        "SELECT collate(u, 'UTF8_LCASE') AS u, 1 AS other FROM VALUES ('Ann'), ('bob') AS t(u)");
    confirmed("strip", "columns => 'other', method => 'drop'");
    assertThat(confirmed("purge", where("u = 'ann'"))).containsEntry("rows_matched", 1L);
  }

  @Test
  void aPersonsValueGoesFromTheCategoriesOfFilesThatHaveNoRowOfTheirs() throws IOException {
    List<String> categories = List.of("ann@example.org", "bob@example.org");
    categorical("u=ann/a.parquet", categories, 0);
    Path bobs = categorical("u=bob/a.parquet", categories, 1);
    assertThat(verify("e = 'ann@example.org' AND u = 'bob'"))
        .containsEntry("status", "found")
        .containsEntry("visible_rows", 0L);
    assertThat(confirmed("purge", where("u = 'ann'")))
        .containsEntry("status", "gone")
        .containsEntry("rows_matched", 1L);
    assertThat(Bytes.found(lake(), "ann@example.org")).isFalse();
    assertThat(groups(bobs)).singleElement().asString().contains("bob@example.org");
    assertThat(confirmed("purge", where("u = 'cy'"))).containsEntry("files_rewritten", 0L);
  }

  @Test
  void aTemporaryFileWithUnusedCategoriesGoesOrIsAReason() throws IOException {
    List<String> categories = List.of("ann@example.org", "bob@example.org");
    categorical("a.parquet", categories, 1);
    Path temporary = categorical("_temporary/a.parquet", categories, 1);
    assertThat(confirmed("purge", where("e = 'ann@example.org'")))
        .containsEntry("status", "incomplete");
    age(temporary, 4);
    assertThat(confirmed("purge", where("e = 'ann@example.org'"))).containsEntry("status", "gone");
    assertThat(Bytes.found(lake(), "ann@example.org")).isFalse();
  }

  @Test
  void aTicketClearsCategoriesToo() throws IOException {
    List<String> categories = List.of("ann@example.org", "bob@example.org");
    categorical("a.parquet", categories, 0);
    categorical("b.parquet", categories, 1);
    assertThat(
            confirmed(
                "erase",
                "requests => '" + write("requests.csv", "ticket,e\nT1,ann@example.org\n") + "'"))
        .containsEntry("status", "gone")
        .containsEntry("rows_erased", 1L);
    assertThat(Bytes.found(lake(), "ann@example.org")).isFalse();
  }

  @Test
  void aDroppedColumnLeavesArrowsTypesOfTheOthers() throws IOException {
    Field waited =
        Field.nullable(
            "waited", new ArrowType.Duration(org.apache.arrow.vector.types.TimeUnit.SECOND));
    String pandas = "{\"columns\":[%s{\"field_name\":\"waited\"}]}";
    Map<String, String> notes = Map.of("pandas", pandas.formatted("{\"field_name\":\"e\"},"));
    String arrow =
        Base64.getEncoder()
            .encodeToString(
                new Schema(List.of(Field.nullable("e", ArrowType.Utf8.INSTANCE), waited), notes)
                    .serializeAsMessage());
    Path file =
        ExampleParquet.write(
            lake().resolve("a.parquet"),
            "optional binary e (STRING); optional int64 waited;",
            writer ->
                writer.withExtraMetaData(
                    Map.of("ARROW:schema", arrow, "pandas", notes.get("pandas"))),
            row -> row.append("e", "ann").append("waited", 5L));
    confirmed("strip", "columns => 'e', method => 'drop'");
    try (ParquetFileReader reader = ParquetFileReader.open(new LocalInputFile(file))) {
      Map<String, String> kept = reader.getFileMetaData().getKeyValueMetaData();
      assertThat(kept).containsEntry("pandas", pandas.formatted(""));
      assertThat(
              Schema.deserializeMessage(
                  ByteBuffer.wrap(Base64.getDecoder().decode(kept.get("ARROW:schema")))))
          .isEqualTo(new Schema(List.of(waited), Map.of("pandas", pandas.formatted(""))));
    }
  }

  @Test
  void aValueInAWritersNoteIsAReason() {
    ExampleParquet.write(
        lake().resolve("a.parquet"),
        "optional binary e (STRING);",
        writer -> writer.withExtraMetaData(Map.of("query", "WHERE e != 'ann@example.org'")),
        row -> row.append("e", "bob@example.org"));
    assertThat(reasons(confirmed("purge", where("e = 'ann@example.org'"))))
        .contains("a.parquet, or in what its writer noted");
  }

  /** One row, with a dictionary of all the categories, as Arrow writes it. */
  private Path categorical(String name, List<String> categories, int id) throws IOException {
    Path file = lake().resolve(name);
    Files.createDirectories(file.getParent());
    MessageType schema =
        MessageTypeParser.parseMessageType("message m { required binary e (STRING); }");
    ColumnDescriptor column = schema.getColumns().get(0);
    BytesInput entries =
        BytesInput.concat(
            categories.stream()
                .flatMap(
                    text ->
                        Stream.of(
                            BytesInput.fromInt(text.length()),
                            BytesInput.from(text.getBytes(UTF_8))))
                .toList());
    Field field =
        new Field(
            "e",
            new FieldType(false, ArrowType.Utf8.INSTANCE, new DictionaryEncoding(0, false, null)),
            List.of());
    try (ParquetFileWriter writer =
        new ParquetFileWriter(
            new LocalOutputFile(file),
            schema,
            ParquetFileWriter.Mode.CREATE,
            1 << 20,
            0,
            null,
            ParquetProperties.builder().build())) {
      writer.start();
      writer.startBlock(1);
      writer.startColumn(column, 1, CompressionCodecName.UNCOMPRESSED);
      writer.writeDictionaryPage(new DictionaryPage(entries, categories.size(), Encoding.PLAIN));
      // Ids of one bit, in a run of one.
      writer.writeDataPage(
          1,
          3,
          BytesInput.from(new byte[] {1, 2, (byte) id}),
          Statistics.createStats(column.getPrimitiveType()),
          1,
          Encoding.RLE,
          Encoding.RLE,
          Encoding.RLE_DICTIONARY);
      writer.endColumn();
      writer.endBlock();
      writer.end(
          Map.of(
              "ARROW:schema",
              Base64.getEncoder().encodeToString(new Schema(List.of(field)).serializeAsMessage())));
    }
    return file;
  }
}
