package dev.winnow.jobs.verify;

import java.io.Serializable;
import java.util.List;
import java.util.Locale;

/** Something that was found in one file. It says where, and never what. */
record Finding(Kind kind, String file, long count, String detail) implements Serializable {
  enum Kind {
    VISIBLE,
    HIDDEN,
    STRAY,
    TRACE,
    UNREADABLE,
    /** Rows that the request may mean. */
    UNCERTAIN,
    /** Rows of a subject who came back after the purge. */
    RETURNED,
    /** A number in the log's free text, or a word in a comment, that may be there by chance. */
    COINCIDENCE;

    /** Whether the requested data is certainly there. */
    boolean isProof() {
      return List.of(VISIBLE, HIDDEN, STRAY, TRACE).contains(this);
    }
  }

  static Finding rows(Kind kind, String file, long rows) {
    return new Finding(kind, file, rows, rows + (rows == 1 ? " row" : " rows"));
  }

  static Finding unreadable(String file) {
    return new Finding(Kind.UNREADABLE, file, 1, "cannot be searched");
  }

  @Override
  public String toString() {
    return kind.name().toLowerCase(Locale.ROOT) + ": " + file + ": " + detail;
  }
}
