/**
 * Winnow's own store: a numbered log of entries, read into a state. Besides what any store does, it
 * has history, receipts and the ledger's place.
 */
package dev.winnow.core.log;
