package dev.winnow.core.retention;

import dev.winnow.core.json.JsonSpec;
import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IsoPeriod;
import dev.winnow.core.time.Times;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.stream.IntStream;

/**
 * A Druid retention rule. Tiers and replicas are ignored, so broadcast means load.
 *
 * @param span the interval that the rule covers, as a function of the current time
 */
public record RetentionRule(int number, String type, LongFunction<Interval> span) {
  private static final List<String> TYPES =
      List.of(
          "loadForever",
          "loadByInterval",
          "loadByPeriod",
          "broadcastForever",
          "broadcastByInterval",
          "broadcastByPeriod",
          "dropForever",
          "dropByInterval",
          "dropByPeriod",
          "dropBeforeByPeriod");

  /** Reads a list of rules, or one alone. */
  public static List<RetentionRule> parse(String json) {
    JsonSpec root = JsonSpec.parse("the rules", json).required();
    List<JsonSpec> rules = root.node().isArray() ? root.list() : List.of(root);
    return IntStream.range(0, rules.size()).mapToObj(i -> parse(i + 1, rules.get(i))).toList();
  }

  private static RetentionRule parse(int number, JsonSpec rule) {
    String type = rule.get("type").oneOf("rule type", TYPES);
    List<String> fields =
        new ArrayList<>(
            List.of("type", "tieredReplicants", "useDefaultTierForNull", "replicants", "tier"));
    LongFunction<Interval> span;
    if (type.endsWith("Forever")) {
      span = now -> Interval.ETERNITY;
    } else if (type.endsWith("ByInterval")) {
      fields.add("interval");
      Interval interval = rule.get("interval").as(Interval::parse);
      span = now -> interval;
    } else {
      fields.addAll(List.of("period", "includeFuture"));
      IsoPeriod period = rule.get("period").as(IsoPeriod::parse);
      boolean future = rule.get("includeFuture").flag(true);
      span =
          type.equals("dropBeforeByPeriod")
              ? now -> Interval.before(period.before(now))
              : now -> new Interval(period.before(now), future ? Interval.ETERNITY.end() : now);
    }
    rule.allowing(fields.toArray(String[]::new));
    return new RetentionRule(number, type, span);
  }

  private boolean drops() {
    return type.startsWith("drop");
  }

  /** The first matching rule, if it drops. Drop rules must contain the chunk, others overlap it. */
  public static Optional<RetentionRule> dropping(
      List<RetentionRule> rules, Interval chunk, long now) {
    for (RetentionRule rule : rules) {
      Interval times = rule.span.apply(now);
      if (rule.drops() ? times.contains(chunk) : times.overlaps(chunk)) {
        return Optional.of(rule).filter(RetentionRule::drops);
      }
    }
    return Optional.empty();
  }

  /** For a kept chunk, the first overlapping rule if it is a drop rule that covers only part. */
  public static Optional<RetentionRule> straddled(
      List<RetentionRule> rules, Interval chunk, long now) {
    return dropping(rules, chunk, now).isPresent()
        ? Optional.empty()
        : rules.stream()
            .filter(rule -> rule.span.apply(now).overlaps(chunk))
            .findFirst()
            .filter(RetentionRule::drops);
  }

  /** The rule's type and times, as in "dropBeforeByPeriod until 2024-03-03T00:00:00.000Z". */
  public String describe(long now) {
    Interval times = span.apply(now);
    String from =
        times.start() == Interval.ETERNITY.start() ? "" : " from " + Times.format(times.start());
    String until =
        times.end() == Interval.ETERNITY.end() ? "" : " until " + Times.format(times.end());
    return type + from + until;
  }
}
