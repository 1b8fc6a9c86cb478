package dev.winnow.jobs.input;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.WinnowException;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.StoredFile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** The files that a path or a glob names. */
public record SourceFiles(List<Source> files) {
  /** The log of a table format. The Parquet files beside it still hold deleted rows. */
  private static final Pattern TABLE_LOG =
      Pattern.compile(
          "(.*/)?(_delta_log/|\\.hoodie/|_log/\\d{20}\\.json|metadata/.*\\.metadata\\.json).*");

  /**
   * Lists files, passing over those whose names start with a dot or an underscore, as Spark does.
   *
   * @param anywhere any directory, for its file-system settings
   * @param format null for that of each file's extension
   */
  public static SourceFiles list(Directory anywhere, String location, @Nullable Format format) {
    return list(anywhere, location, format, null);
  }

  /** The same, for the files of some names alone. There may be none. */
  public static List<Source> named(
      Directory anywhere, String location, Format format, Predicate<String> names) {
    return find(anywhere, location, name -> Optional.of(format), names);
  }

  /** The same, with a format for the files whose extension names none. */
  public static SourceFiles list(
      Directory anywhere, String location, @Nullable Format format, @Nullable Format otherwise) {
    Function<String, Optional<Format>> formats =
        name ->
            Optional.ofNullable(format)
                .or(() -> Format.ofFile(name))
                .or(() -> Optional.ofNullable(otherwise));
    List<Source> files = find(anywhere, location, formats, name -> true);
    if (files.isEmpty()) {
      throw new InvalidInputException(
          "Cannot read " + location, "it holds no files with anything in them", "Check the path");
    }
    return new SourceFiles(files);
  }

  private static List<Source> find(
      Directory anywhere,
      String location,
      Function<String, Optional<Format>> formats,
      Predicate<String> names) {
    List<Source> files = new ArrayList<>();
    for (FileStatus match : matches(anywhere, location)) {
      Path path = match.getPath();
      if (match.isFile()) {
        if (names.test(path.getName())) {
          files.add(source(anywhere.at(path.getParent()), path.getName(), match.getLen(), formats));
        }
        continue;
      }
      Directory directory = anywhere.at(path);
      List<StoredFile> listing = directory.files("");
      NavigableMap<String, StoredFile> chosen = new TreeMap<>();
      listing.stream()
          .filter(file -> Stream.of(file.path().split("/")).noneMatch(SourceFiles::isHidden))
          .filter(
              file ->
                  file.bytes() > 0
                      && names.test(file.path().substring(file.path().lastIndexOf('/') + 1)))
          .forEach(file -> chosen.put(file.path(), file));
      listing.forEach(file -> refuseTableLog(directory, file, chosen.navigableKeySet()));
      chosen
          .values()
          .forEach(file -> files.add(source(directory, file.path(), file.bytes(), formats)));
    }
    files.sort(Comparator.comparing(Source::toString));
    return files;
  }

  /** Refuses a table's log if any of the chosen files is that table's. */
  private static void refuseTableLog(
      Directory directory, StoredFile file, NavigableSet<String> chosen) {
    Matcher log = TABLE_LOG.matcher(file.path());
    String table = log.matches() ? Objects.toString(log.group(1), "") : null;
    if (table != null && !chosen.subSet(table, table + Character.MAX_VALUE).isEmpty()) {
      throw new InvalidInputException(
          "Will not read " + directory + " as plain files",
          "it holds a table's log ("
              + file.path()
              + "), so its files include rows that were deleted",
          "Read it through its own connector with CREATE TABLE ... AS SELECT");
    }
  }

  private static boolean isHidden(String name) {
    return name.startsWith(".") || (name.startsWith("_") && !name.contains("="));
  }

  /** A name that exists is taken as it is, even if it holds the characters of a glob. */
  private static List<FileStatus> matches(Directory anywhere, String location) {
    try {
      Path path = anywhere.at(location).root();
      FileSystem fileSystem = path.getFileSystem(anywhere.configuration());
      if (fileSystem.exists(path)) {
        return List.of(fileSystem.getFileStatus(path));
      }
      FileStatus[] matches = fileSystem.globStatus(path, match -> !isHidden(match.getName()));
      if (matches != null && matches.length > 0) {
        return List.of(matches);
      }
    } catch (WinnowException explained) {
      throw explained;
    } catch (IOException | IllegalArgumentException e) {
      throw new InvalidInputException(
          "Cannot read '" + location + "'", String.valueOf(e.getMessage()), "Check the path");
    }
    throw new InvalidInputException(
        "Cannot read " + location, "there is no such file or directory", "Check the path");
  }

  private static Source source(
      Directory directory, String name, long bytes, Function<String, Optional<Format>> formats) {
    Optional<Format> format = formats.apply(name);
    if (format.isEmpty()) {
      throw new InvalidInputException(
          "Cannot tell the format of " + directory + "/" + name,
          "its name does not end in .json, .csv, .tsv or .parquet",
          "Give the format, or a glob that leaves the file out");
    }
    return new Source(directory, name, bytes, format.get(), null);
  }

  public int size() {
    return files.size();
  }

  /** The session must be in ANSI mode and UTC, and must not ignore corrupt or missing files. */
  public Input read(SparkSession spark, InputOptions options) {
    long parquet = files.stream().filter(file -> file.format() == Format.PARQUET).count();
    if (parquet > 0 && parquet < files.size()) {
      throw new InvalidInputException(
          "Cannot read " + files.get(0).directory(),
          "it mixes Parquet and text files",
          "Load each kind by itself, with a glob such as *.parquet");
    }
    return parquet > 0
        ? new ParquetInput(spark, files, options).read()
        : new TextInput(spark, files, options).read();
  }
}
