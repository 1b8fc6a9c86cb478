/**
 * Winnow's own segment format: Parquet files and deletion vectors, rewritten by the page splicer.
 */
package dev.winnow.spark.parquet;
