package dev.winnow.core.history;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.core.people.Identifier;
import dev.winnow.core.time.Interval;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.roaringbitmap.RoaringBitmap;

/**
 * A row is a number, from which its time, its subject and its key follow. A file is such numbers
 * and then a footer.
 */
final class Rows {
  static final String KIND = "person";
  static final int DAYS = 3;
  static final int SUBJECTS = 11;

  /** The last day's rows are dated after this, and so after any purge. */
  static final String NOW = "1970-01-02T12:00:00Z";

  private static final int ROWS_OF_A_DAY = 100_000;
  private static final int KEYS = 13;
  private static final int FOOTER = -1;
  private static final long DAY_MILLIS = 86_400_000;

  private Rows() {}

  static int of(int day, int serial) {
    return day * ROWS_OF_A_DAY + serial;
  }

  static int day(int row) {
    return row / ROWS_OF_A_DAY;
  }

  static int serial(int row) {
    return row % ROWS_OF_A_DAY;
  }

  static int subject(int row) {
    return serial(row) % SUBJECTS;
  }

  static int key(int row) {
    return serial(row) % KEYS;
  }

  static long micros(int row) {
    return day(row) * DAY_MILLIS * 1000 + serial(row);
  }

  static byte[] subjectBytes(int row) {
    return ("person" + subject(row)).getBytes(UTF_8);
  }

  static Identifier identifier(int row) {
    return new Identifier(KIND, "person" + subject(row));
  }

  static Identifier.Spelling spelling(int row) {
    return Identifier.Spelling.of(identifier(row).value(), false);
  }

  static Interval chunk(int day) {
    return new Interval(day * DAY_MILLIS, (day + 1) * DAY_MILLIS);
  }

  static byte[] encode(List<Integer> rows) {
    ByteBuffer bytes = ByteBuffer.allocate((rows.size() + 1) * Integer.BYTES);
    rows.forEach(bytes::putInt);
    return bytes.putInt(FOOTER).array();
  }

  /** Of a file that may be half written. */
  static List<Integer> in(byte[] bytes) {
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    return IntStream.range(0, bytes.length / Integer.BYTES)
        .map(at -> buffer.getInt(at * Integer.BYTES))
        .filter(row -> row != FOOTER)
        .boxed()
        .toList();
  }

  static boolean isWhole(byte[] bytes) {
    return bytes.length == (in(bytes).size() + 1) * Integer.BYTES;
  }

  static RoaringBitmap positions(List<Integer> rows, IntPredicate matches) {
    return RoaringBitmap.bitmapOf(
        IntStream.range(0, rows.size()).filter(at -> matches.test(rows.get(at))).toArray());
  }

  static List<Integer> without(List<Integer> rows, RoaringBitmap positions) {
    return IntStream.range(0, rows.size())
        .filter(at -> !positions.contains(at))
        .mapToObj(rows::get)
        .toList();
  }
}
