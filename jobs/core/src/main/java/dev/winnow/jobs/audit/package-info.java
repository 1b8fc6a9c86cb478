/**
 * The check that a table's sizes and policy are as they should be. It reads the log alone, so it is
 * cheap enough to gate a schedule on.
 */
package dev.winnow.jobs.audit;
