package dev.winnow.core.storage;

import static java.util.Objects.requireNonNull;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.jspecify.annotations.Nullable;

/** A Parquet file to be written once, with a {@link Seal}. It knows how many bytes it has taken. */
public final class SealedOutput implements OutputFile {
  private final Target target;
  private final IntStream.Builder blocks = IntStream.builder();
  private final CRC32 block = new CRC32();
  private @Nullable PositionOutputStream open;
  private long bytes;
  private long bodyBytes;
  private @Nullable ByteArrayOutputStream tail;

  /** Creates the file, when Parquet begins to write it. */
  public interface Target {
    OutputStream create() throws IOException;
  }

  public SealedOutput(Target target) {
    this.target = target;
  }

  public long bytes() {
    return bytes;
  }

  /**
   * Says that Parquet has written its magic. No reader looks between that and the first row group.
   */
  public void beginBody() throws IOException {
    requireNonNull(open).write(Seal.START, (int) bytes, Seal.START.length - (int) bytes);
  }

  /** Says that the last row group has been written. The rest is held until the stream is closed. */
  public void beginTail() {
    tail = new ByteArrayOutputStream();
  }

  @Override
  public PositionOutputStream create(long blockSizeHint) throws IOException {
    OutputStream stream = target.create();
    open =
        new PositionOutputStream() {
          @Override
          public long getPos() {
            return bytes;
          }

          @Override
          public void write(int value) throws IOException {
            write(new byte[] {(byte) value}, 0, 1);
          }

          @Override
          public void write(byte[] source, int offset, int length) throws IOException {
            if (tail == null) {
              writeBody(stream, source, offset, length);
            } else {
              tail.write(source, offset, length);
            }
            bytes += length;
          }

          @Override
          public void close() throws IOException {
            try (stream) {
              if (tail != null) {
                byte[] rest = tail.toByteArray();
                tail = null;
                writeTail(stream, rest);
              }
            }
          }
        };
    return open;
  }

  private void writeBody(OutputStream stream, byte[] source, int offset, int length)
      throws IOException {
    stream.write(source, offset, length);
    for (int done = 0; done < length; ) {
      int part = (int) Math.min(length - done, Seal.BLOCK_BYTES - bodyBytes % Seal.BLOCK_BYTES);
      block.update(source, offset + done, part);
      done += part;
      bodyBytes += part;
      if (bodyBytes % Seal.BLOCK_BYTES == 0) {
        blocks.add((int) block.getValue());
        block.reset();
      }
    }
  }

  private void writeTail(OutputStream stream, byte[] rest) throws IOException {
    int footerBytes = Seal.footerBytes(rest);
    int footer = rest.length - footerBytes;
    writeBody(stream, rest, 0, footer);
    if (bodyBytes % Seal.BLOCK_BYTES != 0) {
      blocks.add((int) block.getValue());
    }
    byte[] seal =
        new Seal(
                blocks.build().toArray(),
                bodyBytes,
                Seal.checksum(ByteBuffer.wrap(rest, footer, footerBytes)))
            .encode();
    stream.write(seal);
    stream.write(rest, footer, footerBytes);
    bytes += seal.length;
  }

  @Override
  public PositionOutputStream createOrOverwrite(long blockSizeHint) throws IOException {
    return create(blockSizeHint);
  }

  @Override
  public boolean supportsBlockSize() {
    return false;
  }

  @Override
  public long defaultBlockSize() {
    return 0;
  }
}
