/**
 * Reads users' files as rows, for {@code ingest}, Druid's input formats and key files. Text is read
 * twice, once to infer its types and time formats and once to convert it, and nothing is guessed
 * where a guess could change a value.
 */
package dev.winnow.jobs.input;
