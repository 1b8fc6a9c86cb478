/**
 * The jobs that work on the erasure ledger itself. An export holds keyed digests alone, and is of
 * use only together with the warehouse's secret.
 */
package dev.winnow.jobs.ledger;
