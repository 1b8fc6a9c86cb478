/**
 * The job that removes rows by rewriting the segments that hold them. It splices them, unless it is
 * also to cut them into other chunks.
 */
package dev.winnow.jobs.reindex;
