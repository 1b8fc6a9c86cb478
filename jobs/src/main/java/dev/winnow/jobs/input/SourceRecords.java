package dev.winnow.jobs.input;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.winnow.core.InvalidInputException;
import dev.winnow.core.json.Spec;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** One text file's records with their partition values. Every failure names the file and line. */
final class SourceRecords implements Closeable {
  private final Source file;
  private final Map<String, String> partitions;
  private final RecordReader reader;

  SourceRecords(Source file) {
    this.file = file;
    this.partitions = Source.partitions(file.path());
    try {
      this.reader =
          file.format() == Format.JSON
              ? new JsonReader(TextFile.open(file))
              : DelimitedReader.open(file);
    } catch (IOException | UncheckedIOException | BadRecordException e) {
      throw explain(e, file.toString());
    }
  }

  /** Applies a function to the next record, or returns nothing at the end. */
  <T> Optional<T> next(Function<ObjectNode, T> function) {
    try {
      ObjectNode record = reader.next();
      if (record == null) {
        return Optional.empty();
      }
      partitions.forEach(
          (name, value) -> {
            if (record.properties().stream()
                .noneMatch(field -> field.getKey().equalsIgnoreCase(name))) {
              record.set(name, UntypedText.of(value));
            }
          });
      return Optional.of(function.apply(record));
    } catch (IOException | UncheckedIOException | BadRecordException e) {
      throw explain(e, place());
    }
  }

  String place() {
    return "line " + reader.line() + " of " + file;
  }

  Optional<String> note() {
    return reader.note();
  }

  private InvalidInputException explain(Exception failure, String place) {
    return explain(failure, file, place);
  }

  static InvalidInputException explain(Exception failure, Source file, String place) {
    Throwable cause = failure instanceof UncheckedIOException ? failure.getCause() : failure;
    if (cause instanceof BadRecordException bad) {
      return bad.at(place);
    }
    if (cause instanceof CharacterCodingException) {
      return new BadRecordException(
              "it is not UTF-8 text", "Save it as UTF-8, or check its format and its extension")
          .at(file);
    }
    if (cause instanceof JsonProcessingException json) {
      return new BadRecordException(
              "it is malformed JSON (" + Spec.reason(json) + ")", "Mend or remove the line")
          .at(place);
    }
    if (cause instanceof org.apache.commons.csv.CSVException) {
      return new BadRecordException(
              "a quote is never closed, or text follows a closing quote",
              "Double each quote inside a quoted value")
          .at(place);
    }
    return new BadRecordException(
            String.valueOf(cause), "Check that the file is whole and can be read")
        .at(file);
  }

  @Override
  public void close() {
    try {
      reader.close();
    } catch (IOException e) {
      throw explain(e, file.toString());
    }
  }
}
