/**
 * Druid's task specs, translated onto the jobs that exist. A whole spec is checked before any work,
 * and a field that would change rows is refused if it is not supported.
 */
package dev.winnow.jobs.druid;
