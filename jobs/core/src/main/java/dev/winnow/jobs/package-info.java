/**
 * What every job shares: its declaration, its arguments, and its run on one table. Each job has a
 * package below this one, and its subcommand, procedure and help all come from its declaration.
 */
package dev.winnow.jobs;
