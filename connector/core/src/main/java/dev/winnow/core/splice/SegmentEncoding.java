package dev.winnow.core.splice;

import org.apache.parquet.column.values.bloomfilter.BlockSplitBloomFilter;
import org.apache.parquet.column.values.bloomfilter.BloomFilter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;

/**
 * How segment files are encoded: version 1 pages, of plain values, of deltas or of a dictionary's
 * ids.
 */
public final class SegmentEncoding {
  static final CompressionCodecName CODEC = CompressionCodecName.ZSTD;

  /** Compression dominates a rewrite, and higher levels gain little on single columns. */
  static final int COMPRESSION_LEVEL = 1;

  /** Bounds what a writer buffers. */
  public static final long ROW_GROUP_BYTES = 64L << 20;

  /** A page is the least that removing one row re-encodes. */
  public static final int PAGE_ROWS = 10_000;

  static final int PAGE_BYTES = 1 << 20;

  /** Four times Parquet's default, as ids are far quicker to splice and search than strings. */
  static final int DICTIONARY_BYTES = 4 << 20;

  /** The longest bound that statistics and page indexes keep of a string. */
  static final int BOUND_BYTES = 64;

  private static final int BLOOM_FILTER_BYTES = 1 << 20;
  private static final double FALSE_POSITIVES = 0.01;

  private SegmentEncoding() {}

  static BloomFilter bloomFilter(int values) {
    return new BlockSplitBloomFilter(
        BlockSplitBloomFilter.optimalNumOfBits(Math.max(1, values), FALSE_POSITIVES) / Byte.SIZE,
        BLOOM_FILTER_BYTES);
  }
}
