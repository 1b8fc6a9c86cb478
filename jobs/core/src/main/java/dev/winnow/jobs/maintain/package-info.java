/**
 * The job that applies a table's stored policy by running the others in order. It is meant to be
 * scheduled, and to be safe beside writers and beside itself.
 */
package dev.winnow.jobs.maintain;
