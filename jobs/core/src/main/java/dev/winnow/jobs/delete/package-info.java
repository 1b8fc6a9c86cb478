/** The job that hides rows with deletion vectors. It writes no data file, and erases nothing. */
package dev.winnow.jobs.delete;
