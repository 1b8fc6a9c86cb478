package dev.winnow.lake.delta;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.winnow.core.storage.NoncurrentObject;
import dev.winnow.lake.format.MetadataFiles;
import dev.winnow.lake.format.Note;
import dev.winnow.lake.format.ParquetRecords;
import dev.winnow.lake.format.TablePaths;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;

/**
 * What some files of a Delta log say of data files and in free text, each with the last version
 * that says it.
 */
final class LogContents implements Serializable {
  /** The tag of the commits that Winnow makes. */
  static final String MARK = "winnow";

  static final long NEVER = -1;
  private static final long serialVersionUID = 1;
  private static final ObjectMapper JSON = new ObjectMapper();

  final Map<String, Described> files = new HashMap<>();
  final Map<String, Noted> notes = new HashMap<>();
  final List<LogFile> unreadable = new ArrayList<>();

  /** The logical name of every field that the table has had, by its name in the files. */
  final Map<String, String> names = new HashMap<>();

  private final Map<String, Long> sidecars = new HashMap<>();
  private final Set<Long> winnows = new HashSet<>();

  /**
   * One data file or change file.
   *
   * @param partition by the columns' names in the files, with "" for null
   * @param place the last log file that has its bounds, or else names it
   * @param mentioned the last version that names it at all
   * @param bounded the last that has its bounds
   * @param needed the last that reads it
   */
  record Described(
      long bytes,
      Map<String, String> partition,
      LogFile place,
      long mentioned,
      long bounded,
      long needed)
      implements Serializable {
    Described plus(Described other) {
      boolean isLater =
          other.bounded > bounded || (other.bounded == bounded && other.mentioned > mentioned);
      return new Described(
          Math.max(bytes, other.bytes),
          partition.isEmpty() ? other.partition : partition,
          isLater ? other.place : place,
          Math.max(mentioned, other.mentioned),
          Math.max(bounded, other.bounded),
          Math.max(needed, other.needed));
    }
  }

  record Noted(Note note, long version) implements Serializable {}

  static LogContents of(TablePaths paths, List<LogFile> files) {
    LogContents contents = new LogContents();
    for (LogFile file : files) {
      boolean wasRead =
          MetadataFiles.parse(
                  paths.root(),
                  file.stored(),
                  () -> {
                    file.forEachAction(paths.root(), action -> contents.read(paths, file, action));
                    return true;
                  })
              .isPresent();
      if (!wasRead
          && (NoncurrentObject.of(file.path()).isPresent() || paths.root().hasFile(file.path()))) {
        contents.unreadable.add(file);
      }
    }
    return contents;
  }

  private void read(TablePaths paths, LogFile in, JsonNode action) {
    long version = in.version();
    for (String kind : List.of("add", "remove", "cdc")) {
      JsonNode file = action.path(kind);
      if (file.hasNonNull("path")) {
        // A checkpoint's tombstone does not say which version removed the file.
        long needed =
            !kind.equals("remove")
                ? version
                : in.path().equals(LogFile.commit(version)) ? version - 1 : NEVER;
        files.merge(
            DeltaFormat.relative(paths, file.get("path").asText()),
            new Described(
                file.path("size").asLong(),
                partitionOf(file),
                in,
                version,
                bounds(file).findAny().isPresent() ? version : NEVER,
                needed),
            Described::plus);
      }
    }
    JsonNode info = action.path("commitInfo");
    ParquetRecords.texts(info.path("operationParameters"))
        .forEach(text -> note(Note.condition(in.path(), text), version));
    Stream.concat(ParquetRecords.texts(info.path("userMetadata")), textsOf(action.path("metaData")))
        .forEach(text -> note(Note.prose(in.path(), text), version));
    if (info.path("tags").has(MARK)) {
      winnows.add(version);
    }
    if (action.path("sidecar").hasNonNull("path")) {
      sidecars.merge(
          new Path(URI.create(action.path("sidecar").get("path").asText())).getName(),
          version,
          Math::max);
    }
    for (JsonNode field :
        parse(action.path("metaData").path("schemaString")).findParents("metadata")) {
      names.put(
          field
              .path("metadata")
              .path(DeltaSchemas.PHYSICAL_NAME)
              .asText(field.path("name").asText()),
          field.path("name").asText());
    }
  }

  private void note(Note note, long version) {
    notes.merge(note.text(), new Noted(note, version), LogContents::later);
  }

  private static Noted later(Noted one, Noted other) {
    return other.version > one.version ? other : one;
  }

  static Map<String, String> partitionOf(JsonNode file) {
    return file.path("partitionValues").properties().stream()
        .collect(
            Collectors.toUnmodifiableMap(Map.Entry::getKey, value -> value.getValue().asText("")));
  }

  /** A file's minimum and maximum of each top-level column. */
  static Stream<Map.Entry<String, JsonNode>> bounds(JsonNode file) {
    return Stream.of(parse(file.path("stats")), file.path("stats_parsed"))
        .flatMap(stats -> Stream.of(stats.path("minValues"), stats.path("maxValues")))
        .flatMap(JsonNode::propertyStream)
        .filter(bound -> ParquetRecords.texts(bound.getValue()).findAny().isPresent());
  }

  /** The description, the properties and the comments in a table's metadata. */
  static Stream<String> textsOf(JsonNode metadata) {
    return Stream.concat(
        Stream.of("description", "configuration")
            .map(metadata::path)
            .flatMap(ParquetRecords::texts),
        parse(metadata.path("schemaString")).findValuesAsText("comment").stream());
  }

  /** Reads JSON that is held in a string. */
  static JsonNode parse(JsonNode text) {
    return parse(text.asText(""));
  }

  static JsonNode parse(String json) {
    try {
      return JSON.readTree(json);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  void add(LogContents other) {
    other.files.forEach((path, file) -> files.merge(path, file, Described::plus));
    other.notes.forEach((text, note) -> notes.merge(text, note, LogContents::later));
    other.sidecars.forEach((name, version) -> sidecars.merge(name, version, Math::max));
    unreadable.addAll(other.unreadable);
    names.putAll(other.names);
    winnows.addAll(other.winnows);
  }

  /** The same file, and a sidecar at the last version whose checkpoint needs it. */
  LogFile placed(LogFile file) {
    return file.isSidecar()
        ? new LogFile(
            file.stored(),
            sidecars.getOrDefault(
                new Path(NoncurrentObject.fileOf(file.path())).getName(), file.version()))
        : file;
  }

  /** Whether a checkpoint of some version or a later one names a sidecar. */
  boolean isNeededSince(LogFile sidecar, long version) {
    return sidecars.getOrDefault(new Path(sidecar.path()).getName(), NEVER) >= version;
  }

  boolean wasRemovedByWinnow(Described file) {
    return winnows.contains(file.needed + 1);
  }
}
