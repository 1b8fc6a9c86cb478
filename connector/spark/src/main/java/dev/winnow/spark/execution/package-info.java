/**
 * Spark as the executor of the protocols in {@code core}. It finds rows by queries, and hands each
 * file's positions to a task.
 */
package dev.winnow.spark.execution;
