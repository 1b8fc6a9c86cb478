/**
 * The changes that need no data file to be read or written: marking, killing, sweeping, and the
 * undoing and dropping that only the log can do. Each is a function of a transaction.
 */
package dev.winnow.core.change;
