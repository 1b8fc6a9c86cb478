/**
 * One table as a Spark session sees it: its store, and the format that reads and writes its files.
 */
package dev.winnow.spark.table;
