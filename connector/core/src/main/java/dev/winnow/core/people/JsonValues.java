package dev.winnow.core.people;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Finds the values at a path in JSON text, and makes some null with every other byte as it was. */
public final class JsonValues {
  /** At least as lenient as Spark's get_json_object. */
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .enable(
              JsonReadFeature.ALLOW_SINGLE_QUOTES, JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS)
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .disable(JsonFactory.Feature.INTERN_FIELD_NAMES)
          .disable(JsonFactory.Feature.CHARSET_DETECTION)
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
          .build();

  private JsonValues() {}

  /**
   * Returns the very same array if the seeker takes nothing. An array at any step stands for each
   * of its elements. In text that stops being JSON, what came before counts.
   */
  public static byte[] redact(byte[] json, List<String> path, Seeker seeker) {
    List<Splice> taken = new ArrayList<>(0);
    try (JsonParser parser = JSON.createParser(json)) {
      while (parser.nextToken() != null) {
        visit(parser, path, seeker, taken);
      }
    } catch (IOException notJson) {
      // The rest has no value at the path. The search of undeclared places still reads it.
    }
    return Splice.apply(json, taken, "null");
  }

  /** Where the numbers are in a text that is a JSON object or array; none in any other. */
  static List<Splice> numbersIn(byte[] text) {
    List<Splice> numbers = new ArrayList<>(0);
    if (text[0] != '{' && text[0] != '[') {
      return numbers;
    }
    try (JsonParser parser = JSON.createParser(text)) {
      while (parser.nextToken() != null) {
        if (parser.currentToken().isNumeric()) {
          int start = (int) parser.currentTokenLocation().getByteOffset();
          numbers.add(new Splice(start, start + parser.getTextLength()));
        }
      }
      return numbers;
    } catch (IOException notJson) {
      return List.of();
    }
  }

  private static void visit(JsonParser parser, List<String> path, Seeker seeker, List<Splice> taken)
      throws IOException {
    JsonToken token = parser.currentToken();
    if (token == JsonToken.START_ARRAY) {
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        visit(parser, path, seeker, taken);
      }
    } else if (token == JsonToken.START_OBJECT && !path.isEmpty()) {
      while (parser.nextToken() != JsonToken.END_OBJECT) {
        boolean isOnPath = parser.currentName().equals(path.get(0));
        parser.nextToken();
        if (isOnPath) {
          visit(parser, path.subList(1, path.size()), seeker, taken);
        } else {
          parser.skipChildren();
        }
      }
    } else if (path.isEmpty() && (token == JsonToken.VALUE_STRING || token.isNumeric())) {
      int start = (int) parser.currentTokenLocation().getByteOffset();
      String text = parser.getText();
      String value = token.isNumeric() ? new Identifier("", text).number().orElse(text) : text;
      if (seeker.takes(Identifier.Spelling.of(value, token.isNumeric()))) {
        int end =
            token.isNumeric()
                ? start + text.length()
                : (int) parser.currentLocation().getByteOffset();
        taken.add(new Splice(start, end));
      }
    } else {
      parser.skipChildren();
    }
  }
}
