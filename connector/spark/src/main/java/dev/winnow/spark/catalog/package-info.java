/**
 * Spark's catalog calls, and the warehouse in which jobs find their tables. A table is found by
 * name or by path, in any store.
 */
package dev.winnow.spark.catalog;
