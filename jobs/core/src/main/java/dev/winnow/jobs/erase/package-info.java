/**
 * Erasure, which edits every file that holds a match, in all of a table's history, and deletes the
 * old ones before it returns. Purge, permanent strip and the replay of a ledger differ only in what
 * they search for and what they do to it.
 */
package dev.winnow.jobs.erase;
