package dev.winnow.core.splice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.parquet.bytes.ByteBufferInputStream;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.values.delta.DeltaBinaryPackingValuesReader;
import org.apache.parquet.column.values.delta.DeltaBinaryPackingValuesWriterForLong;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Against parquet-java's reader and writer, for every bit width. */
class DeltaPackingTest {
  private static final PrimitiveType LONGS = Types.required(PrimitiveTypeName.INT64).named("n");

  private static List<long[]> pages() {
    Random random = new Random(1);
    List<long[]> pages = new ArrayList<>();
    for (int width = 0; width <= Long.SIZE; width++) {
      long mask = width == 0 ? 0 : -1L >>> (Long.SIZE - width);
      for (int count : new int[] {1, 2, 33, 34, 129, 130, 1000}) {
        long[] values = random.longs(count).map(value -> value & mask).toArray();
        pages.add(values.clone());
        Arrays.parallelPrefix(values, Long::sum);
        pages.add(values);
      }
    }
    pages.add(new long[] {Long.MIN_VALUE, Long.MAX_VALUE, 0, Long.MIN_VALUE, -1, Long.MAX_VALUE});
    return pages;
  }

  private static byte[] encoded(long[] values, int stale) {
    ValueBuffer buffer = new ValueBuffer(LONGS);
    LongStream.of(values).forEach(buffer::add);
    byte[] out = new byte[(int) DeltaPacking.bound(values.length)];
    Arrays.fill(out, (byte) stale);
    return Arrays.copyOf(
        out,
        DeltaPacking.encode(buffer.values(), buffer.values().inOrder(), values.length, out, 0));
  }

  private static long[] decoded(byte[] page, int count) {
    PlainValues values =
        DeltaPacking.decode(
            LONGS,
            ByteBuffer.wrap(Arrays.copyOf(page, page.length + RleBitPacking.SLACK), 0, page.length),
            count);
    return IntStream.range(0, count).mapToLong(values::longAt).toArray();
  }

  @Test
  void writesWhatParquetReadsAndNothingOfAnEarlierPage() throws IOException {
    for (long[] values : pages()) {
      byte[] page = encoded(values, 0);
      var in = ByteBufferInputStream.wrap(ByteBuffer.wrap(page));
      var reader = new DeltaBinaryPackingValuesReader();
      reader.initFromPage(values.length, in);

      assertThat(LongStream.generate(reader::readLong).limit(values.length).toArray())
          .isEqualTo(values);
      assertThat(in.available()).isZero();
      assertThat(encoded(values, 0x5a)).isEqualTo(page);
    }
  }

  @ParameterizedTest
  @CsvSource({"128, 4", "256, 1", "2048, 8"})
  void readsWhatParquetWrites(int block, int miniblocks) throws IOException {
    for (long[] values : pages()) {
      var writer =
          new DeltaBinaryPackingValuesWriterForLong(
              block, miniblocks, 64, 1 << 20, new HeapByteBufferAllocator());
      LongStream.of(values).forEach(writer::writeLong);

      assertThat(decoded(writer.getBytes().toInputStream().readAllBytes(), values.length))
          .isEqualTo(values);
    }
  }

  @Test
  void refusesAPageThatIsCutShortOrHasFewerValues() {
    long[] values = new Random(2).longs(257, 0, 1 << 20).toArray();
    byte[] page = encoded(values, 0);

    assertThat(decoded(page, 257)).isEqualTo(values);
    assertThatThrownBy(() -> decoded(page, 258)).hasMessageContaining("wrong header");
    for (int length = 0; length < page.length; length++) {
      byte[] cut = Arrays.copyOf(page, length);
      assertThatThrownBy(() -> decoded(cut, 257)).isInstanceOf(RuntimeException.class);
    }
  }
}
