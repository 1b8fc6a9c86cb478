package dev.winnow.jobs.input;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The formats of input files. */
public enum Format {
  JSON("json|jsonl|ndjson"),
  CSV("csv|txt"),
  TSV("tsv|tab"),
  PARQUET("parquet|parq|pq");

  private static final String COMPRESSED = "(\\.(gz|gzip|bz2|zst|zstd|deflate|lz4|snappy))?";

  private final Pattern names;

  Format(String extensions) {
    this.names =
        Pattern.compile(".*\\.(" + extensions + ")" + COMPRESSED, Pattern.CASE_INSENSITIVE);
  }

  public static Format of(String word) {
    return valueOf(word.toUpperCase(Locale.ROOT));
  }

  public static Optional<Format> ofFile(String name) {
    return Stream.of(values()).filter(format -> format.names.matcher(name).matches()).findFirst();
  }

  public String word() {
    return name().toLowerCase(Locale.ROOT);
  }
}
