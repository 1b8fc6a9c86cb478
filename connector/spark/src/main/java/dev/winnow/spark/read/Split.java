package dev.winnow.spark.read;

import dev.winnow.core.model.SegmentData;
import java.io.Serializable;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** A byte range of a segment's file. It reads the row groups whose midpoints lie in it. */
record Split(int segment, SegmentData content, long start, long end) implements Serializable {
  static Split whole(int segment, SegmentData content) {
    return new Split(segment, content, 0, content.file().bytes());
  }

  long bytes() {
    return end - start;
  }

  /** Equal parts of at most {@code most} bytes. */
  Stream<Split> cut(long most) {
    long parts = (bytes() + most - 1) / most;
    LongUnaryOperator offset = part -> start + bytes() * part / parts;
    return LongStream.range(0, parts)
        .mapToObj(
            i -> new Split(segment, content, offset.applyAsLong(i), offset.applyAsLong(i + 1)));
  }
}
