package dev.winnow.core.splice;

import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;

/** A page as a file holds it: its header, and its compressed bytes from an offset in an array. */
record StoredPage(PageHeader header, byte[] bytes, int offset) {
  /** Version 1 pages give this name to both a dictionary and the pages that use it. */
  static final Encoding DICTIONARY = Encoding.PLAIN_DICTIONARY;

  /** A version 1 page, which every reader knows, and which may lie between pages of version 2. */
  static StoredPage ofData(Page page, PageCodec codec, boolean asDeltas) {
    Encoding encoding =
        page.usesDictionary()
            ? DICTIONARY
            : asDeltas ? Encoding.DELTA_BINARY_PACKED : Encoding.PLAIN;
    int size = page.encode(encoding, codec.input(page.mostBytes(encoding)));
    StoredPage stored = compress(PageType.DATA_PAGE, codec.input(size), size, codec);
    stored.header.setData_page_header(
        new DataPageHeader(page.entries(), encoding, Encoding.RLE, Encoding.RLE));
    return stored;
  }

  static StoredPage ofDictionary(byte[] plain, int size, int entries, PageCodec codec) {
    StoredPage stored = compress(PageType.DICTIONARY_PAGE, plain, size, codec);
    stored.header.setDictionary_page_header(new DictionaryPageHeader(entries, DICTIONARY));
    return stored;
  }

  private static StoredPage compress(PageType type, byte[] plain, int size, PageCodec codec) {
    byte[] compressed = codec.compress(plain, size);
    StoredPage page = new StoredPage(new PageHeader(type, size, compressed.length), compressed, 0);
    page.header.setCrc(page.checksum());
    return page;
  }

  int checksum() {
    CRC32 crc = new CRC32();
    crc.update(bytes, offset, length());
    return (int) crc.getValue();
  }

  /** The compressed size. */
  int length() {
    return header.getCompressed_page_size();
  }

  /** The uncompressed size. */
  int size() {
    return header.getUncompressed_page_size();
  }

  boolean isDictionary() {
    return header.getType() == PageType.DICTIONARY_PAGE;
  }

  boolean isVersion2() {
    return header.getType() == PageType.DATA_PAGE_V2;
  }

  int entries() {
    if (isDictionary()) {
      return header.getDictionary_page_header().getNum_values();
    }
    return isVersion2()
        ? header.getData_page_header_v2().getNum_values()
        : header.getData_page_header().getNum_values();
  }

  Encoding encoding() {
    if (isDictionary()) {
      return header.getDictionary_page_header().getEncoding();
    }
    return isVersion2()
        ? header.getData_page_header_v2().getEncoding()
        : header.getData_page_header().getEncoding();
  }

  List<Encoding> levelEncodings() {
    DataPageHeader version1 = header.getData_page_header();
    return isVersion2()
        ? List.of(Encoding.RLE)
        : List.of(version1.getRepetition_level_encoding(), version1.getDefinition_level_encoding());
  }

  boolean usesDictionary() {
    return encoding() == DICTIONARY || encoding() == Encoding.RLE_DICTIONARY;
  }

  /**
   * Some writers take a page header's bounds from its whole chunk, so they cannot outlive an edit.
   */
  StoredPage withoutStatistics() {
    PageHeader bare = header.deepCopy();
    if (isVersion2()) {
      bare.getData_page_header_v2().unsetStatistics();
    } else {
      bare.getData_page_header().unsetStatistics();
    }
    return new StoredPage(bare, bytes, offset);
  }

  /** The same page in an array of its own. */
  StoredPage detached() {
    return new StoredPage(header, Arrays.copyOfRange(bytes, offset, offset + length()), 0);
  }
}
