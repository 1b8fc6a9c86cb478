package dev.winnow.jobs.ingest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.testing.Bytes;
import dev.winnow.jobs.JobTest;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.parquet.crypto.ColumnEncryptionProperties;
import org.apache.parquet.crypto.FileEncryptionProperties;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.format.CompressionCodec;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.Util;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.ColumnPath;
import org.apache.parquet.io.api.Binary;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files with types, encodings and codecs that Spark does not write, and damaged files. */
class ForeignParquetTest extends JobTest {
  private static final byte[] KEY = "sixteen bytes ok".getBytes(ISO_8859_1);

  private Path file(
      String name,
      String fields,
      UnaryOperator<ExampleParquetWriter.Builder> settings,
      Consumer<Group> values) {
    return ExampleParquet.write(
        root.resolve("the lake").resolve(name),
        "required int64 at (TIMESTAMP(MILLIS,true));" + fields,
        settings,
        row -> values.accept(row.append("at", 0L)));
  }

  /** Writes a good file, and one to be refused. */
  private Path pair(UnaryOperator<ExampleParquetWriter.Builder> settings) {
    String fields = "required binary text (STRING); required int32 n;";
    Consumer<Group> values = row -> row.append("text", "intact").append("n", 1);
    file("a.parquet", fields, writer -> writer, values);
    return file("bad.parquet", fields, settings, values);
  }

  private String from() {
    return "from => '" + root.resolve("the lake") + "'";
  }

  private void assertRefused(String... cause) {
    assertThat(refusal("ingest", from()))
        .startsWith("Cannot read ")
        .contains("/bad.parquet: ")
        .contains(cause);
    assertThat(Bytes.filesUnder(root.resolve("warehouse"))).isEmpty();
  }

  @Test
  void loadsByteStreamSplitBesideOtherEncodings() {
    file("a.parquet", "required double x;", writer -> writer, row -> row.add("x", 1.5));
    file(
        "b.parquet",
        "required double x;",
        writer -> writer.withDictionaryEncoding(false).withByteStreamSplitEncoding(true),
        row -> row.add("x", 2.5));
    call("ingest", from());
    assertThat(column("x")).containsExactly("1.5", "2.5");
  }

  @Test
  void loadsSmallDecimalsStoredAsBinary() {
    file(
        "a.parquet",
        "required binary x (DECIMAL(4,2));",
        writer -> writer.withDictionaryEncoding(false),
        row -> row.add("x", Binary.fromConstantByteArray(new byte[] {-125})));
    call("ingest", from());
    assertThat(column("x")).containsExactly("-1.25");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          optional fixed_len_byte_array(2) x (FLOAT16); | its column 'x' is FLOAT16
          optional group s { optional int32 n; optional fixed_len_byte_array(16) id (UUID); } | its column 's.id' is UUID
          optional int32 x (TIME(MILLIS,false)); | its column 'x' is TIME(MILLIS,false)
          optional int64 x (TIME(MICROS,false)); | its column 'x' is TIME(MICROS,false)
          optional binary x (DECIMAL(50,2)); | its column 'x' is DECIMAL(50,2)
          optional group x (MAP) { repeated group key_value { required int32 key; } } | its column 'x' is 'optional group x (MAP)
          optional group s { optional int32 a; optional int32 A; } | 's.a' and 's.A' have one name
          """)
  void namesAColumnThatSparkHasNoTypeFor(String fields, String cause) {
    file("a.parquet", "", writer -> writer, row -> {});
    file("bad.parquet", fields, writer -> writer, row -> {});
    assertRefused(cause);
  }

  @Test
  void namesTheColumnWhosePageFailsItsChecksum() throws IOException {
    Path file = pair(writer -> writer);
    Bytes.replaceFirst(file, "intact", "broken");
    spark.conf().set("spark.sql.files.ignoreCorruptFiles", true);
    String cause =
        "its column 'text' (type STRING; encoding BIT_PACKED, PLAIN; codec UNCOMPRESSED)";
    assertRefused(cause, "checksum");
    assertThat(refusal("ingest", from() + ", dry_run => true")).contains(cause);
  }

  @Test
  void namesACodecThatSparkLacks() throws IOException {
    Path file = pair(writer -> writer);
    // Nothing here writes Brotli, so only the footer says it.
    byte[] bytes = Files.readAllBytes(file);
    int length = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(bytes.length - 8);
    int start = bytes.length - 8 - length;
    FileMetaData footer = Util.readFileMetaData(new ByteArrayInputStream(bytes, start, length));
    footer
        .getRow_groups()
        .get(0)
        .getColumns()
        .get(2)
        .getMeta_data()
        .setCodec(CompressionCodec.BROTLI);
    ByteArrayOutputStream changed = new ByteArrayOutputStream();
    Util.writeFileMetaData(footer, changed);
    System.arraycopy(changed.toByteArray(), 0, bytes, start, length);
    Files.write(file, bytes);
    assertRefused("its column 'n' is compressed with BROTLI");
  }

  @Test
  void saysThatAFileIsEncrypted() {
    pair(writer -> writer.withEncryption(FileEncryptionProperties.builder(KEY).build()));
    assertRefused("it is encrypted");
  }

  @Test
  void namesAnEncryptedColumn() {
    ColumnPath text = ColumnPath.get("text");
    pair(
        writer ->
            writer.withEncryption(
                FileEncryptionProperties.builder(KEY)
                    .withPlaintextFooter()
                    .withEncryptedColumns(
                        Map.of(text, ColumnEncryptionProperties.builder(text).withKey(KEY).build()))
                    .build()));
    assertRefused("its column 'text' is encrypted");
  }
}
