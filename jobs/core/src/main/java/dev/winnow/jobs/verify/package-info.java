/**
 * The check that something is gone. It shares the meaning of a request with purge and nothing else:
 * it lists the storage itself, reads files with Spark's and Parquet's own readers, and prunes
 * nothing.
 */
package dev.winnow.jobs.verify;
