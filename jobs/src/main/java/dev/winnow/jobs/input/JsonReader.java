package dev.winnow.jobs.input;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** JSON objects: one on each line, spread over lines, or in one array. */
final class JsonReader implements RecordReader {
  static final int MOST_DEPTH = 64;

  /** Numbers are kept as they were written, and a key that is given twice is an error. */
  private static final ObjectMapper JSON =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxNestingDepth(MOST_DEPTH).build())
                  .build())
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .build();

  private final TextFile text;
  private final JsonParser parser;
  private long line = 1;

  JsonReader(TextFile text) throws IOException {
    this.text = text;
    this.parser = JSON.createParser(text);
  }

  @Override
  public @Nullable ObjectNode next() throws IOException {
    JsonToken token;
    try {
      do {
        token = parser.nextToken();
      } while (token == JsonToken.END_ARRAY
          || (token == JsonToken.START_ARRAY && parser.getParsingContext().getNestingDepth() == 1));
    } finally {
      line = parser.currentLocation().getLineNr();
    }
    if (token == null) {
      return null;
    }
    if (token != JsonToken.START_OBJECT) {
      throw new BadRecordException("it is not a JSON object", "Put one object on each line");
    }
    ObjectNode record = JSON.readTree(parser);
    text.endOfRecord();
    return record;
  }

  @Override
  public long line() {
    return line;
  }

  @Override
  public void close() throws IOException {
    parser.close();
  }
}
