package dev.winnow.core;

import java.io.FileNotFoundException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The storage failed, or a file in it is damaged. */
public final class StorageException extends WinnowException {
  private static final long serialVersionUID = 1;

  /** The file that was not there, by its path in the table, if that is the failure. */
  private @Nullable String missing;

  public StorageException(String problem, String cause, String remedy) {
    super(problem, cause, remedy, null);
  }

  public StorageException(String problem, Exception source) {
    super(problem, source.toString(), "Check the storage and run it again", source);
  }

  public static StorageException damaged(Object file, String cause) {
    return new StorageException(file + " is damaged", cause, "Restore the file from a backup");
  }

  /** Wraps a failure to use the storage, unless it is already meant for the user. */
  public static WinnowException of(String problem, Exception cause) {
    return cause instanceof WinnowException known ? known : new StorageException(problem, cause);
  }

  /**
   * The same for reading one of a table's files, which is missing if it was deleted after the
   * reader's snapshot. Only the log can tell that from a loss: see {@link #missingFile}.
   */
  public static WinnowException ofReading(String problem, String path, Exception cause) {
    if (!(cause instanceof FileNotFoundException)) {
      return of(problem, cause);
    }
    StorageException gone =
        new StorageException(
            problem,
            "a file is gone, which a purge or a kill does to a query that began before it",
            "Run it again to read the table as it is now");
    gone.missing = path;
    return gone;
  }

  /** The path of the table's file whose absence caused a failure. */
  public static Optional<String> missingFile(Throwable failure) {
    return findIn(failure)
        .map(found -> found instanceof StorageException storage ? storage.missing : null);
  }
}
