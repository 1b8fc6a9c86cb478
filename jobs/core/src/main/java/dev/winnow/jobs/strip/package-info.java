/**
 * The job that takes the values of personal columns out of rows that stay. The other columns are
 * copied as bytes.
 */
package dev.winnow.jobs.strip;
