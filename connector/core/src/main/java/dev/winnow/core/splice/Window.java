package dev.winnow.core.splice;

import dev.winnow.core.storage.ParquetFiles;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/** Reads a file ahead in large pieces, since each read may be a request to an object store. */
final class Window {
  /** How far ahead pages are read. */
  static final int PAGES = 4 << 20;

  /**
   * On local disk a read costs little, and so much stays in the processor's cache until it is used.
   */
  private static final int LOCAL_PAGES = 256 << 10;

  private final SeekableInputStream stream;
  private final long fileBytes;
  private final int reach;
  private byte[] bytes = new byte[0];
  private long start;
  private int length;

  /** Windows may share a stream. */
  Window(SeekableInputStream stream, long fileBytes, int reach) {
    this.stream = stream;
    this.fileBytes = fileBytes;
    this.reach = reach;
  }

  /** How far ahead to read a file's pages. */
  static int reachIn(InputFile file) {
    return ParquetFiles.isLocal(file) ? LOCAL_PAGES : PAGES;
  }

  /** What {@link #load} has read, until it is next called. */
  byte[] bytes() {
    return bytes;
  }

  /** Returns where a range is in {@link #bytes}. Reads no further ahead than {@code limit}. */
  int load(long offset, long count, long limit) throws IOException {
    if (offset < 0 || count < 0 || limit > fileBytes || offset > limit || count > limit - offset) {
      throw Damage.of("a length or an offset leads outside the part that it belongs to");
    }
    if (offset < start || offset + count > start + length) {
      int wanted = Math.toIntExact(Math.max(count, Math.min(reach, limit - offset)));
      int kept = offset < start ? 0 : (int) Math.max(0, start + length - offset);
      // Doubling spares a new array for each chunk that is a little longer than the last.
      byte[] target =
          wanted <= bytes.length
              ? bytes
              : new byte[(int) Math.max(wanted, Math.min(reach, 2L * bytes.length))];
      System.arraycopy(bytes, length - kept, target, 0, kept);
      length = 0;
      bytes = target;
      start = offset;
      stream.seek(offset + kept);
      stream.readFully(bytes, kept, wanted - kept);
      length = wanted;
    }
    return (int) (offset - start);
  }

  byte[] copy(long offset, long count, long limit) throws IOException {
    int at = load(offset, count, limit);
    return Arrays.copyOfRange(bytes, at, at + (int) count);
  }

  void copy(long from, long to, ParquetOutput out) throws IOException {
    for (long offset = from; offset < to; offset += reach) {
      int count = (int) Math.min(reach, to - offset);
      int at = load(offset, count, to);
      out.write(bytes, at, count);
    }
  }

  Range range(long offset, long limit) {
    return new Range(offset, limit);
  }

  /** A part of the file as a stream, for a structure whose length is known only once it is read. */
  final class Range extends InputStream {
    private final long limit;
    private long position;
    private @Nullable IOException failure;
    private @Nullable RuntimeException uncheckedFailure;

    private Range(long position, long limit) {
      this.position = position;
      this.limit = limit;
    }

    long position() {
      return position;
    }

    /** Lets a parser's caller tell storage that failed from bytes that made no sense. */
    void rethrowFailure() throws IOException {
      if (failure != null) {
        throw failure;
      }
      if (uncheckedFailure != null) {
        throw uncheckedFailure;
      }
    }

    long remaining() {
      return limit - position;
    }

    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] target, int offset, int count) throws IOException {
      if (position >= limit) {
        return -1;
      }
      int taken = (int) Math.min(count, remaining());
      try {
        int at = load(position, taken, limit);
        System.arraycopy(bytes, at, target, offset, taken);
      } catch (IOException e) {
        failure = e;
        throw e;
      } catch (RuntimeException e) {
        uncheckedFailure = e;
        throw e;
      }
      position += taken;
      return taken;
    }
  }
}
