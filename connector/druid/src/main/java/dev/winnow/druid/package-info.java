/**
 * A Spark catalog of a live Druid's datasources. Winnow's jobs run on it unchanged, through the
 * same seams as on Winnow's own tables.
 */
package dev.winnow.druid;
