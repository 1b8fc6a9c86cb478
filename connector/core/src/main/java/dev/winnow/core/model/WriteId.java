package dev.winnow.core.model;

import dev.winnow.core.InvalidInputException;
import java.util.List;
import java.util.Optional;

/**
 * Names a write, so that it commits once however often it is retried.
 *
 * @param epoch the number of a stream's batch, which only grows; 0 for a batch write
 */
public record WriteId(String name, long epoch) {
  private static final int MOST_CHARACTERS = 500;
  private static final String STREAM = "stream:";

  public WriteId {
    if (name.isBlank() || name.length() > MOST_CHARACTERS) {
      throw new InvalidInputException(
          "Cannot use the write-id",
          "it is empty or longer than " + MOST_CHARACTERS + " characters",
          "Give one that names this load, such as its task and date");
    }
  }

  public static WriteId ofStream(String queryId, long epoch) {
    return new WriteId(STREAM + queryId, epoch);
  }

  /**
   * Refuses to pass over a stream's batch that is not the one committed under its number. A stream
   * that restarts from an old checkpoint gives old numbers to batches with new rows.
   */
  public void requireSameBatch(List<Action.Wrote> committed, long rows) {
    if (!name.startsWith(STREAM) || rows == 0) {
      return;
    }
    Optional<Action.Wrote> same =
        committed.stream().filter(wrote -> wrote.epoch() == epoch).findFirst();
    Long before = same.map(Action.Wrote::rows).orElse(null);
    if (same.isEmpty() || (before != null && rows > before)) {
      throw new InvalidInputException(
          "Cannot write batch " + epoch + " of the stream",
          (same.isEmpty()
                  ? "the table has committed later batches, and no longer knows this one's size"
                  : "it has " + rows + " rows, and the table has committed it with " + before)
              + ", so the stream's checkpoint is older than the table and rows would be lost",
          "Put back the latest checkpoint, or start the stream with a new one from where the table"
              + " ends");
    }
  }
}
