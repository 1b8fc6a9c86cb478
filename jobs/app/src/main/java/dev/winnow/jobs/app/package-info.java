/** The list of jobs, which the command line and the procedures both offer. */
package dev.winnow.jobs.app;
