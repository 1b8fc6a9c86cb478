package dev.winnow.core.compact;

import dev.winnow.core.model.Segment;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A compaction group: segments of one time chunk, and how many equal ones they become. */
public record MergePlan(List<Segment> inputs, int outputs) {
  /** A smaller improvement is within the error of the size estimates. */
  private static final double WORTHWHILE = 0.02;

  /** Aiming this far inside the band leaves room for that error. */
  private static final double MARGIN = 0.03;

  /** A number of equal outputs, their distance from the band, and whether they keep the margin. */
  private record Cut(int parts, double miss, boolean isSafe) {
    static Cut best(SizeBand band, double bytes, long rows) {
      double fill = band.fill(bytes, (double) rows);
      long least = Math.max(1, (rows + band.maxRows() - 1) / band.maxRows());
      return LongStream.of((long) Math.floor(fill), (long) Math.ceil(fill), least)
          .map(parts -> Math.max(least, Math.min(parts, rows)))
          .boxed()
          .sorted(Comparator.comparingDouble(parts -> Math.abs(fill / parts - 1)))
          .map(parts -> of(band, bytes, rows, parts))
          .min(Comparator.comparingDouble(Cut::miss))
          .orElseThrow();
    }

    static Cut of(SizeBand band, double bytes, long rows, long parts) {
      double error = Math.abs(band.fill(bytes, (double) rows) / parts - 1);
      double miss = parts * band.miss(bytes / parts, (double) rows / parts);
      return new Cut((int) parts, miss, error <= SizeBand.HIGH - 1 - MARGIN);
    }
  }

  /**
   * Takes the segments that are outside the band or must be rewritten anyway, and as few of the
   * others as it needs to make up sizes inside it.
   *
   * @return empty if no rewrite would bring the sizes nearer to the band
   */
  public static Optional<MergePlan> plan(
      List<Segment> chunk, SizeBand band, Predicate<Segment> mustRewrite) {
    List<Segment> taken = new ArrayList<>();
    List<Segment> spare = new ArrayList<>();
    chunk.forEach(
        segment ->
            (mustRewrite.test(segment) || band.miss(segment) > 0 ? taken : spare).add(segment));
    if (taken.isEmpty()) {
      return Optional.empty();
    }
    spare.sort(Comparator.comparingDouble(SizeBand::liveBytes));
    double bytes = liveBytes(taken);
    long rows = Segment.rows(taken);
    Cut best = Cut.best(band, bytes, rows);
    int borrowed = 0;
    for (int more = 1; more <= spare.size() && !best.isSafe; more++) {
      bytes += SizeBand.liveBytes(spare.get(more - 1));
      rows += spare.get(more - 1).rows();
      Cut cut = Cut.best(band, bytes, rows);
      if (cut.isSafe || cut.miss < best.miss) {
        best = cut;
        borrowed = more;
      }
    }
    taken.addAll(spare.subList(0, borrowed));
    taken.sort(Segment.BY_TIME);
    double miss = band.miss(taken);
    boolean gains = best.miss < miss - WORTHWHILE || (best.miss == 0 && miss > 0);
    return gains || taken.stream().anyMatch(mustRewrite)
        ? Optional.of(new MergePlan(taken, best.parts))
        : Optional.empty();
  }

  /** Whether the outputs are expected inside the band, and not merely nearer to it. */
  public boolean endsIn(SizeBand band) {
    return band.miss(liveBytes(inputs) / outputs, (double) Segment.rows(inputs) / outputs) == 0;
  }

  /** Splits the concatenated inputs evenly, into one list of pieces for each output. */
  public List<List<SegmentSlice>> cut(SizeBand band) {
    double bytes = liveBytes(inputs);
    boolean byRows = band.fill(0, (double) Segment.rows(inputs)) > band.fill(bytes, 0);
    double total = byRows ? (double) Segment.rows(inputs) : bytes;
    // A cut may move to the end of a row group, if both outputs then stay inside the band.
    double room = SizeBand.HIGH - 1 - Math.abs(bytes / outputs / band.targetBytes() - 1);
    double slack = byRows ? 0 : Math.max(0, room) * band.targetBytes() / 4;
    List<List<SegmentSlice>> pieces =
        Stream.<List<SegmentSlice>>generate(ArrayList::new).limit(outputs).toList();
    double before = 0;
    for (Segment input : inputs) {
      double weight = byRows ? (double) input.rows() : SizeBand.liveBytes(input);
      double from = 0;
      int first = (int) Math.min(outputs - 1, Math.floor(before / total * outputs));
      for (int output = first; from < 1 && weight > 0; output++) {
        double outputEnd = (total * (output + 1) / outputs - before) / weight;
        double to = output == outputs - 1 ? 1 : Math.max(from, Math.min(1, outputEnd));
        pieces.get(output).add(new SegmentSlice(input.content(), from, to, byRows, (long) slack));
        from = to;
      }
      before += weight;
    }
    return pieces;
  }

  private static double liveBytes(List<Segment> segments) {
    return segments.stream().mapToDouble(SizeBand::liveBytes).sum();
  }
}
