package dev.winnow.jobs.verify;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.jobs.request.Mentions;
import dev.winnow.spark.table.StoredTable;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Looks for requested values in the text of the log, which it reads as plain JSON. */
final class LogSearch {
  /** What Winnow fills in by itself, and what names columns: no row's value is either. */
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
  private final Mentions mentions;

  LogSearch(StoredTable table, Map<String, Set<String>> values) {
    this.table = table;
    this.mentions = Mentions.of(values.values());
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
      read.texts.stream()
          .map(mentions::in)
          .filter(kind -> kind != Mentions.Kind.NONE)
          .forEach(
              kind ->
                  findings.add(
                      new Finding(
                          kind == Mentions.Kind.PLAIN
                              ? Finding.Kind.TRACE
                              : Finding.Kind.COINCIDENCE,
                          read.path,
                          1,
                          "its free text")));
    }
    return findings;
  }

  private record Read(String path, boolean isWhole, Set<String> texts) implements Serializable {}

  private static Read read(Directory directory, StoredFile file) {
    String path = file.path();
    Set<String> texts = new HashSet<>();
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

  private static void collectJson(String text, Set<String> texts) {
    try {
      collect("", JSON.readTree(text), texts);
    } catch (JsonProcessingException notJson) {
      texts.add(text);
    }
  }

  private static void collect(String field, JsonNode node, Set<String> texts) {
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
      texts.add(node.asText());
    }
  }
}
