/** The jobs that take whole segments out of use and put them back. They change the log alone. */
package dev.winnow.jobs.mark;
