/**
 * The job that deletes unused segments for good. Each batch is condemned in one commit, deleted,
 * and forgotten in another.
 */
package dev.winnow.jobs.kill;
