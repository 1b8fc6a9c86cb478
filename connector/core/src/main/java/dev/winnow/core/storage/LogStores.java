package dev.winnow.core.storage;

import dev.winnow.core.InvalidInputException;
import io.delta.storage.HDFSLogStore;
import io.delta.storage.LogStore;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;

/** Chooses the log store that is safe across processes on each kind of storage. */
public final class LogStores {
  /** Followed by a scheme, the Hadoop setting that names the store for that scheme. */
  public static final String SETTING_PREFIX = "winnow.log-store.";

  private LogStores() {}

  /** Any storage can be read, whether or not it has a safe way to write. */
  public static LogStore forReading(Directory directory) {
    return find(directory).orElseGet(() -> new HDFSLogStore(directory.configuration()));
  }

  /** The store to write by, once the storage has been seen to keep writers apart. */
  public static LogStore forWriting(Directory directory) {
    LogStore store = requireKnown(directory);
    directory.storage().requireExclusive(directory, store);
    return store;
  }

  /** Refuses a scheme with no safe store, without a call to the storage. */
  public static LogStore requireKnown(Directory directory) {
    String scheme = directory.root().toUri().getScheme();
    return find(directory)
        .orElseThrow(
            () ->
                new InvalidInputException(
                    "Cannot write to " + directory,
                    "no safe way to commit is known for the scheme '" + scheme + "'",
                    "Name a LogStore class in spark.hadoop." + SETTING_PREFIX + scheme));
  }

  private static Optional<LogStore> find(Directory directory) {
    Configuration configuration = directory.configuration();
    String scheme = directory.root().toUri().getScheme();
    String named = configuration.get(SETTING_PREFIX + scheme);
    if (named != null) {
      return Optional.of(load(named, configuration));
    }
    return directory.storage().logStore(configuration);
  }

  /** A bare name is one of delta-storage's stores, wherever the jar has relocated them to. */
  private static LogStore load(String name, Configuration configuration) {
    String qualified = name.contains(".") ? name : LogStore.class.getPackageName() + "." + name;
    try {
      return configuration
          .getClassByName(qualified)
          .asSubclass(LogStore.class)
          .getConstructor(Configuration.class)
          .newInstance(configuration);
    } catch (ReflectiveOperationException | ClassCastException e) {
      throw new InvalidInputException(
          "Cannot use the log store " + name,
          e.toString(),
          "Name a subclass of " + LogStore.class.getName() + " that is on the class path");
    }
  }
}
