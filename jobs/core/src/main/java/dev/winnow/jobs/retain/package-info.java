/** The job that applies retention rules. It marks segments unused, and changes the log alone. */
package dev.winnow.jobs.retain;
