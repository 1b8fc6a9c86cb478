/**
 * Druid's expression language, compiled to Spark expressions. A value is a LONG, a DOUBLE or a
 * STRING, and is converted as Druid converts it.
 */
package dev.winnow.jobs.druid.expression;
