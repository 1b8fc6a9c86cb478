package dev.winnow.druid.format;

import dev.winnow.core.StorageException;
import dev.winnow.core.compact.SegmentSlice;
import dev.winnow.core.model.ColumnHistory;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.DeletionVector;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.StripMethod;
import dev.winnow.core.secret.KeyedHash;
import dev.winnow.core.splice.FileEdit;
import dev.winnow.core.store.FileSwap;
import dev.winnow.core.store.Replacement;
import dev.winnow.core.time.Interval;
import dev.winnow.druid.segment.OpenSegment;
import dev.winnow.druid.segment.SegmentMerger;
import dev.winnow.spark.table.SegmentFormat;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import org.apache.druid.java.util.common.io.Closer;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * Makes new segments from old ones, inside a task.
 *
 * @param names Druid's name for each column, by the stored name under which an edit knows it
 */
public record DruidRewriter(DeepStorage storage, Map<String, String> names)
    implements SegmentFormat.Rewriter {
  @Override
  public long countVisible(SegmentData content, RoaringBitmap rows) {
    return content.mask() == null
        ? rows.getLongCardinality()
        : storage.use(
            content.file(),
            segment ->
                RoaringBitmap.andNot(rows, Overshadowing.rows(content, segment))
                    .getLongCardinality());
  }

  @Override
  public Optional<SegmentData> rewrite(SegmentData content, FileEdit edit) {
    return rewrite(content, edit, Set.of());
  }

  /**
   * A segment's visible rows without some columns, which a stripped column's nulls would keep in
   * Druid's schema.
   */
  public Optional<SegmentData> withoutColumns(SegmentData content, Set<String> dropped) {
    return rewrite(content, FileEdit.removing(new RoaringBitmap()), dropped);
  }

  private Optional<SegmentData> rewrite(SegmentData content, FileEdit edit, Set<String> dropped) {
    return storage.use(
        content.file(),
        segment -> {
          RoaringBitmap kept =
              RoaringBitmap.andNot(
                  segment.allRows(),
                  RoaringBitmap.or(edit.removed(), Overshadowing.rows(content, segment)));
          return push(
                  content.interval(),
                  new SegmentMerger(
                      List.of(new SegmentMerger.Part(segment, kept)),
                      changes(edit, segment),
                      dropped))
              .map(file -> new SegmentData(content.interval(), file, null, content.provenance()));
        });
  }

  private Map<String, SegmentMerger.Change> changes(FileEdit edit, OpenSegment segment) {
    Map<String, SegmentMerger.Change> changes = new HashMap<>();
    edit.omitted()
        .forEach(
            column ->
                changes.put(
                    names.get(column),
                    new SegmentMerger.Change(segment.allRows(), StripMethod.NULL.word(), null)));
    for (FileEdit.Change change : edit.changes()) {
      FileEdit.Replacer replacer =
          change instanceof FileEdit.Replace replace ? replace.replacer() : null;
      StripMethod method =
          replacer == null
              ? StripMethod.NULL
              : replacer instanceof KeyedHash ? StripMethod.HASH : StripMethod.NETWORK;
      changes.put(
          names.get(change.path().get(0)),
          new SegmentMerger.Change(change.rows(), method.word(), replacer));
    }
    return changes;
  }

  private Optional<DataFile> push(Interval chunk, SegmentMerger assembly) {
    if (assembly.rows() == 0) {
      return Optional.empty();
    }
    String path = storage.newPath(chunk);
    try {
      return Optional.of(
          new DataFile(
              path,
              storage.push(path, directory -> assembly.writeTo(directory, chunk)),
              assembly.rows()));
    } catch (IOException e) {
      throw StorageException.of("Cannot write " + storage.locate(path), e);
    }
  }

  @Override
  public Optional<DataFile> join(Interval chunk, List<SegmentSlice> pieces) {
    return join(
        chunk,
        pieces.stream().map(SegmentSlice::content).toList(),
        (index, segment) -> {
          DataFile file = pieces.get(index).content().file();
          return RoaringBitmap.andNot(
              segment.allRows(),
              pieces
                  .get(index)
                  .leftOut(
                      List.of(new SegmentSlice.RowGroup(file.rows(), file.bytes())),
                      Overshadowing.rows(pieces.get(index).content(), segment)));
        });
  }

  /** The function gives the rows to take from each input, by its index. */
  Optional<DataFile> join(
      Interval chunk,
      List<SegmentData> inputs,
      BiFunction<Integer, OpenSegment, RoaringBitmap> rows) {
    try (Closer closer = Closer.create()) {
      List<SegmentMerger.Part> parts = new ArrayList<>();
      for (SegmentData input : inputs) {
        OpenSegment segment = closer.register(storage.open(input.file()));
        parts.add(new SegmentMerger.Part(segment, rows.apply(parts.size(), segment)));
      }
      parts.removeIf(part -> part.rows().isEmpty());
      return push(chunk, new SegmentMerger(parts, Map.of(), Set.of()));
    } catch (IOException | RuntimeException e) {
      throw StorageException.of("Cannot merge the segments of " + chunk, e);
    }
  }

  @Override
  public Replacement hide(Segment segment, RoaringBitmap rows) {
    return without(segment, rows);
  }

  @Override
  public ColumnHistory withoutDropped(ColumnHistory provenance) {
    return provenance;
  }

  /** Druid cannot swap a file under an old version, so one that shows no row is given up whole. */
  @Override
  public FileSwap editInPlace(List<Segment> sharing, FileEdit edit, ColumnHistory provenance) {
    SegmentData input = sharing.get(0).content();
    if (sharing.stream().noneMatch(Segment::isUsed)) {
      return new FileSwap(sharing, List.of(), input.file().rows(), null);
    }
    List<SegmentData> outputs =
        rewrite(input.withMask(null), edit).stream()
            .flatMap(
                output ->
                    sharing.stream()
                        .map(
                            segment ->
                                new SegmentData(
                                    segment.interval(),
                                    output.file(),
                                    shadowed(segment.content(), output.file()),
                                    provenance)))
            .toList();
    return new FileSwap(sharing, outputs, edit.removed().getLongCardinality(), null);
  }

  private @Nullable DeletionVector shadowed(SegmentData old, DataFile edited) {
    return old.mask() == null
        ? null
        : Overshadowing.mask(
            Overshadowing.over(old),
            storage.use(edited, segment -> Overshadowing.rows(old, segment).getLongCardinality()));
  }
}
