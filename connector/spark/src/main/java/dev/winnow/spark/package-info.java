/**
 * The classes that users name in Spark's settings: the catalog, the SQL extension and {@code
 * format("winnow")}.
 */
package dev.winnow.spark;
