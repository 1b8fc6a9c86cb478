package dev.winnow.spark.table;

/** Something that a back end may lack. */
public enum Feature {
  HISTORY(
      "commit log, which time travel, history, undo and exactly-once writes need",
      "Copy the data into a Winnow table"),
  DELETION_VECTORS(
      "deletion vectors", "Use DELETE FROM, reindex or purge, which rewrite the segments"),
  LEDGER("erasure ledger", "Keep purged subjects out where the data is ingested"),
  POLICY(
      "stored table definition, and so no table kinds, properties or policy",
      "Use its own rules and specs, or the jobs' parameters");

  final String missing;
  final String remedy;

  Feature(String missing, String remedy) {
    this.missing = missing;
    this.remedy = remedy;
  }
}
