package dev.winnow.jobs.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FilterReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.StringReader;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.spark.sql.execution.datasources.CodecStreams;

/** The characters of a file, which may be compressed, with a limit on the length of a record. */
final class TextFile extends FilterReader {
  static final int MOST_RECORD_CHARACTERS = 16_000_000;

  private long sinceRecord;

  private TextFile(Reader reader) {
    super(reader);
  }

  static TextFile of(String text) {
    return new TextFile(new StringReader(text));
  }

  static TextFile open(Source file) throws IOException {
    if (file.text() != null) {
      return of(file.text());
    }
    InputStream bytes =
        CodecStreams.createInputStream(file.directory().configuration(), file.path());
    return new TextFile(
        new InputStreamReader(
            BOMInputStream.builder().setInputStream(bytes).get(), UTF_8.newDecoder()));
  }

  void skipLines(int lines) throws IOException {
    for (int left = lines, next = 0; left > 0 && next >= 0; left -= next == '\n' ? 1 : 0) {
      next = read();
    }
  }

  void endOfRecord() {
    sinceRecord = 0;
  }

  @Override
  public int read(char[] buffer, int offset, int length) throws IOException {
    int count = super.read(buffer, offset, length);
    sinceRecord += count;
    if (sinceRecord > MOST_RECORD_CHARACTERS) {
      throw new BadRecordException(
          "a record is longer than " + MOST_RECORD_CHARACTERS + " characters",
          "Look for a quote or a bracket that is never closed");
    }
    return count;
  }
}
