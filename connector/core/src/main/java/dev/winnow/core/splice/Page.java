package dev.winnow.core.splice;

import java.util.Arrays;
import java.util.function.IntConsumer;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/** One decoded data page: its levels, and the position of each value in a table of values. */
final class Page {

  private final ColumnDescriptor column;
  private final boolean dictionary;
  private final int[] repetitions;
  private int[] definitions;
  private final PlainValues values;
  private final int[] positions;
  private int entries;
  private int valueCount;

  /** It shares the arrays that it is given. Only ids and booleans may repeat a position. */
  Page(
      ColumnDescriptor column,
      Levels levels,
      PlainValues values,
      int[] positions,
      int valueCount,
      boolean dictionary) {
    this.column = column;
    this.dictionary = dictionary;
    this.repetitions = levels.repetitions();
    this.definitions = levels.definitions();
    this.entries = levels.entries();
    this.values = values;
    this.positions = positions;
    this.valueCount = valueCount;
  }

  /** The same page, to be written without its dictionary. */
  Page asPlain() {
    PlainValues own = values.at(positions, valueCount);
    return new Page(column, levels(), own, own.inOrder(), valueCount, false);
  }

  /** The same page of ids for another dictionary, in which each entry has a new id. */
  Page renumbered(PlainValues other, int[] ids) {
    int[] renumbered = new int[valueCount];
    Arrays.setAll(renumbered, i -> ids[positions[i]]);
    return new Page(column, levels(), other, renumbered, valueCount, other.size() > 0);
  }

  /** Rows in which the column's outermost field is null. */
  static Page ofNulls(ColumnDescriptor column, int rows) {
    Levels levels = new Levels(Levels.LEFT_OUT, new int[rows], rows);
    PlainValues none = new ValueBuffer(column.getPrimitiveType()).values();
    return new Page(column, levels, none, new int[0], 0, false);
  }

  private Levels levels() {
    return new Levels(repetitions, definitions, entries);
  }

  /**
   * Drops the removed rows and nulls the blanked ones, in place.
   *
   * @param firstRow that of the first entry
   * @param dropped is given the position of each value that goes
   */
  void edit(ChunkEdit edit, int firstRow, IntConsumer dropped) {
    int keptEntries = 0;
    int keptValues = 0;
    for (int entry = 0, value = 0, row = firstRow; entry < entries; row++) {
      // The rows up to the next touched one move up together.
      int touched = edit.nextTouched(row);
      int end = afterRows(entry, touched - row);
      int count = valuesIn(entry, end);
      System.arraycopy(positions, value, positions, keptValues, count);
      moveLevels(repetitions, entry, end, keptEntries);
      moveLevels(definitions, entry, end, keptEntries);
      value += count;
      keptValues += count;
      keptEntries += end - entry;
      row = touched;
      entry = afterRows(end, 1);
      for (int left = valuesIn(end, entry); left > 0; left--) {
        dropped.accept(positions[value++]);
      }
      // A null is one entry, however many the list or map in its place had, in however many pages.
      if (end < entries && !edit.removed().get(row) && repetition(end) == 0) {
        if (definitions.length == 0) {
          definitions = new int[entries];
          Arrays.fill(definitions, column.getMaxDefinitionLevel());
        }
        definitions[keptEntries] = Math.min(definitions[end], edit.blankLevel());
        moveLevels(repetitions, end, end + 1, keptEntries++);
      }
    }
    entries = keptEntries;
    valueCount = keptValues;
  }

  /** The entry that is {@code rows} rows after {@code entry}, or the end of the page. */
  private int afterRows(int entry, int rows) {
    if (repetitions.length == 0) {
      return entry + Math.min(rows, entries - entry);
    }
    int end = entry;
    // The first entry counts as a row's start even if the row began in the page before.
    for (int begun = 0;
        end < entries && ((end > entry && repetitions[end] != 0) || begun++ < rows); ) {
      end++;
    }
    return end;
  }

  private int valuesIn(int from, int to) {
    return valueCount == entries
        ? to - from
        : levels().valuesIn(from, to, column.getMaxDefinitionLevel());
  }

  private static void moveLevels(int[] levels, int from, int to, int target) {
    if (levels.length > 0) {
      System.arraycopy(levels, from, levels, target, to - from);
    }
  }

  /** Is given an entry of a page, and the position of its value. */
  interface Visitor {
    void visit(int entry, int position);
  }

  /** Calls back with each entry of a flat column whose value's position is {@code wanted}. */
  void forEachAt(boolean[] wanted, Visitor found) {
    for (int value = 0, entry = 0, passed = 0; value < valueCount; value++) {
      if (wanted[positions[value]]) {
        // Each entry has one value at the most.
        while (passed <= value) {
          int end = entry + value + 1 - passed;
          passed += valuesIn(entry, end);
          entry = end;
        }
        found.visit(entry - 1, positions[value]);
      }
    }
  }

  int entries() {
    return entries;
  }

  /** The rows that begin in the page. */
  int rows() {
    if (repetitions.length == 0) {
      return entries;
    }
    int rows = 0;
    for (int entry = 0; entry < entries; entry++) {
      rows += repetitions[entry] == 0 ? 1 : 0;
    }
    return rows;
  }

  boolean startsRow() {
    return repetition(0) == 0;
  }

  int repetition(int entry) {
    return repetitions.length == 0 ? 0 : repetitions[entry];
  }

  int definition(int entry) {
    return definitions.length == 0 ? column.getMaxDefinitionLevel() : definitions[entry];
  }

  int valueCount() {
    return valueCount;
  }

  int position(int value) {
    return positions[value];
  }

  PlainValues values() {
    return values;
  }

  boolean usesDictionary() {
    return dictionary;
  }

  Bounds bounds(ChunkFormat format) {
    return valueCount == 0
        ? Bounds.ofNulls(entries)
        : new Bounds(entries - valueCount, true, values.range(format, positions, valueCount));
  }

  private int idWidth() {
    return RleBitPacking.widthOf(Math.max(1, values.size() - 1));
  }

  /** An upper bound on the bytes that {@link #encode} writes. */
  int mostBytes(Encoding encoding) {
    int levelWidth = RleBitPacking.widthOf(column.getMaxDefinitionLevel());
    long bytes = 1 + 2L * (Integer.BYTES + RleBitPacking.bound(entries, levelWidth));
    if (dictionary || isBoolean()) {
      return Math.toIntExact(bytes + RleBitPacking.bound(valueCount, idWidth()));
    }
    if (encoding == Encoding.DELTA_BINARY_PACKED) {
      return Math.toIntExact(bytes + DeltaPacking.bound(valueCount));
    }
    return Math.toIntExact(bytes + values.encodedBytes());
  }

  /** Writes the uncompressed page, and returns its length. */
  int encode(Encoding encoding, byte[] out) {
    int idWidth = idWidth();
    int at = writeLevels(repetitions, 0, column.getMaxRepetitionLevel(), out, 0);
    int defined = column.getMaxDefinitionLevel();
    at = writeLevels(definitions, defined, defined, out, at);
    if (dictionary) {
      out[at] = (byte) idWidth;
      at = RleBitPacking.encode(positions, valueCount, idWidth, out, at + 1);
    } else if (encoding == Encoding.DELTA_BINARY_PACKED) {
      at = DeltaPacking.encode(values, positions, valueCount, out, at);
    } else if (isBoolean()) {
      at = RleBitPacking.pack(positions, 0, valueCount, 1, out, at);
    } else {
      for (int from = 0, to = 1; from < valueCount; from = to++) {
        while (to < valueCount && positions[to] == positions[to - 1] + 1) {
          to++;
        }
        at = values.copy(positions[from], positions[to - 1] + 1, out, at);
      }
    }
    return at;
  }

  /** Levels that are left out are all the usual one. */
  private int writeLevels(int[] levels, int usual, int max, byte[] out, int offset) {
    if (max == 0) {
      return offset;
    }
    int width = RleBitPacking.widthOf(max);
    int end =
        levels.length == 0
            ? RleBitPacking.repeat(usual, entries, width, out, offset + Integer.BYTES)
            : RleBitPacking.encode(levels, entries, width, out, offset + Integer.BYTES);
    RleBitPacking.putInt(out, offset, end - offset - Integer.BYTES);
    return end;
  }

  private boolean isBoolean() {
    return column.getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.BOOLEAN;
  }
}
