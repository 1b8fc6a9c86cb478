/**
 * Lets one jar run on several versions of Spark. It refuses those that it cannot run on, and makes
 * the few calls whose signatures differ among the rest.
 */
package dev.winnow.spark.version;
