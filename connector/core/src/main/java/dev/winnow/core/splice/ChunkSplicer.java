package dev.winnow.core.splice;

import java.io.IOException;
import java.util.BitSet;
import java.util.Optional;
import org.apache.parquet.column.values.bloomfilter.BloomFilter;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.schema.LogicalTypeAnnotation.StringLogicalTypeAnnotation;
import org.jspecify.annotations.Nullable;

/**
 * Removes and blanks rows in one column chunk, re-encoding only the pages that hold them.
 *
 * <p>A dictionary entry that loses its last row is overwritten with a filler, which keeps the ids
 * in copied pages valid. Where a reader might show a filler or reject it, the entry is taken out
 * instead, and every page of ids is rewritten.
 */
final class ChunkSplicer {
  private final StoredChunk chunk;
  private final ChunkFormat format;
  private final Origin origin;
  private final ChunkEdit edit;
  private final ChunkWriter writer;
  private final @Nullable BloomFilter bloomFilter;
  private final DictionaryUse use;

  /** The numbers of the pages of ids that were copied without being decoded. */
  private final BitSet unread = new BitSet();

  /** A dictionary without its unused entries, and the id in it of each old entry. */
  private record Rebuilt(PlainValues dictionary, int[] ids) {}

  /** Takes an empty Bloom filter if the chunk is to have one. */
  ChunkSplicer(
      StoredChunk chunk,
      Origin origin,
      ChunkEdit edit,
      ParquetOutput out,
      @Nullable BloomFilter bloomFilter) {
    this.chunk = chunk;
    this.format = chunk.format();
    this.origin = origin;
    this.edit = edit;
    this.writer = new ChunkWriter(out, format);
    this.bloomFilter = bloomFilter;
    this.use = new DictionaryUse(chunk.dictionaryPage().map(StoredPage::entries).orElse(0));
  }

  WrittenChunk splice() throws IOException {
    if (chunk.dictionaryPage().isPresent()
        && !edit.isThorough()
        && !losesMuch()
        && takesFillers()) {
      writePages(null);
      writer.settle(writer.usesDictionary() ? dictionaryWithFillers() : null);
    } else {
      writePages(settleWithoutFillers());
    }
    for (int id = 0; bloomFilter != null && id < use.used().length; id++) {
      if (use.used()[id]) {
        bloomFilter.insertHash(chunk.dictionary().bloomHash(id));
      }
    }
    return writer.finish(bloomFilter);
  }

  /** As a piece of a cut segment does, whose dictionary would be mostly fillers. */
  private boolean losesMuch() {
    return origin == Origin.WINNOW && edit.removed().cardinality() >= chunk.rows() / 2;
  }

  /** DuckDB converts a whole dictionary, so a filler must be a valid value of the column's type. */
  private boolean takesFillers() throws IOException {
    if (origin != Origin.PARQUET_JAVA) {
      return origin == Origin.WINNOW;
    }
    return switch (format.type().getPrimitiveTypeName()) {
      case INT32, INT64, FLOAT, DOUBLE -> true;
      case BINARY ->
          format.type().getLogicalTypeAnnotation() instanceof StringLogicalTypeAnnotation
              && chunk.dictionary().hasRoomForFillers();
      default -> false;
    };
  }

  /** Returns null if the ids stay as they are. */
  private @Nullable Rebuilt settleWithoutFillers() throws IOException {
    DictionaryUse survey =
        chunk.dictionaryPage().isPresent() ? DictionaryUse.survey(chunk, edit) : null;
    if (survey == null || !survey.hasDoubts()) {
      writer.settle(chunk.dictionaryPage().orElse(null));
      return null;
    }
    PlainValues kept = chunk.dictionary().only(survey.used());
    writer.settle(kept.size() == 0 ? null : kept.asDictionaryPage(format.codec()));
    return new Rebuilt(kept, survey.newIds());
  }

  private void writePages(@Nullable Rebuilt rebuilt) throws IOException {
    StoredChunk.Cursor pages = chunk.pages();
    for (int number = 0; pages.next(); number++) {
      StoredPage stored = pages.stored();
      boolean isChained = format.chainsDeltas() && stored.encoding() == Encoding.DELTA_BYTE_ARRAY;
      if (pages.isTouchedBy(edit)
          || edit.isThorough()
          || isChained
          || (rebuilt != null && stored.usesDictionary())) {
        rewrite(pages, rebuilt);
      } else {
        writer.add(pages.asStored());
        if (bloomFilter != null) {
          noteSurvivors(pages.decoded());
        } else if (stored.usesDictionary()) {
          unread.set(number);
        }
      }
    }
  }

  private void rewrite(StoredChunk.Cursor pages, @Nullable Rebuilt rebuilt) throws IOException {
    Page page = pages.decoded();
    PageBounds bounds =
        new PageBounds(
            page, format, origin, edit.isThorough() ? Optional.empty() : pages.indexedBounds());
    page.edit(
        edit,
        pages.firstRow(),
        position -> {
          bounds.drop(position);
          if (page.usesDictionary()) {
            use.doubt(position);
          }
        });
    if (page.entries() > 0) {
      noteSurvivors(page);
      Page written =
          rebuilt != null && page.usesDictionary()
              ? page.renumbered(rebuilt.dictionary, rebuilt.ids)
              : page;
      boolean keepsDeltas =
          DeltaPolicy.keeps(origin, pages.stored().encoding(), format.type(), page);
      writer.add(EncodedPage.of(written, bounds.bounds(), format.codec(), keepsDeltas));
    }
  }

  private void noteSurvivors(Page page) {
    if (page.usesDictionary()) {
      use.note(page);
    } else if (bloomFilter != null) {
      for (int i = 0; i < page.valueCount(); i++) {
        bloomFilter.insertHash(page.values().bloomHash(page.position(i)));
      }
    }
  }

  /** Copied pages are decoded only until each dropped value has turned up in a surviving row. */
  private StoredPage dictionaryWithFillers() throws IOException {
    StoredChunk.Cursor pages = chunk.pages();
    for (int number = 0; number < unread.length() && use.hasDoubts() && pages.next(); number++) {
      if (unread.get(number)) {
        use.note(pages.decoded());
      }
    }
    if (!use.hasDoubts()) {
      return chunk.dictionaryPage().orElseThrow();
    }
    return chunk.dictionary().withFillers(use.used(), format.codec());
  }
}
