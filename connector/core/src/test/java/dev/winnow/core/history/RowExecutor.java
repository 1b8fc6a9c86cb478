package dev.winnow.core.history;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.StorageException;
import dev.winnow.core.ledger.Blocklist;
import dev.winnow.core.log.CommitLog;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.LedgerKind;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableState;
import dev.winnow.core.rewrite.FileOutline;
import dev.winnow.core.rewrite.TableExecutor;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.storage.Upload;
import dev.winnow.core.store.FileSwap;
import dev.winnow.core.store.Replacement;
import dev.winnow.core.testing.TestClock;
import dev.winnow.core.time.Interval;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import org.roaringbitmap.RoaringBitmap;

/**
 * Does for files of {@link Rows} what Spark does for Parquet, and no more: every decision is left
 * to the protocols.
 *
 * @param onWritten is told each time that rows have reached the storage
 */
record RowExecutor(CommitLog log, TestClock clock, Scheduler scheduler, Runnable onWritten)
    implements TableExecutor {
  List<Integer> stored(Segment segment) {
    return Rows.in(read(segment.path()));
  }

  List<Integer> visible(List<Segment> segments) {
    return segments.stream()
        .flatMap(segment -> Rows.without(stored(segment), hidden(segment)).stream())
        .toList();
  }

  RoaringBitmap hidden(Segment segment) {
    return segment.content().readHidden(log.directory());
  }

  /** The visible rows that match. */
  RoaringBitmap matching(Segment segment, IntPredicate matches) {
    return RoaringBitmap.andNot(Rows.positions(stored(segment), matches), hidden(segment));
  }

  private byte[] read(String path) {
    try (InputStream in = log.directory().open(path)) {
      return in.readAllBytes();
    } catch (IOException e) {
      throw StorageException.ofReading("Cannot read " + path, path, e);
    }
  }

  /**
   * Writes rows of one day, if there are any, that were read from some segments or else are new. It
   * may stall before the file and halfway through.
   */
  Optional<SegmentData> write(List<Integer> rows, List<Segment> sources, Directory into) {
    if (rows.isEmpty()) {
      return Optional.empty();
    }
    Interval chunk = Rows.chunk(Rows.day(rows.get(0)));
    byte[] bytes = Rows.encode(rows);
    int half = (rows.size() + 1) / 2 * Integer.BYTES;
    scheduler.mayStall();
    try {
      String path =
          Upload.segment(
              into,
              chunk,
              sources.stream().map(Segment::path).toList(),
              out -> {
                out.write(bytes, 0, half);
                out.flush();
                onWritten.run();
                scheduler.mayStall();
                out.write(bytes, half, bytes.length - half);
                out.flush();
                onWritten.run();
              });
      scheduler.current().files.add(path);
      return Optional.of(SegmentData.of(chunk, new DataFile(path, bytes.length, rows.size())));
    } catch (IOException e) {
      throw new StorageException("Cannot write a segment", e);
    }
  }

  Replacement without(Segment segment, RoaringBitmap removed, Directory into) {
    List<Integer> left = Rows.without(stored(segment), RoaringBitmap.or(removed, hidden(segment)));
    return new Replacement(
        List.of(segment),
        write(left, List.of(segment), into).stream().toList(),
        removed.getLongCardinality());
  }

  FileSwap editInPlace(List<Segment> records, RoaringBitmap removed, Directory into) {
    return FileSwap.of(
        records,
        write(Rows.without(stored(records.get(0)), removed), records, into),
        removed,
        into);
  }

  /** A replacement for each segment that has a visible match. */
  List<Replacement> replacing(
      List<Segment> segments,
      IntPredicate matches,
      BiFunction<Segment, RoaringBitmap, Replacement> replace) {
    List<Replacement> replacements = new ArrayList<>();
    for (Segment segment : segments) {
      RoaringBitmap found = matching(segment, matches);
      if (!found.isEmpty()) {
        replacements.add(replace.apply(segment, found));
      }
    }
    return replacements;
  }

  static IntPredicate blockedBy(Blocklist ledgers) {
    Blocklist.Check check = ledgers.new Check();
    return row ->
        check.blocksSubject(Rows.subjectBytes(row), Rows.micros(row))
            || check.blocks(Rows.KIND, Rows.spelling(row), Rows.micros(row), false);
  }

  /** The rows of people under a hold. */
  IntPredicate held(TableState state) {
    if (state.ledger(LedgerKind.HOLDS).isEmpty()) {
      return row -> false;
    }
    Blocklist.Check check = Blocklist.holdsOf(log, state).new Check();
    return row -> check.holds(Rows.KIND, Rows.spelling(row));
  }

  @Override
  public List<StoredFile> list() {
    List<StoredFile> listing = log.directory().everything();
    scheduler.mayStall();
    return listing;
  }

  @Override
  public List<FileOutline> outline(List<StoredFile> files) {
    List<FileOutline> outlines = new ArrayList<>();
    for (StoredFile file : files) {
      try {
        byte[] bytes = read(file.path());
        if (bytes.length == file.bytes() && Rows.isWhole(bytes)) {
          outlines.add(
              new FileOutline(
                  new DataFile(file.path(), bytes.length, Rows.in(bytes).size()), Set.of("row")));
        }
      } catch (StorageException unreadable) {
        // As Parquet's reader does, it tells no failure from another.
      }
    }
    return outlines;
  }

  @Override
  public void delete(List<String> paths) {
    log.directory().delete(paths);
  }

  @Override
  public List<Replacement> withoutErasedPeople(
      Blocklist ledger, TableMetadata definition, List<Segment> files, Directory into) {
    return replacing(files, blockedBy(ledger), (segment, rows) -> without(segment, rows, into));
  }

  @Override
  public List<Replacement> withoutDroppedColumns(
      TableMetadata definition, List<Segment> files, Directory into) {
    throw new AssertionError("The one column is never dropped");
  }

  @Override
  public List<Replacement> withoutSupersededRows(
      TableMetadata definition, List<Segment> standing, List<Segment> arriving, Directory into) {
    Set<Integer> keys = visible(arriving).stream().map(Rows::key).collect(Collectors.toSet());
    return replacing(
        standing,
        row -> keys.contains(Rows.key(row)),
        (segment, rows) -> Replacement.hiding(segment, rows, into));
  }

  @Override
  public Set<Integer> columnIds(TableMetadata definition) {
    return Set.of(1);
  }

  @Override
  public boolean haveSameKind(TableMetadata first, TableMetadata second) {
    return first.settings().kind() == second.settings().kind();
  }

  @Override
  public boolean isReadFailure(Exception failure) {
    return failure instanceof StorageException;
  }

  @Override
  public boolean isBadInput(Exception failure) {
    return failure instanceof InvalidInputException;
  }

  @Override
  public void invalidateCaches() {}

  @Override
  public void pause(long millis) {
    clock.advance(Duration.ofMillis(millis));
    scheduler.pause();
  }
}
