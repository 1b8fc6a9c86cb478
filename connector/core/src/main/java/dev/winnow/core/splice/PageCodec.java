package dev.winnow.core.splice;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdDecompressCtx;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.io.ParquetDecodingException;

/** zstd for one thread. It reuses its contexts, where Parquet's codec makes one for each page. */
final class PageCodec implements AutoCloseable {
  private final ZstdCompressCtx compressor =
      new ZstdCompressCtx().setLevel(SegmentEncoding.COMPRESSION_LEVEL);
  private final ZstdDecompressCtx decompressor = new ZstdDecompressCtx();
  private byte[] input = new byte[0];
  private byte[] lastPage = new byte[0];
  private byte[] output = new byte[0];

  /** A reused buffer to encode a page into. It keeps its content unless it has to grow. */
  byte[] input(int length) {
    if (input.length < length) {
      input = new byte[length];
    }
    return input;
  }

  byte[] compress(byte[] source, int length) {
    int bound = Math.toIntExact(Zstd.compressBound(length));
    if (output.length < bound) {
      output = new byte[bound];
    }
    return Arrays.copyOf(output, compressor.compressByteArray(output, 0, bound, source, 0, length));
  }

  /** The result has {@link RleBitPacking#SLACK} spare bytes at its end. */
  byte[] decompress(BytesInput page, int size) {
    return decompress(page, size, new byte[size + RleBitPacking.SLACK]);
  }

  /** Decompresses into a reused buffer, which the next call overwrites. */
  byte[] decompressForNow(BytesInput page, int size) {
    if (lastPage.length < size + RleBitPacking.SLACK) {
      lastPage = new byte[size + RleBitPacking.SLACK];
    }
    return decompress(page, size, lastPage);
  }

  private byte[] decompress(BytesInput page, int size, byte[] result) {
    ByteBuffer source = page.toByteBuffer(HeapByteBufferAllocator.getInstance(), unused -> {});

    int offset = source.arrayOffset() + source.position();
    int length = source.remaining();
    if (decompressor.decompressByteArray(result, 0, size, source.array(), offset, length) != size) {
      throw new ParquetDecodingException("a page is not of the size that its header gives");
    }
    return result;
  }

  @Override
  public void close() {
    compressor.close();
    decompressor.close();
  }
}
