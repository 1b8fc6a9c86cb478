/**
 * DataSource V2 for one table: its scans, writes, row-level operations and metadata tables, and
 * their options.
 */
package dev.winnow.spark.source;
