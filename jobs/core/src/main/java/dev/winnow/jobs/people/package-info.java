/**
 * The jobs that take a file of tickets: erase, export, hold and release, with the evidence that
 * erase leaves.
 */
package dev.winnow.jobs.people;
