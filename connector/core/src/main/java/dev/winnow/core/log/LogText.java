package dev.winnow.core.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.storage.NoncurrentObject;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.store.MetadataText;
import dev.winnow.core.store.Parallel;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipFile;

/** Reads the log's files as plain JSON, and gathers the text that Winnow did not make up itself. */
final class LogText {
  /** What Winnow fills in by itself, and the names of columns, which are checked by themselves. */
  private static final Set<String> OWN_FIELDS =
      Set.of(
          "id path sourcesOf request version segment incarnation operation user application status stage purpose fingerprint reasons __CHAR_VARCHAR_TYPE_STRING columns stripped altered name type elementType keyType valueType winnow.name"
              .split(" "));

  /** The same in the Delta view. */
  private static final Pattern OWN_DELTA_FIELD =
      Pattern.compile(
          "txnId|engineInfo|fromType|toType|fieldPath|(reader|writer)Features|provider|storageType|pathOrInlineDv|delta\\..*");

  /** The view's statistics have no text but the bounds of chunks. */
  private static final Pattern BOUND = Pattern.compile("\\d{4}-\\d\\d-\\d\\dT[\\d:.]{12}Z");

  private static final Set<String> LABELS = Set.of("reference", "writeId");
  private static final ObjectMapper JSON = new ObjectMapper();

  private LogText() {}

  static List<MetadataText> read(Directory directory, List<StoredFile> listing, Parallel parallel) {
    return parallel.map(
        listing.stream()
            .filter(
                file ->
                    (file.path().startsWith(Layout.LOG + "/") && Layout.holdsNoValues(file.path()))
                        || Layout.isArchive(NoncurrentObject.fileOf(file.path()))
                        || Layout.deltaEntryNumber(file.path()).isPresent())
            .toList(),
        file -> read(directory, file));
  }

  private static MetadataText read(Directory directory, StoredFile file) {
    String path = file.path();
    Set<MetadataText.Text> texts = new HashSet<>();
    try (InputStream in = directory.open(path, file.bytes())) {
      if (Layout.isArchive(NoncurrentObject.fileOf(path))) {

        collectArchive(in, texts);
      } else {
        collectLines(in, texts);
      }
      return new MetadataText(path, true, texts);
    } catch (IOException e) {
      // An old checkpoint or an entry may have been trimmed since the listing.
      return new MetadataText(
          path, !directory.exists(path) && collectArchived(directory, path, texts), texts);
    }
  }

  /**
   * Follows an entry into its archive, which the listing may lack. Returns false if that cannot be
   * read.
   */
  private static boolean collectArchived(
      Directory directory, String path, Set<MetadataText.Text> texts) {
    OptionalLong entry = Layout.entryNumber(path);
    if (entry.isEmpty()) {
      return true;
    }
    try {
      Optional<byte[]> bytes = new LogArchive(directory).entryBytes(entry.getAsLong());
      if (bytes.isPresent()) {
        collectLines(new ByteArrayInputStream(bytes.get()), texts);
      }
      return bytes.isPresent();
    } catch (IOException e) {
      return false;
    }
  }

  private static void collectArchive(InputStream in, Set<MetadataText.Text> texts)
      throws IOException {
    try (ZipFile zip = LogArchive.unzip(in)) {
      for (ZipArchiveEntry member : Collections.list(zip.getEntries())) {
        collectLines(zip.getInputStream(member), texts);
      }
    }
  }

  private static void collectLines(InputStream in, Set<MetadataText.Text> texts)
      throws IOException {
    try (BufferedReader lines = new BufferedReader(new InputStreamReader(in, UTF_8))) {
      for (String line = lines.readLine(); line != null; line = lines.readLine()) {
        collectJson(line, texts);
      }
    }
  }

  private static void collectJson(String text, Set<MetadataText.Text> texts) {
    try {
      collect("", JSON.readTree(text), texts);
    } catch (JsonProcessingException notJson) {
      texts.add(new MetadataText.Text(text, false));
    }
  }

  private static void collect(String field, JsonNode node, Set<MetadataText.Text> texts) {
    if (field.equals("minValues") || field.equals("maxValues")) {
      node.valueStream()
          .filter(bound -> !BOUND.matcher(bound.asText()).matches())
          .forEach(
              bound ->
                  texts.add(
                      new MetadataText.Text(
                          bound.isValueNode() ? bound.asText() : bound.toString(), false)));
    } else if (node.isObject()) {
      node.forEachEntry((name, child) -> collect(name, child, texts));
    } else if (node.isArray()) {
      node.forEach(element -> collect(field, element, texts));
    } else if (node.isTextual() && Set.of("schema", "schemaString", "stats").contains(field)) {
      collectJson(node.asText(), texts);
    } else if (node.isTextual()
        && !OWN_FIELDS.contains(field)
        && !OWN_DELTA_FIELD.matcher(field).matches()
        && !TableProperties.names().contains(field)
        && !field.matches("\\d+")) {
      texts.add(new MetadataText.Text(node.asText(), !field.isEmpty() && !LABELS.contains(field)));
    }
  }
}
