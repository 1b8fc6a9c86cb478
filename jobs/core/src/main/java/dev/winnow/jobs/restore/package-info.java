/** The jobs that undo. Each makes a new commit, and changes the log alone. */
package dev.winnow.jobs.restore;
