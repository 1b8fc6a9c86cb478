/**
 * Runs Druid's REPLACE and INSERT statements. The query is Spark SQL in Druid's spelling, and its
 * rows are loaded as a task's are.
 */
package dev.winnow.jobs.druid.sql;
