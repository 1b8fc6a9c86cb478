package dev.winnow.core.storage;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.parquet.bytes.ByteBufferAllocator;
import org.apache.parquet.io.DelegatingSeekableInputStream;
import org.apache.parquet.io.ParquetFileRange;
import org.apache.parquet.io.SeekableInputStream;

/** A Parquet file whose bytes are handed on only once they match its {@link Seal}. */
final class SealedStream extends InputStream {
  private static final int MOST_LOADED = 8 << 20;

  private final SeekableInputStream file;
  private final Seal seal;
  private final ByteBuffer footer;
  private final long footerStart;
  private ByteBuffer loaded = ByteBuffer.allocate(0);
  private long loadedStart;
  private long position;

  /** Returns the stream itself if the file has no seal. */
  static SeekableInputStream over(SeekableInputStream file, long bytes) throws IOException {
    // One call for the end of the file usually gets the seal and the footer.
    int endBytes = (int) Math.min(bytes, Seal.BLOCK_BYTES);
    long endStart = bytes - endBytes;
    byte[] end = fetch(file, endStart, endBytes);
    Seal.Ranges ranges =
        (offset, length) ->
            offset < endStart
                ? fetch(file, offset, length)
                : Arrays.copyOfRange(
                    end, (int) (offset - endStart), (int) (offset - endStart) + length);
    int footerBytes = bytes < Seal.TRAILER_BYTES ? 0 : Seal.footerBytes(end);
    Optional<Seal> seal =
        footerBytes <= 0 ? Optional.empty() : Seal.read(ranges, bytes - footerBytes);
    if (seal.isEmpty()) {
      if (bytes >= Seal.START.length
          && Arrays.equals(ranges.read(0, Seal.START.length), Seal.START)) {
        throw new IOException("it is damaged: it is cut short, or its seal is garbled");
      }
      return file;
    }
    ByteBuffer footer = ByteBuffer.wrap(ranges.read(bytes - footerBytes, footerBytes));
    if (Seal.checksum(footer.duplicate()) != seal.get().footerChecksum()) {
      throw new IOException("it is damaged: its footer fails its checksum");
    }
    return new SealedStream(file, seal.get(), footer, bytes - footerBytes).new Checked();
  }

  private SealedStream(SeekableInputStream file, Seal seal, ByteBuffer footer, long footerStart) {
    this.file = file;
    this.seal = seal;
    this.footer = footer;
    this.footerStart = footerStart;
  }

  private static byte[] fetch(SeekableInputStream file, long offset, int length)
      throws IOException {
    byte[] range = new byte[length];
    file.seek(offset);
    file.readFully(range);
    return range;
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    if (position >= seal.bodyBytes()) {
      return copy(footer, footerStart, target, offset, length);
    }
    if (position < loadedStart || position >= loadedStart + loaded.limit()) {
      load(
          seal.blockStart(position),
          seal.blockEnd(position + Math.max(1, Math.min(length, MOST_LOADED))));
    }
    return copy(loaded, loadedStart, target, offset, length);
  }

  private void load(long start, long end) throws IOException {
    int length = (int) (end - start);
    ByteBuffer buffer =
        loaded.capacity() < length ? ByteBuffer.allocate(length) : loaded.duplicate().limit(length);
    // Nothing is left to be served if this fails, since Parquet goes on after some failures.
    loaded.limit(0);
    file.seek(start);
    file.readFully(buffer.array(), 0, length);
    seal.verify(buffer, start);
    loaded = buffer;
    loadedStart = start;
  }

  private int copy(ByteBuffer source, long sourceStart, byte[] target, int offset, int length) {
    long index = position - sourceStart;
    if (index < 0 || index >= source.limit()) {
      return -1;
    }
    int copied = Math.min(length, source.limit() - (int) index);
    source.get((int) index, target, offset, copied);
    position += copied;
    return copied;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  /**
   * Widens ranges to whole blocks, and joins those that then overlap, which Hadoop would refuse.
   */
  private void readTogether(List<ParquetFileRange> ranges, ByteBufferAllocator allocator)
      throws IOException {
    NavigableMap<Long, ParquetFileRange> whole = new TreeMap<>();
    for (ParquetFileRange range :
        ranges.stream().sorted(Comparator.comparingLong(ParquetFileRange::getOffset)).toList()) {
      long start = seal.blockStart(range.getOffset());
      Map.Entry<Long, ParquetFileRange> last = whole.lastEntry();
      long from =
          last != null && start < last.getKey() + last.getValue().getLength()
              ? last.getKey()
              : start;
      whole.put(
          from,
          new ParquetFileRange(
              from, Math.toIntExact(seal.blockEnd(range.getOffset() + range.getLength()) - from)));
    }
    file.readVectored(List.copyOf(whole.values()), allocator);
    whole
        .values()
        .forEach(
            blocks ->
                blocks.setDataReadFuture(
                    blocks
                        .getDataReadFuture()
                        .thenApply(
                            bytes -> {
                              try {
                                seal.verify(bytes, blocks.getOffset());
                                return bytes;
                              } catch (IOException e) {
                                throw new UncheckedIOException(e);
                              }
                            })));
    for (ParquetFileRange range : ranges) {
      ParquetFileRange blocks = requireNonNull(whole.floorEntry(range.getOffset())).getValue();
      range.setDataReadFuture(
          blocks
              .getDataReadFuture()
              .thenApply(
                  bytes ->
                      bytes.slice(
                          bytes.position() + (int) (range.getOffset() - blocks.getOffset()),
                          range.getLength())));
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }

  /** The stream as Parquet wants it. */
  final class Checked extends DelegatingSeekableInputStream {
    private Checked() {
      super(SealedStream.this);
    }

    @Override
    public long getPos() {
      return position;
    }

    @Override
    public void seek(long newPosition) {
      position = newPosition;
    }

    @Override
    public boolean readVectoredAvailable(ByteBufferAllocator allocator) {
      return file.readVectoredAvailable(allocator);
    }

    @Override
    public void readVectored(List<ParquetFileRange> ranges, ByteBufferAllocator allocator)
        throws IOException {
      readTogether(ranges, allocator);
    }
  }
}
