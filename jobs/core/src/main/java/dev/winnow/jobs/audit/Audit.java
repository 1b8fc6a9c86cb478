package dev.winnow.jobs.audit;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.ByteSize;
import dev.winnow.core.compact.SizeBand;
import dev.winnow.core.log.LogState;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.ErasureReceipt;
import dev.winnow.core.model.Lineage;
import dev.winnow.core.model.ReservedNames;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.model.TableState;
import dev.winnow.core.model.Usage;
import dev.winnow.core.retention.RetentionRule;
import dev.winnow.core.time.Granularity;
import dev.winnow.core.time.Interval;
import dev.winnow.jobs.Tables;
import dev.winnow.jobs.compact.CompactionTarget;
import dev.winnow.jobs.strip.StripRequest;
import dev.winnow.spark.execution.HeldRows;
import dev.winnow.spark.parquet.ReclaimPlan;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.DroppedColumns;
import dev.winnow.spark.schema.StripTarget;
import dev.winnow.spark.table.StoredTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.DoublePredicate;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/**
 * One table's figures, failures and advice. The size thresholds are multiples of its target size;
 * each comment gives the size for a target of 625 MB.
 */
final class Audit {
  /** 200 MB. */
  static final double UNDERSIZED = 0.32;

  /** 1.2 GB. */
  static final double LARGE = 1.92;

  /** 1.5 GB. */
  static final double OVERSIZED = 2.4;

  private static final double MOST_LARGE_SHARE = 0.15;
  private static final List<String> GRANULARITIES = List.of("hour", "day", "week", "month", "year");

  /** A chunk of more segments than this is too coarse to prune or to drop by. */
  private static final int MOST_SEGMENTS_IN_CHUNK = 50;

  private final String name;
  private final TableState state;
  private final TableProperties settings;
  private final long now;

  /** Policy is overdue if it was already due at this time. */
  private final long deadline;

  private final List<Segment> records;
  private final List<Segment> used;
  private final long target;

  /** The segments with rows of people under a hold, which no policy may finish with. */
  private final Set<String> held;

  private final boolean holdsPeople;

  Audit(StoredTable table, Interval interval, long now, long deadline) {
    this.name = table.name();
    this.state = table.state();
    this.settings = state.settings();
    this.now = now;
    this.deadline = deadline;
    this.records =
        state.segments().stream().filter(segment -> interval.overlaps(segment.interval())).toList();
    this.used = records.stream().filter(Segment::isUsed).toList();
    this.target = settings.targetBytes();
    this.holdsPeople = table.store().holdsPeople(state);
    this.held =
        new HeldRows(table, state)
            .among(
                table,
                state,
                records.stream().filter(segment -> !segment.status().isGivenUp()).toList());
  }

  List<Segment> records() {
    return records;
  }

  AuditJob.Result result(boolean strict) {
    long[] sizes = used.stream().mapToLong(Segment::bytes).sorted().toArray();
    int count = sizes.length;
    double liveBytes = used.stream().mapToDouble(SizeBand::liveBytes).sum();
    double bytesPerRow = Segment.rows(used) == 0 ? 0 : liveBytes / Segment.rows(used);
    Set<DataFile> usedFiles =
        used.stream().map(segment -> segment.content().file()).collect(Collectors.toSet());
    List<String> failures = failures(strict);
    return new AuditJob.Result(
        name,
        failures.isEmpty(),
        failures.isEmpty() ? "passed" : Tables.FOUND,
        count,
        Segment.rows(used),
        Segment.bytes(used),
        count == 0 ? 0 : sizes[0],
        count == 0 ? 0 : (sizes[(count - 1) / 2] + sizes[count / 2]) / 2,
        count == 0 ? 0 : sizes[count - 1],
        target,
        sized(share -> share >= SizeBand.LOW && share <= SizeBand.HIGH),
        sized(share -> share > OVERSIZED),
        sized(share -> share < UNDERSIZED),
        Math.round(bytesPerRow * 100) / 100.0,
        bytesPerRow == 0 ? 0 : Math.round(target / bytesPerRow),
        settings.granularity().name(),
        suggestedGranularity(),
        records.size() - used.size(),
        records.stream()
            .map(segment -> segment.content().file())
            .distinct()
            .filter(file -> !usedFiles.contains(file))
            .mapToLong(DataFile::bytes)
            .sum(),
        used.stream().mapToLong(segment -> segment.content().hiddenRows()).sum(),
        Segment.bytes(used) - Math.round(liveBytes),
        failures,
        advice());
  }

  private long sized(DoublePredicate share) {
    return used.stream().filter(segment -> share.test((double) segment.bytes() / target)).count();
  }

  private List<String> failures(boolean strict) {
    List<String> failures = new ArrayList<>();
    List<String> unreadable =
        records.stream()
            .filter(segment -> segment.status() != Usage.Status.KILLED)
            .filter(segment -> state.unreadableFiles().contains(segment.path()))
            .map(Segment::id)
            .toList();
    if (!unreadable.isEmpty()) {
      failures.add(
          "Cannot read %s, such as %s; restore the files, or run mark_unused and kill."
              .formatted(count(unreadable.size(), "segment"), unreadable.get(0)));
    }
    long large = sized(share -> share > LARGE);
    if (large > MOST_LARGE_SHARE * used.size()) {
      String size = ByteSize.format(Math.round(LARGE * target));
      report(failures, large, "Over 15% of segments exceed " + size + " (#); run compact.");
    }
    if (!settings.hold()) {
      report(failures, undropped(), "Retention is overdue for #; run maintain.");
      report(failures, unstripped(), "Stripping is overdue for #; run maintain.");
      report(
          failures,
          withDroppedColumns(),
          "Dropped columns are past the buffer period and still stored in #; run maintain.");
      report(failures, unkilled(), "A kill is overdue for #; run kill or maintain.");
      report(
          failures,
          unreclaimed(),
          "Deleted rows are past the buffer period and still stored in #; run maintain.");
      if (!state.condemned().isEmpty()) {
        String files = count(state.condemned().size(), "file");
        failures.add(
            "A kill is overdue: deleting " + files + " was begun and not finished; run maintain.");
      }
    }
    for (ErasureReceipt erasure : state.erasures().values()) {
      if (erasure.finished() == null) {
        failures.add(describe(erasure) + " is unfinished; run the same request again.");
      }
    }
    if (strict) {
      report(failures, improvable(true), "Compaction could bring # into the band; run compact.");
    }
    return failures;
  }

  /** Adds a sentence with a count of segments in place of its #, unless the count is 0. */
  private static void report(List<String> sentences, long segments, String sentence) {
    if (segments > 0) {
      sentences.add(sentence.replace("#", count(segments, "segment")));
    }
  }

  private static String describe(ErasureReceipt erasure) {
    return "The " + erasure.by().operation() + " of commit " + erasure.number();
  }

  private long undropped() {
    List<RetentionRule> rules = settings.retentionRules().orElse(List.of());
    return used.stream()
        .filter(this::isUnheld)
        .filter(segment -> RetentionRule.dropping(rules, segment.interval(), now).isPresent())
        .filter(segment -> RetentionRule.dropping(rules, segment.interval(), deadline).isPresent())
        .count();
  }

  private long withDroppedColumns() {
    return records.stream()
        .filter(segment -> !segment.status().isGivenUp() && isUnheld(segment))
        .filter(new DroppedColumns(state, deadline)::areIn)
        .count();
  }

  /** Only segments that lie wholly before the cut-off: the log knows nothing of single rows. */
  private long unstripped() {
    if (state.definition().isEmpty() || settings.stripAfter().isEmpty()) {
      return 0;
    }
    StripRequest due = StripRequest.dueAt(settings, deadline).orElseThrow();
    List<StripTarget> targets =
        StripTarget.resolve(Columns.of(state.definition().get()), due.columns(), due.method());
    return used.stream()
        .filter(segment -> due.interval().contains(segment.interval()) && isUnheld(segment))
        .map(Segment::content)
        .filter(data -> !targets.stream().allMatch(column -> column.isStripped(data, due.method())))
        .count();
  }

  private long unkilled() {
    return records.stream()
        .filter(
            segment -> !segment.isUsed() && !(segment.status() == Usage.Status.HELD && holdsPeople))
        .filter(segment -> isPastBuffer(requireNonNull(segment.usage().unusedSince())))
        .count();
  }

  private boolean isUnheld(Segment segment) {
    return !held.contains(segment.id());
  }

  private boolean isPastBuffer(long since) {
    return settings.bufferPeriod().hasPassed(since, deadline);
  }

  /** A file's deletion vectors are known to share rows if all descend from the oldest. */
  private long unreclaimed() {
    if (!(state instanceof LogState log)) {
      return 0;
    }
    Set<Segment> inInterval = Set.copyOf(records);
    Lineage lineage = new Lineage(state);
    return state.byFile().values().stream()
        .filter(ReclaimPlan::areAllMasked)
        .filter(sharing -> inInterval.contains(sharing.get(0)) && isUnheld(sharing.get(0)))
        // A ring or a keyed table can hide rows in the very commit that writes them.
        .filter(sharing -> isPastBuffer(log.commitAt(sharing.get(0).createdBy()).time()))
        .filter(
            sharing ->
                sharing.stream().skip(1).allMatch(later -> lineage.descends(later, sharing.get(0))))
        .count();
  }

  /** Counts the segments outside the band that compaction would rewrite, or bring into it. */
  private long improvable(boolean intoBand) {
    if (state.definition().isEmpty()) {
      return 0;
    }
    CompactionTarget goal =
        new CompactionTarget(
            state.definition().get(), Map.of(TableProperties.CLUSTER_BY, ""), false);
    return goal.chunks(used).stream()
        .flatMap(chunk -> goal.plan(chunk).stream())
        .filter(merge -> !intoBand || merge.endsIn(goal.band()))
        .flatMap(merge -> merge.inputs().stream())
        .filter(segment -> goal.band().miss(segment) > 0)
        .count();
  }

  /**
   * The table's own if a typical chunk of it is neither undersized nor huge. Otherwise the finest
   * whose chunks would fill a segment, but no coarser than the data is long.
   */
  private String suggestedGranularity() {
    Granularity own = settings.granularity();
    Map<Interval, Double> chunks =
        used.stream()
            .filter(segment -> !segment.interval().equals(Interval.ETERNITY))
            .collect(
                Collectors.groupingBy(
                    Segment::interval, Collectors.summingDouble(SizeBand::liveBytes)));
    if (chunks.isEmpty()) {
      return own.name();
    }
    double[] rates =
        chunks.entrySet().stream()
            .mapToDouble(chunk -> chunk.getValue() / chunk.getKey().millis())
            .sorted()
            .toArray();
    long span =
        chunks.keySet().stream().mapToLong(Interval::end).max().orElseThrow()
            - chunks.keySet().stream().mapToLong(Interval::start).min().orElseThrow();
    ToLongFunction<String> length =
        granularity -> Granularity.parse(granularity, settings.zone()).chunk(now).millis();
    ToDoubleFunction<String> fill =
        granularity -> rates[rates.length / 2] * length.applyAsLong(granularity) / target;
    double ownFill = fill.applyAsDouble(own.name());
    if (ownFill >= UNDERSIZED && ownFill <= MOST_SEGMENTS_IN_CHUNK) {
      return own.name();
    }
    for (String granularity : GRANULARITIES) {
      long millis = length.applyAsLong(granularity);
      if (fill.applyAsDouble(granularity) >= UNDERSIZED || millis >= span) {
        if (ownFill >= UNDERSIZED || millis > length.applyAsLong(own.name())) {
          return granularity;
        }
        break;
      }
    }
    return ownFill < UNDERSIZED && length.applyAsLong("year") < span ? "year" : own.name();
  }

  private List<String> advice() {
    List<String> advice = new ArrayList<>();
    report(advice, improvable(false), "compact would bring # nearer the band.");
    String suggested = suggestedGranularity();
    if (!suggested.equals(settings.granularity().name())) {
      advice.add(
          "Chunks of one "
              + suggested
              + " would suit the data better; retention drops whole chunks, so check the rules"
              + " first.");
    }
    long masked = used.stream().filter(segment -> segment.content().mask() != null).count();
    if (masked > 0) {
      advice.add("Deleted rows are still stored in " + count(masked, "used segment") + ".");
    }
    if (settings.hold()) {
      advice.add("The table is under a legal hold, so no policy is being applied.");
    }
    report(
        advice,
        held.size(),
        "People under a hold have rows in #, whose deadlines are not checked.");
    state
        .definition()
        .map(ReservedNames::in)
        .orElse(List.of())
        .forEach(
            property ->
                advice.add(
                    "The property "
                        + property
                        + " has no effect; "
                        + (TableProperties.isDeclaration(property)
                            ? "set it again, or unset it."
                            : "unset it.")));
    for (ErasureReceipt erasure : state.erasures().values()) {
      if (erasure.stage() == ErasureReceipt.Stage.INCOMPLETE) {
        advice.add(describe(erasure) + " was incomplete; its receipt says why.");
      }
    }
    if (state.definition().isEmpty()) {
      advice.add("The table has been dropped.");
    }
    return advice;
  }

  private static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }
}
