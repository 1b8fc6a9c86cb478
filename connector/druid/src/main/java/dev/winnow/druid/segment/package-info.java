/**
 * Druid's segment files, read and written a column at a time with Druid's own codecs. Nothing here
 * knows of Spark's rows or of a cluster.
 */
package dev.winnow.druid.segment;
