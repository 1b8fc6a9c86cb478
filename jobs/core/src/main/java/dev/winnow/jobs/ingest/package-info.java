/**
 * The job that loads files into a table, creating it if need be. Reading the files is the business
 * of the input package.
 */
package dev.winnow.jobs.ingest;
