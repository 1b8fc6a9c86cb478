/**
 * The job that deletes files which no commit names. It lists the storage, which no other job but
 * erasure does.
 */
package dev.winnow.jobs.sweep;
