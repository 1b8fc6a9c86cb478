package dev.winnow.core.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.winnow.core.InvalidInputException;
import dev.winnow.core.Names;
import java.math.BigInteger;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * A place in a JSON document, which may be absent. A null counts as absent.
 *
 * @param document what errors call the whole, such as "the rules"
 */
public record JsonSpec(String document, String path, JsonNode node) {
  public static final int MOST_CHARACTERS = 16_000_000;
  public static final int MOST_DEPTH = 200;

  private static final ObjectMapper JSON =
      strictJson(MOST_DEPTH)
          .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_YAML_COMMENTS)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  /** Settings for users' JSON: numbers keep their digits, and a key given twice is an error. */
  public static JsonMapper.Builder strictJson(int mostDepth) {
    StreamReadConstraints limits =
        StreamReadConstraints.builder().maxNestingDepth(mostDepth).build();
    return JsonMapper.builder(JsonFactory.builder().streamReadConstraints(limits).build())
        .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
        .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
        .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES);
  }

  public static JsonSpec parse(String document, String text) {
    if (text.length() > MOST_CHARACTERS) {
      throw new InvalidInputException(
          "Cannot read " + document,
          "it is longer than " + MOST_CHARACTERS + " characters",
          "Put data in files, and long lists in a table");
    }
    try {
      return new JsonSpec(document, "$", JSON.readTree(text));
    } catch (JsonProcessingException e) {
      String place = "";
      if (e.getProcessor() instanceof JsonParser parser) {
        String pointer = parser.getParsingContext().pathAsPointer().toString();
        String path = pointer.replaceAll("/(\\d+)", "[$1]").replace('/', '.');
        place = " at $" + path + ", line " + parser.currentLocation().getLineNr();
      }
      throw new InvalidInputException(
          "Cannot read " + document + place, "it is malformed JSON (" + reason(e) + ")", "Mend it");
    }
  }

  /** What Jackson has to say, without its own internals. */
  public static String reason(JsonProcessingException e) {
    return e.getOriginalMessage()
        // The token may be a person's id that has lost its quotes.
        .replaceAll("^Unrecognized token '[^']*'", "Text without quotes")
        .replaceAll(
            "(?s)\\s*(\\(start marker|\\(for \\w+ starting|\\(bound as|, from `|\\R).*", "");
  }

  public boolean isPresent() {
    return !node.isMissingNode() && !node.isNull();
  }

  public JsonSpec get(String field) {
    if (isPresent() && !node.isObject()) {
      throw refuse("it is not an object", "Write it in braces");
    }
    return new JsonSpec(document, path + "." + field, node.path(field));
  }

  public Optional<JsonSpec> optional() {
    return Optional.of(this).filter(JsonSpec::isPresent);
  }

  public JsonSpec required() {
    return optional().orElseThrow(() -> refuse("it is missing", "Add it"));
  }

  /** The elements of an array, of which an absent one has none. */
  public List<JsonSpec> list() {
    if (isPresent() && !node.isArray()) {
      throw refuse("it is not a list", "Write it in brackets");
    }
    return IntStream.range(0, node.size())
        .mapToObj(i -> new JsonSpec(document, path + "[" + i + "]", node.get(i)))
        .toList();
  }

  public List<String> texts() {
    return list().stream().map(JsonSpec::text).toList();
  }

  public String text() {
    if (!required().node.isValueNode()) {
      throw refuse("it is not a single value", "Write a string");
    }
    return node.asText();
  }

  public String text(String otherwise) {
    return isPresent() ? text() : otherwise;
  }

  public boolean flag(boolean otherwise) {
    String text = text(Boolean.toString(otherwise));
    if (!text.equalsIgnoreCase("true") && !text.equalsIgnoreCase("false")) {
      throw refuse("it is not true or false", "Write one of them");
    }
    return Boolean.parseBoolean(text);
  }

  public long number(long least) {
    if (!text().matches("-?\\d{1,19}")
        || new BigInteger(text()).bitLength() >= Long.SIZE
        || Long.parseLong(text()) < least) {
      throw refuse("it is not a whole number of " + least + " or more", "Write one that is");
    }
    return Long.parseLong(text());
  }

  /** Parses the text, and adds this path to any error of the parser's. */
  public <T> T as(Function<String, T> parser) {
    String text = text();
    try {
      return parser.apply(text);
    } catch (InvalidInputException e) {
      throw e.within("In " + document + " at " + path);
    }
  }

  /** The text, which must be one of some words. */
  public String oneOf(String kind, Collection<String> words) {
    return as(
        text ->
            words.stream()
                .filter(text::equals)
                .findFirst()
                .orElseThrow(() -> Names.unknown(kind, text, "Winnow", new TreeSet<>(words))));
  }

  /** Refuses any other field that has a value, since ignoring it could change which rows stay. */
  public JsonSpec allowing(String... fields) {
    for (Map.Entry<String, JsonNode> field : node.properties()) {
      if (!List.of(fields).contains(field.getKey()) && !field.getValue().isNull()) {
        String remedy =
            Names.nearest(field.getKey(), List.of(fields))
                .filter(near -> Names.distance(near, field.getKey()) <= 3)
                .map(near -> "The nearest is '" + near + "'")
                .orElse("Take it out");
        throw get(field.getKey()).refuse("Winnow does not support this field", remedy);
      }
    }
    return this;
  }

  /** For a field that Winnow does not support, but that tools write even when it holds nothing. */
  public void requireEmpty() {
    if (isPresent() && !(node.isContainerNode() ? node.isEmpty() : node.asText().equals("false"))) {
      throw refuse("Winnow does not support this field", "Take it out");
    }
  }

  public InvalidInputException refuse(String cause, String remedy) {
    return new InvalidInputException("Cannot use " + path + " in " + document, cause, remedy);
  }
}
