/**
 * The write protocol: what happens between a write's finished tasks and its commit. Erased rows are
 * kept out, the table's kind hides what it must, and a repeated write commits once.
 */
package dev.winnow.core.write;
