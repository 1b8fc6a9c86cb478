/**
 * The seam to whatever keeps a table: list its files, swap some for others, discard old ones,
 * search its metadata. {@link dev.winnow.core.store.CommitLoop} is the one way in which any of them
 * is changed.
 */
package dev.winnow.core.store;
