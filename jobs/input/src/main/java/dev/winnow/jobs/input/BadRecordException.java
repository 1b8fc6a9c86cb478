package dev.winnow.jobs.input;

import dev.winnow.core.InvalidInputException;
import org.apache.commons.lang3.StringUtils;

/** A record or value that cannot be loaded. {@link #at} adds the file and the line. */
final class BadRecordException extends RuntimeException {
  private static final long serialVersionUID = 1;
  private static final int MOST_QUOTED = 60;

  private final String remedy;
  private boolean skippable;

  BadRecordException(String cause, String remedy) {
    super(cause, null, false, false);
    this.remedy = remedy;
  }

  /** Says that reading can go on with the next record. */
  BadRecordException skippable() {
    skippable = true;
    return this;
  }

  boolean isSkippable() {
    return skippable;
  }

  static String quote(String value) {
    return "'" + StringUtils.abbreviate(value.replaceAll("\\p{Cc}", " "), MOST_QUOTED) + "'";
  }

  InvalidInputException at(Object place) {
    return new InvalidInputException("Cannot read " + place, String.valueOf(getMessage()), remedy);
  }
}
