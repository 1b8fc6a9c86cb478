/**
 * The job that hides rows behind masks. It writes no data file, and what it hides stays in storage.
 */
package dev.winnow.jobs.delete;
