/**
 * Finds and removes people in single rows, at the paths that a table declares. It reads no file and
 * runs no query.
 */
package dev.winnow.spark.people;
