package dev.winnow.jobs.input;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;

/**
 * A CSV cell or a partition value. Unlike a JSON string, it may be inferred to be a number or a
 * boolean.
 */
sealed class UntypedText extends TextNode permits PartitionText {
  private static final long serialVersionUID = 1;

  private final DecimalMark mark;

  UntypedText(String text, DecimalMark mark) {
    super(text);
    this.mark = mark;
  }

  static JsonNode of(String text) {
    return of(text, DecimalMark.POINT);
  }

  static JsonNode of(String text, DecimalMark mark) {
    return text.isEmpty() ? NullNode.getInstance() : new UntypedText(text, mark);
  }

  static DecimalMark markOf(JsonNode value) {
    return value instanceof UntypedText cell ? cell.mark : DecimalMark.POINT;
  }
}
