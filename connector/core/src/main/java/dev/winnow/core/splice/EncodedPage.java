package dev.winnow.core.splice;

/**
 * A compressed data page, with what the page indexes say of it.
 *
 * @param rows those that begin in it
 * @param startsRow false if it goes on with a row of the page before
 */
record EncodedPage(StoredPage stored, int rows, boolean startsRow, Bounds bounds) {
  static EncodedPage of(Page page, Bounds bounds, PageCodec codec, boolean asDeltas) {
    return new EncodedPage(
        StoredPage.ofData(page, codec, asDeltas), page.rows(), page.startsRow(), bounds);
  }
}
