package dev.winnow.core.storage;

import io.delta.storage.LogStore;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Local disk, without Hadoop's side files and the processes that it forks to set permissions. */
record LocalStorage(FileSystem fileSystem) implements Storage {
  @Override
  public Optional<LogStore> logStore(Configuration configuration) {
    return Optional.of(new LinkLogStore(configuration));
  }

  @Override
  public OutputStream create(Path file) throws IOException {
    return LocalFiles.create(LocalFiles.of(file));
  }

  @Override
  public void makeDirectory(Path directory) throws IOException {
    Files.createDirectories(LocalFiles.of(directory));
  }

  @Override
  public void delete(Path path) throws IOException {
    Files.deleteIfExists(LocalFiles.of(path));
  }
}
