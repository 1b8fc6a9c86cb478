package dev.winnow.jobs.input;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.winnow.core.json.Spec;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** JSON with each record on a line of its own, so that a bad line spoils no other. */
final class JsonLines implements RecordReader {
  private final TextFile text;
  private final BufferedReader lines;
  private final Deque<ObjectNode> waiting = new ArrayDeque<>();
  private long line;

  JsonLines(TextFile text) {
    this.text = text;
    this.lines = new BufferedReader(text);
  }

  @Override
  public @Nullable ObjectNode next() throws IOException {
    while (waiting.isEmpty()) {
      line++;
      String json = lines.readLine();
      text.endOfRecord();
      if (json == null) {
        return null;
      }
      try (JsonReader records = new JsonReader(TextFile.of(json))) {
        for (ObjectNode record = records.next(); record != null; record = records.next()) {
          waiting.add(record);
        }
      } catch (JsonProcessingException | BadRecordException e) {
        waiting.clear();
        throw new BadRecordException(
                e instanceof JsonProcessingException malformed
                    ? "it is malformed JSON (" + Spec.reason(malformed) + ")"
                    : "it is not a JSON object",
                "Mend it")
            .skippable();
      }
    }
    return waiting.remove();
  }

  @Override
  public long line() {
    return line;
  }

  @Override
  public void close() throws IOException {
    lines.close();
  }
}
