/**
 * Compaction planning: which segments of a time chunk to rewrite, and where to split them, to reach
 * the target size. It needs only sizes, so the audit uses it too.
 */
package dev.winnow.core.compact;
