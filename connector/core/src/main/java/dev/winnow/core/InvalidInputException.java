package dev.winnow.core;

/** The request or its data is wrong. Nothing was changed. */
public final class InvalidInputException extends WinnowException {
  private static final long serialVersionUID = 1;

  public InvalidInputException(String problem, String cause, String remedy) {
    super(problem, cause, remedy, null);
  }

  private InvalidInputException(String message) {
    super(message, null);
  }

  /** The same error, said to be in some part of a larger input. */
  public InvalidInputException within(String place) {
    return new InvalidInputException(place + ": " + getMessage());
  }

  /** The same error, with a further remedy. */
  public InvalidInputException followedBy(String remedy) {
    return new InvalidInputException(getMessage() + " " + remedy + ".");
  }
}
