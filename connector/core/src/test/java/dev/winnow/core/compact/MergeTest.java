package dev.winnow.core.compact;

import static org.assertj.core.api.Assertions.assertThat;

import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.time.Interval;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.roaringbitmap.RoaringBitmap;

class MergeTest {
  private static final SizeBand BAND = new SizeBand(625_000, DataFile.MAX_ROWS);

  private static List<Segment> chunk(long... kilobytes) {
    return LongStream.of(kilobytes)
        .mapToObj(
            size ->
                Segment.uncommitted(
                    SegmentData.of(
                        Interval.ETERNITY,
                        new DataFile(UUID.randomUUID().toString(), size * 1000, size * 10))))
        .toList();
  }

  @ParameterizedTest
  @CsvSource({
    "600 700, nothing",
    "10, nothing",
    "800, nothing",
    "10 20, 2 into 1",
    "2000, 1 into 3",
    "940, 1 into 2",
    "625 625 625 5, 2 into 1",
    "740 740 740 200, 3 into 3",
    "3000 1 1, 3 into 5",
    "500 440, nothing"
  })
  void rewritesAsLittleAsReachesTheBand(String sizes, String expected) {
    List<Segment> chunk = chunk(Stream.of(sizes.split(" ")).mapToLong(Long::parseLong).toArray());

    assertThat(
            MergePlan.plan(chunk, BAND, segment -> false)
                .map(merge -> merge.inputs().size() + " into " + merge.outputs())
                .orElse("nothing"))
        .isEqualTo(expected);
  }

  @Property(seed = "3", tries = 500)
  void piecesTakeEveryVisibleRowOnceAndEndInTheBand(@ForAll Random random) {
    List<Segment> chunk =
        chunk(random.longs(1 + random.nextInt(6), 1, random.nextBoolean() ? 3000 : 900).toArray());
    MergePlan merge = MergePlan.plan(chunk, BAND, segment -> true).orElseThrow();
    Map<SegmentData, RoaringBitmap> taken = new HashMap<>();
    List<Long> sizes = new ArrayList<>();
    for (List<SegmentSlice> output : merge.cut(BAND)) {
      long rows = 0;
      for (SegmentSlice piece : output) {
        long all = piece.content().file().rows();
        List<SegmentSlice.RowGroup> groups =
            Collections.nCopies(10, new SegmentSlice.RowGroup(all / 10, all * 10));
        RoaringBitmap own = RoaringBitmap.flip(piece.leftOut(groups, new RoaringBitmap()), 0L, all);
        RoaringBitmap before =
            taken.computeIfAbsent(piece.content(), content -> new RoaringBitmap());
        assertThat(RoaringBitmap.intersects(before, own)).isFalse();
        before.or(own);
        rows += own.getLongCardinality();
      }
      sizes.add(rows * 100);
    }

    assertThat(taken.values().stream().mapToLong(RoaringBitmap::getLongCardinality).sum())
        .isEqualTo(Segment.rows(chunk));
    if (Segment.bytes(chunk) >= 1_010_000) {
      assertThat(sizes).allSatisfy(size -> assertThat(size).isBetween(499_900L, 750_100L));
    }
  }
}
