package dev.winnow.core.history;

import dev.winnow.core.ConflictException;
import dev.winnow.core.StorageException;
import dev.winnow.core.change.FileSwap;
import dev.winnow.core.change.Kill;
import dev.winnow.core.change.Lifecycle;
import dev.winnow.core.change.Marking;
import dev.winnow.core.change.Replacement;
import dev.winnow.core.change.Revert;
import dev.winnow.core.change.Selection;
import dev.winnow.core.change.Swap;
import dev.winnow.core.change.Sweep;
import dev.winnow.core.log.CommitLog;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Content;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Mask;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.Snapshot;
import dev.winnow.core.model.TableState;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.time.Interval;
import dev.winnow.core.time.IntervalSet;
import dev.winnow.core.time.IsoPeriod;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.roaringbitmap.FastAggregation;
import org.roaringbitmap.RoaringBitmap;

/**
 * Every operation on a table whose files are lists of row numbers. Each is planned from one state
 * and committed from a later one, and says in terms of rows alone what its commit must do.
 */
record Operations(Directory directory, CommitLog log, Model model, Random random) {
  static final int DAYS = 3;
  private static final long DAY_MILLIS = 86_400_000;

  /** The effect is applied to the model once the change is known to have been committed. */
  record Planned(String name, Consumer<Transaction> change, Consumer<Set<Integer>> effect) {}

  Planned plan() {
    TableState state = log.state();
    if (state.definition().isEmpty()) {
      return random.nextBoolean() ? restore(state) : create(state);
    }
    Snapshot read = state.snapshot();
    int day = random.nextInt(DAYS);
    int rest = random.nextInt(3);
    return switch (read.segments().isEmpty() && random.nextBoolean() ? 0 : random.nextInt(30)) {
      case 0, 1, 2, 3, 4, 5 -> append(read, day);
      case 6, 7, 8 ->
          remove(
              "delete",
              read,
              row -> row % 3 == rest,
              (segment, rows) -> Replacement.hiding(segment, rows, directory));
      case 9, 10 -> remove("reindex", read, row -> row % 3 == rest, this::rewritten);
      case 11, 12, 13 -> compact(read, day);
      case 14, 15 -> overwrite(read, day);
      case 16, 17 -> purge(state);
      case 18 -> reclaim(state);
      case 19, 20 ->
          new Planned(
              "mark_unused",
              transaction -> Marking.markUnused(transaction, Selection.of(chunk(day))),
              after -> model.drop(row -> dayOf(row) == day));
      case 21, 22 ->
          new Planned(
              "mark_used",
              transaction -> Marking.markUsed(transaction, Selection.of(chunk(day))),
              after -> model.revive(row -> dayOf(row) == day, after));
      case 23 -> restore(state);
      case 24, 25 -> revert(state);
      case 26 -> kill();
      case 27 -> sweep();
      case 28 ->
          random.nextBoolean()
              ? new Planned("drop", Lifecycle::drop, after -> model.drop(row -> true))
              : create(state);
      default -> random.nextBoolean() ? kill() : sweep();
    };
  }

  Planned create(TableState read) {
    List<Integer> rows = model.newRows(random.nextInt(DAYS), 4);
    Content content = write(rows);
    Set<Integer> seen = model.visible();
    Definition definition = new Definition("incarnation" + rows.get(0), "{}", 1, Map.of());
    return new Planned(
        "create",
        transaction -> {
          transaction.requireNotCondemned(Set.copyOf(content.paths()), read.commit());
          Lifecycle.create(transaction, read, definition, List.of(content));
        },
        after -> model.overwrite(row -> true, seen, rows));
  }

  private Planned append(Snapshot read, int day) {
    List<Integer> rows = model.newRows(day, 1 + random.nextInt(6));
    Swap swap = new Swap(read, List.of(), List.of(write(rows)), IntervalSet.NONE);
    return new Planned("append", swap::applyTo, after -> model.change(Set.of(), rows));
  }

  private Planned overwrite(Snapshot read, int day) {
    List<Integer> rows = model.newRows(day, 3);
    Set<Integer> seen = model.visible();
    Swap swap =
        new Swap(
            read,
            inDay(read, day).stream().map(Replacement::byNothing).toList(),
            List.of(write(rows)),
            IntervalSet.of(chunk(day)));
    return new Planned(
        "overwrite", swap::applyTo, after -> model.overwrite(row -> dayOf(row) == day, seen, rows));
  }

  private Planned remove(
      String name,
      Snapshot read,
      IntPredicate matches,
      BiFunction<Segment, RoaringBitmap, Replacement> without) {
    List<Replacement> replacements = new ArrayList<>();
    for (Segment segment : read.segments()) {
      RoaringBitmap found =
          RoaringBitmap.andNot(
              positions(segment, matches), segment.content().readHidden(directory));
      if (!found.isEmpty()) {
        replacements.add(without.apply(segment, found));
      }
    }
    Set<Integer> gone = model.visible().stream().filter(matches::test).collect(Collectors.toSet());
    return new Planned(
        name, Swap.replacing(read, replacements)::applyTo, after -> model.change(gone, List.of()));
  }

  private Replacement rewritten(Segment segment, RoaringBitmap removed) {
    List<Integer> left =
        without(
            stored(segment), RoaringBitmap.or(removed, segment.content().readHidden(directory)));
    return new Replacement(
        List.of(segment),
        left.isEmpty() ? List.of() : List.of(write(left)),
        removed.getLongCardinality());
  }

  /** Merges a day's segments, into one or two. */
  private Planned compact(Snapshot read, int day) {
    List<Segment> inputs = inDay(read, day);
    List<Integer> rows = visible(inputs);
    int cut = random.nextBoolean() ? 0 : rows.size() / 2;
    List<Content> outputs =
        Stream.of(rows.subList(0, cut), rows.subList(cut, rows.size()))
            .filter(part -> !part.isEmpty())
            .map(this::write)
            .toList();
    Swap swap =
        Swap.replacing(
            read, inputs.isEmpty() ? List.of() : List.of(new Replacement(inputs, outputs, 0)));
    return new Planned("compact", swap::applyTo, after -> {});
  }

  /** As the job does, it goes again if a file that it has not seen could hold the rows. */
  private Planned purge(TableState read) {
    Set<Integer> doomed = model.someRowsOfAnyCommit(random);
    Map<String, List<Segment>> byFile = FileSwap.byFile(read);
    List<FileSwap> swaps = swaps(byFile, sharing -> positions(sharing.get(0), doomed::contains));
    return new Planned(
        "purge",
        transaction -> {
          if (!byFile.keySet().containsAll(FileSwap.byFile(transaction.state()).keySet())) {
            throw new ConflictException("there are files that it has not searched");
          }
          FileSwap.applyAll(transaction, swaps, read.commit());
        },
        after -> model.purge(doomed));
  }

  private Planned reclaim(TableState read) {
    List<FileSwap> swaps =
        swaps(
            FileSwap.byFile(read),
            sharing ->
                FastAggregation.and(
                    sharing.stream()
                        .map(record -> record.content().readHidden(directory))
                        .iterator()));
    return new Planned(
        "reclaim",
        transaction -> FileSwap.applyAll(transaction, swaps, read.commit()),
        after -> {});
  }

  private List<FileSwap> swaps(
      Map<String, List<Segment>> byFile, Function<List<Segment>, RoaringBitmap> toRemove) {
    List<FileSwap> swaps = new ArrayList<>();
    for (List<Segment> sharing : byFile.values()) {
      RoaringBitmap removed = toRemove.apply(sharing);
      if (!removed.isEmpty()) {
        List<Integer> left = without(stored(sharing.get(0)), removed);
        Optional<Content> file = Optional.of(left).filter(rows -> !rows.isEmpty()).map(this::write);
        swaps.add(
            new FileSwap(
                sharing,
                file.stream()
                    .flatMap(
                        content ->
                            sharing.stream()
                                .map(
                                    record -> {
                                      RoaringBitmap hidden =
                                          FileSwap.shift(
                                              record.content().readHidden(directory), removed);
                                      return content.withMask(
                                          hidden.isEmpty() ? null : Mask.write(directory, hidden));
                                    }))
                    .toList(),
                removed.getLongCardinality()));
      }
    }
    return swaps;
  }

  private Planned restore(TableState read) {
    int commit = random.nextInt((int) read.commit() + 1);
    return new Planned(
        "restore " + commit,
        transaction ->
            Lifecycle.restore(
                transaction, commit, transaction.state().snapshotAt(commit).definition()),
        after -> model.restore(commit));
  }

  private Planned revert(TableState read) {
    int commit = Math.max(0, (int) read.commit() - random.nextInt(4));
    return new Planned(
        "revert " + commit,
        transaction -> Revert.apply(transaction, commit, (before, staying) -> before),
        after -> model.revert(commit));
  }

  private Planned kill() {
    Kill kill =
        new Kill(
            random.nextBoolean() ? Selection.ALL : Selection.of(chunk(random.nextInt(DAYS))),
            Long.MAX_VALUE,
            IsoPeriod.parse("PT0S"));
    int limit = 1 + random.nextInt(4);
    return new Planned(
        "kill", transaction -> kill.applyTo(transaction, limit), after -> model.killed());
  }

  Planned sweep() {
    List<StoredFile> listing = directory.everything();
    return new Planned(
        "sweep",
        transaction -> Sweep.applyTo(transaction, listing, IsoPeriod.parse("PT0S")),
        after -> {});
  }

  private static int dayOf(int row) {
    return row / Model.ROWS_OF_A_DAY;
  }

  private static Interval chunk(int day) {
    return new Interval(day * DAY_MILLIS, (day + 1) * DAY_MILLIS);
  }

  private static List<Segment> inDay(Snapshot read, int day) {
    return read.segments().stream()
        .filter(segment -> segment.interval().equals(chunk(day)))
        .toList();
  }

  private Content write(List<Integer> rows) {
    Interval chunk = chunk(dayOf(rows.get(0)));
    String path = Layout.newSegmentFile(chunk);
    try (DataOutputStream out = new DataOutputStream(directory.create(path))) {
      for (int row : rows) {
        out.writeInt(row);
      }
    } catch (IOException e) {
      throw new StorageException("Cannot write " + path, e);
    }
    return Content.of(chunk, new DataFile(path, (long) rows.size() * Integer.BYTES, rows.size()));
  }

  List<Integer> stored(Segment segment) {
    List<Integer> rows = new ArrayList<>();
    try (DataInputStream in = directory.open(segment.content().file().path())) {
      while (rows.size() < segment.content().file().rows()) {
        rows.add(in.readInt());
      }
    } catch (IOException e) {
      throw new StorageException("Cannot read " + segment.id(), e);
    }
    return rows;
  }

  List<Integer> visible(List<Segment> segments) {
    return segments.stream()
        .flatMap(
            segment -> without(stored(segment), segment.content().readHidden(directory)).stream())
        .toList();
  }

  private RoaringBitmap positions(Segment segment, IntPredicate matches) {
    List<Integer> rows = stored(segment);
    return RoaringBitmap.bitmapOf(
        IntStream.range(0, rows.size()).filter(at -> matches.test(rows.get(at))).toArray());
  }

  private static List<Integer> without(List<Integer> rows, RoaringBitmap positions) {
    return IntStream.range(0, rows.size())
        .filter(at -> !positions.contains(at))
        .mapToObj(rows::get)
        .toList();
  }
}
