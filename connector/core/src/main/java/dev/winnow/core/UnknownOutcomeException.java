package dev.winnow.core;

/** A commit may or may not have landed, so none of the files that it names may be deleted. */
public final class UnknownOutcomeException extends WinnowException {
  private static final long serialVersionUID = 1;

  public UnknownOutcomeException(long commit, Throwable source) {
    super(
        "Cannot tell whether commit " + commit + " was written",
        "the storage kept failing with " + source,
        "No file was deleted; look for the commit in the table's history before running it again",
        source);
  }

  public UnknownOutcomeException(String problem, String remedy, Throwable source) {
    super(
        problem,
        "no reply said so (" + source.getMessage() + ")",
        "No file was deleted; " + remedy,
        source);
  }
}
