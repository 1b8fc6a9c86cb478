package dev.winnow.jobs.retain;

import dev.winnow.core.model.Segment;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.retention.RetentionRule;
import dev.winnow.core.store.LogFeature;
import dev.winnow.core.store.Outcome;
import dev.winnow.core.store.StoreTransaction;
import dev.winnow.jobs.Arguments;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.JobRun;
import dev.winnow.jobs.JsonArgument;
import dev.winnow.jobs.Parameter;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.read.Records;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Drops the segments that Druid's rules would. */
public final class RetainJob extends Job<RetainJob.Result> {
  private static final Parameter<String> RULES =
      Parameter.text(
          "rules",
          "JSON|FILE",
          "Druid retention rules, for this run only; by default the table's retention.rules.");

  /**
   * A segment that was dropped, or that stays because a drop rule covers only part of it.
   *
   * @param rule with the instants that it used
   * @param earlierRules those that came first and did not match, likewise
   */
  public record Result(
      String segment,
      @Nullable Instant start,
      @Nullable Instant end,
      boolean dropped,
      long rows,
      int ruleNumber,
      String rule,
      List<String> earlierRules,
      Instant now,
      @Nullable Long commit,
      String note) {}

  /**
   * The decision about one segment.
   *
   * @param hasHeldRows whether it is due, and only its other rows went, by being hidden
   */
  public record Ruling(
      Segment segment, RetentionRule rule, boolean dropped, boolean hasHeldRows, long now) {}

  public RetainJob() {
    super(
        "retain",
        "Apply Druid retention rules: mark the segments that they drop as unused.",
        Result.class,
        LogFeature.POLICY,
        Parameter.TABLE,
        RULES,
        Parameter.DRY_RUN,
        Parameter.REFERENCE);
  }

  @Override
  protected List<Result> run(Warehouse warehouse, Arguments arguments) {
    JobRun run = arguments.runOn(warehouse);
    TableProperties settings = run.table().snapshot().settings();
    List<RetentionRule> rules =
        arguments
            .find(RULES)
            .map(given -> RetentionRule.parse(JsonArgument.read(warehouse.directory(), given)))
            .or(settings::retentionRules)
            .orElse(null);
    if (rules == null) {
      throw arguments.refuse(
          "the table has no retention.rules", "Give rules, or set that property");
    }
    Outcome<List<Ruling>> outcome = retain(run, rules);
    return outcome.result().stream()
        .map(ruling -> result(run, rules, ruling, outcome.commit()))
        .toList();
  }

  private static Result result(
      JobRun run, List<RetentionRule> rules, Ruling ruling, @Nullable Long commit) {
    List<RetentionRule> earlier = rules.subList(0, ruling.rule.number() - 1);
    return new Result(
        ruling.segment.id(),
        Records.instant(ruling.segment.interval().start()),
        Records.instant(ruling.segment.interval().end()),
        ruling.dropped,
        ruling.segment.rows(),
        ruling.rule.number(),
        ruling.rule.describe(ruling.now),
        earlier.stream().map(rule -> rule.describe(ruling.now)).toList(),
        Instant.ofEpochMilli(ruling.now),
        commit,
        run.note(
            ruling.dropped
                ? "In storage until kill."
                : ruling.hasHeldRows
                    ? "Only its rows of people under a hold stay."
                    : "Stays: the rule covers only part of it."));
  }

  public static Outcome<List<Ruling>> retain(JobRun run, List<RetentionRule> rules) {
    Snapshot read = run.table().snapshot();
    HeldSegments held = new HeldSegments(run.table(), read, rules);
    Outcome<List<Ruling>> outcome =
        run.commit(transaction -> apply(transaction, read.definition(), rules, held));
    held.hideOtherRows(run);
    return outcome;
  }

  private static List<Ruling> apply(
      StoreTransaction transaction,
      TableMetadata read,
      List<RetentionRule> rules,
      HeldSegments held) {
    transaction.state().definitionOf(read);
    held.requireCurrent(transaction.state());
    long now = transaction.time();
    List<Ruling> rulings = new ArrayList<>();
    for (Segment segment : transaction.state().used().stream().sorted(Segment.BY_TIME).toList()) {
      Optional<RetentionRule> drop = RetentionRule.dropping(rules, segment.interval(), now);
      boolean isDropped = drop.isPresent() && held.isClear(segment);
      if (isDropped) {
        transaction.mark(List.of(segment), List.of());
      }
      drop.or(() -> RetentionRule.straddled(rules, segment.interval(), now))
          .ifPresent(
              rule ->
                  rulings.add(
                      new Ruling(segment, rule, isDropped, drop.isPresent() && !isDropped, now)));
    }
    return rulings;
  }
}
