/** Lets one jar run on several versions of Spark, with a version check and reflective shims. */
package dev.winnow.spark.version;
