package dev.winnow.core.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.zip.CRC32;

/**
 * Checksums for the whole of a Parquet file. Parquet's own cover the pages alone, and a flipped bit
 * in a page header, an index, a Bloom filter or the footer could change rows or hide them from a
 * purge. The seal lies just before the footer, where other readers never look.
 *
 * @param blocks the CRC-32 of each block of the body, which is all that comes before the seal
 */
record Seal(int[] blocks, long bodyBytes, int footerChecksum) {
  static final int BLOCK_BYTES = 64 << 10;

  /** The footer's length and Parquet's magic. */
  static final int TRAILER_BYTES = 8;

  private static final long MAGIC = ByteBuffer.wrap("WNWSEAL1".getBytes(UTF_8)).getLong();
  private static final int FIXED_BYTES = 20;

  /** How a sealed file starts, so that it cannot pass for an unsealed one by losing its seal. */
  static final byte[] START = "PAR1WNWSEAL1".getBytes(UTF_8);

  /** Reads some bytes of a file. */
  interface Ranges {
    byte[] read(long offset, int length) throws IOException;
  }

  byte[] encode() {
    ByteBuffer seal = ByteBuffer.allocate(blocks.length * Integer.BYTES + FIXED_BYTES);
    IntStream.of(blocks).forEach(seal::putInt);
    return seal.putLong(bodyBytes).putInt(footerChecksum).putLong(MAGIC).array();
  }

  /** Nothing for a file that has no seal, as the format allows. */
  static Optional<Seal> read(Ranges file, long footerStart) throws IOException {
    if (footerStart < FIXED_BYTES) {
      return Optional.empty();
    }
    ByteBuffer fixed = ByteBuffer.wrap(file.read(footerStart - FIXED_BYTES, FIXED_BYTES));
    long bodyBytes = fixed.getLong();
    int footerChecksum = fixed.getInt();
    if (fixed.getLong() != MAGIC) {
      return Optional.empty();
    }
    long count = (bodyBytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
    if (bodyBytes < 0 || bodyBytes + count * Integer.BYTES + FIXED_BYTES != footerStart) {
      throw new IOException("its seal is garbled");
    }
    int[] blocks = new int[(int) count];
    ByteBuffer.wrap(file.read(bodyBytes, blocks.length * Integer.BYTES)).asIntBuffer().get(blocks);
    return Optional.of(new Seal(blocks, bodyBytes, footerChecksum));
  }

  /** The footer's length with the trailer, from any bytes that end with the file. */
  static int footerBytes(byte[] end) {
    return ByteBuffer.wrap(end).order(ByteOrder.LITTLE_ENDIAN).getInt(end.length - TRAILER_BYTES)
        + TRAILER_BYTES;
  }

  long blockStart(long offset) {
    return offset - offset % BLOCK_BYTES;
  }

  long blockEnd(long end) {
    return Math.min(bodyBytes, blockStart(end + BLOCK_BYTES - 1));
  }

  /** Checks whole blocks, which were read from an offset. */
  void verify(ByteBuffer bytes, long offset) throws IOException {
    for (int at = 0; at < bytes.remaining(); at += BLOCK_BYTES) {
      if (checksum(
              bytes.slice(bytes.position() + at, Math.min(BLOCK_BYTES, bytes.remaining() - at)))
          != blocks[(int) ((offset + at) / BLOCK_BYTES)]) {
        throw new IOException(
            "it is damaged: the block at byte " + (offset + at) + " fails its checksum");
      }
    }
  }

  static int checksum(ByteBuffer bytes) {
    CRC32 crc = new CRC32();
    crc.update(bytes);
    return (int) crc.getValue();
  }
}
