package dev.winnow.core.storage;

import java.util.function.BiFunction;
import org.apache.hadoop.fs.FSInputStream;

/** A stream over something that is fetched by ranges of bytes. */
final class RangeStream extends FSInputStream {
  private final long bytes;
  private final BiFunction<Long, Integer, byte[]> fetch;
  private long position;

  /** The function takes an offset and a length. */
  RangeStream(long bytes, BiFunction<Long, Integer, byte[]> fetch) {
    this.bytes = bytes;
    this.fetch = fetch;
  }

  @Override
  public int read(byte[] target, int offset, int length) {
    if (length == 0 || position >= bytes) {
      return length == 0 ? 0 : -1;
    }
    byte[] range = fetch.apply(position, (int) Math.min(length, bytes - position));
    System.arraycopy(range, 0, target, offset, range.length);
    position += range.length;
    return range.length;
  }

  @Override
  public int read() {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public void seek(long newPosition) {
    position = newPosition;
  }

  @Override
  public long getPos() {
    return position;
  }

  @Override
  public boolean seekToNewSource(long newPosition) {
    return false;
  }
}
