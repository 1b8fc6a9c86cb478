/**
 * The job that brings segments into the size band. It copies row groups, and re-encodes only rows
 * that are in tiny segments, must be sorted, or must go into finer chunks.
 */
package dev.winnow.jobs.compact;
