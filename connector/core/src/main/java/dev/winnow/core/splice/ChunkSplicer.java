package dev.winnow.core.splice;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.splice.StoredChunk.Slot;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.values.bloomfilter.BloomFilter;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.jspecify.annotations.Nullable;

/** Removes and blanks rows in one column chunk, re-encoding only the pages that hold them. */
final class ChunkSplicer {
  private final StoredChunk chunk;
  private final PageCodec codec;
  private final @Nullable BloomFilter bloomFilter;
  private final List<EncodedPage> output = new ArrayList<>();
  private final List<Slot> copied = new ArrayList<>();

  /** The dictionary entries that a surviving row is known to use. */
  private final boolean[] used;

  /** The entries that removed values used. Each is scrubbed unless a surviving row uses it. */
  private final BitSet doubtful = new BitSet();

  /** Takes an empty Bloom filter if the chunk is to have one. */
  ChunkSplicer(StoredChunk chunk, PageCodec codec, @Nullable BloomFilter bloomFilter) {
    this.chunk = chunk;
    this.codec = codec;
    this.bloomFilter = bloomFilter;
    Slot dictionary = chunk.dictionaryPage();
    this.used = new boolean[dictionary == null ? 0 : dictionary.entries()];
  }

  void splice(ChunkEdit edit, ParquetFileWriter writer) throws IOException {
    for (Slot page : chunk.pages()) {
      if (edit.nextTouched(page.firstRow()) >= page.firstRow() + page.rows()) {
        copy(page);
      } else {
        rewrite(page, edit);
      }
    }
    // The dictionary comes first in the file, yet depends on every page.
    for (Slot page : copied) {
      if (bloomFilter != null || (page.encoding().usesDictionary() && hasDoubts())) {
        noteSurvivors(chunk.decode(page));
      }
    }
    for (int id = 0; bloomFilter != null && id < used.length; id++) {
      if (used[id]) {
        bloomFilter.insertHash(chunk.dictionary().bloomHash(id));
      }
    }
    EncodedPage.writeChunk(writer, chunk.column(), output, this::dictionary, bloomFilter);
  }

  private void copy(Slot page) {
    copied.add(page);
    output.add(chunk.asStored(page));
  }

  private void rewrite(Slot slot, ChunkEdit edit) {
    Page page = chunk.decode(slot);
    PageBounds bounds = new PageBounds(page, chunk.exactBounds(slot));
    page.edit(
        edit,
        slot.firstRow(),
        position -> {
          bounds.drop(position);
          if (page.usesDictionary()) {
            doubtful.set(position);
          }
        });
    if (page.entries() > 0) {
      noteSurvivors(page);

      BitSet removed = edit.removed().get(slot.firstRow(), slot.firstRow() + slot.rows());
      int rows = slot.rows() - removed.cardinality();
      output.add(EncodedPage.of(page, rows, bounds.statistics(), codec));
    }
  }

  private void noteSurvivors(Page page) {
    if (page.usesDictionary()) {
      for (int i = 0; i < page.valueCount(); i++) {
        used[page.position(i)] = true;
      }
    } else if (bloomFilter != null) {
      for (int i = 0; i < page.valueCount(); i++) {
        bloomFilter.insertHash(page.values().bloomHash(page.position(i)));
      }
    }
  }

  private boolean hasDoubts() {
    for (int id = doubtful.nextSetBit(0); id >= 0 && used[id]; id = doubtful.nextSetBit(id)) {
      doubtful.clear(id);
    }
    return !doubtful.isEmpty();
  }

  /** If any entry is still doubtful, every page was decoded, so {@link #used} is complete. */
  private DictionaryPage dictionary() {
    Slot page = requireNonNull(chunk.dictionaryPage());

    if (!hasDoubts()) {
      return new DictionaryPage(
          chunk.compressed(page), page.size(), used.length, EncodedPage.DICTIONARY);
    }
    byte[] scrubbed = chunk.dictionary().keepOnly(used);
    return EncodedPage.dictionary(scrubbed, scrubbed.length, used.length, codec);
  }
}
