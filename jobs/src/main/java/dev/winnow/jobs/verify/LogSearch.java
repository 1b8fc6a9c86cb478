package dev.winnow.jobs.verify;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.jobs.request.ValueLeaks;
import dev.winnow.spark.table.StoredTable;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Looks for requested values in the text of the log, which it reads as plain JSON. */
final class LogSearch {
  /** What Winnow fills in by itself, and the names of columns, which are checked by themselves. */
  private static final Set<String> OWN_FIELDS =
      Set.of(
          "id",
          "path",
          "request",
          "version",
          "segment",
          "incarnation",
          "operation",
          "user",
          "application",
          "status",
          "stage",
          "purpose",
          "fingerprint",
          "reasons",
          "__CHAR_VARCHAR_TYPE_STRING",
          "columns",
          "stripped",
          "altered",
          "name",
          "type",
          "elementType",
          "keyType",
          "valueType",
          "winnow.name");

  private static final ObjectMapper JSON = new ObjectMapper();

  private final StoredTable table;
  private final ValueLeaks leaks;

  LogSearch(StoredTable table, Set<String> values) {
    this.table = table;
    this.leaks = new ValueLeaks(values);
  }

  List<Finding> search(List<StoredFile> files) {
    Directory directory = table.directory();
    List<StoredFile> logFiles =
        files.stream().filter(file -> file.path().startsWith(Layout.LOG + "/")).toList();
    List<Finding> findings = new ArrayList<>();
    for (Read read : table.each(logFiles, file -> read(directory, file))) {
      if (!read.isWhole) {
        findings.add(Finding.unreadable(read.path));
      }
      read.texts.forEach(
          text ->
              judge(text)
                  .ifPresent(
                      kind -> findings.add(new Finding(kind, read.path, 1, "its free text"))));
    }
    return findings;
  }

  /**
   * A comment or a property is prose about the table, in which a plain word is no person's name.
   */
  private Optional<Finding.Kind> judge(Text text) {
    return switch (leaks.in(text.value)) {
      case NONE -> Optional.empty();
      case NUMBER -> Optional.of(Finding.Kind.COINCIDENCE);
      case WORD ->
          Optional.of(
              Set.of("reference", "writeId", "").contains(text.field)
                  ? Finding.Kind.TRACE
                  : Finding.Kind.COINCIDENCE);
      case PLAIN -> Optional.of(Finding.Kind.TRACE);
    };
  }

  /** The field is empty for a line that is not JSON. */
  private record Text(String field, String value) implements Serializable {}

  private record Read(String path, boolean isWhole, Set<Text> texts) implements Serializable {}

  private static Read read(Directory directory, StoredFile file) {
    String path = file.path();
    Set<Text> texts = new HashSet<>();
    try (BufferedReader lines =
        new BufferedReader(new InputStreamReader(directory.open(path, file.bytes()), UTF_8))) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        collectJson(line, texts);
      }
      return new Read(path, true, texts);
    } catch (IOException e) {
      // An old checkpoint may have been deleted since the listing.
      return new Read(path, !directory.exists(path), texts);
    }
  }

  private static void collectJson(String text, Set<Text> texts) {
    try {
      collect("", JSON.readTree(text), texts);
    } catch (JsonProcessingException notJson) {
      texts.add(new Text("", text));
    }
  }

  private static void collect(String field, JsonNode node, Set<Text> texts) {
    if (node.isObject()) {
      node.forEachEntry((name, child) -> collect(name, child, texts));
    } else if (node.isArray()) {
      node.forEach(element -> collect(field, element, texts));
    } else if (field.equals("schema")) {
      collectJson(node.asText(), texts);
    } else if (node.isTextual()
        && !OWN_FIELDS.contains(field)
        && !TableProperties.names().contains(field)
        && !field.matches("\\d+")) {
      texts.add(new Text(field, node.asText()));
    }
  }
}
