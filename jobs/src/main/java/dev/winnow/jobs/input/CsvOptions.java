package dev.winnow.jobs.input;

import java.io.Serializable;
import java.util.List;

/**
 * The CSV or TSV settings that a Druid spec's input format states.
 *
 * @param columns empty if a header names them
 * @param listDelimiter between the values of a multi-value string
 */
public record CsvOptions(
    char separator, List<String> columns, int skippedLines, String listDelimiter)
    implements Serializable {}
