/**
 * Druid's native filters as Spark expressions. A value from a spec only ever becomes a literal in a
 * tree, never part of any SQL text.
 */
package dev.winnow.jobs.druid.filter;
