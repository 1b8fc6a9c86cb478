package dev.winnow.jobs.input;

import java.io.IOException;
import java.io.Serializable;
import java.util.Optional;
import java.util.function.Function;

/** Reads the records of one split in order, and tells its reader the line on which each starts. */
interface RecordParser<T> {
  /** Makes a split's parser, in the task that reads it. */
  interface Factory<T> extends Serializable {
    RecordParser<T> open(TextSplitReader text) throws IOException;
  }

  /** The next record, or nothing at the end. */
  Optional<T> next() throws IOException;

  default <R> RecordParser<R> map(Function<T, R> function) {
    return () -> next().map(function);
  }

  /** Gives a substitute for each bad record after which reading can go on. */
  default RecordParser<T> recover(Function<BadRecordException, T> substitute) {
    return () -> {
      try {
        return next();
      } catch (BadRecordException e) {
        if (!e.isSkippable()) {
          throw e;
        }
        return Optional.of(substitute.apply(e));
      }
    };
  }
}
