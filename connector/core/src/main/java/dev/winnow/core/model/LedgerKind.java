package dev.winnow.core.model;

import java.util.Locale;

/** The files of keyed digests that a log can name, one of each. */
public enum LedgerKind {
  /** The purged values of the table's subject column. */
  SUBJECTS,
  /** The identifiers of erased people, each with its kind. */
  PEOPLE,
  /** The identifiers of people under a hold. */
  HOLDS;

  public String word() {
    return name().toLowerCase(Locale.ROOT);
  }
}
