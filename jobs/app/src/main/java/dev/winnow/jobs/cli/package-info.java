/**
 * The command line, the same under spark-submit and on the embedded Spark of bin/winnow. Standard
 * output carries results and nothing else.
 */
package dev.winnow.jobs.cli;
