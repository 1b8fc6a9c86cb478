package dev.winnow.core.splice;

import java.util.Arrays;
import java.util.function.IntConsumer;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** One decoded data page: its levels, and the position of each value in a table of values. */
final class Page {
  private static final int[] NO_LEVELS = {};

  private final ColumnDescriptor column;
  private final boolean dictionary;
  private final int[] repetitions;
  private final int[] definitions;
  private final Values values;
  private final int[] positions;
  private int entries;
  private int valueCount;

  /** Decodes a version 1 page, with the chunk's dictionary if the page is encoded by it. */
  Page(ColumnDescriptor column, byte[] bytes, int entries, @Nullable Values dictionary) {
    this.column = column;
    this.entries = entries;
    this.dictionary = dictionary != null;
    int at = 0;
    repetitions = readLevels(bytes, at, column.getMaxRepetitionLevel(), entries);
    at += levelBytes(bytes, at, column.getMaxRepetitionLevel());
    definitions = readLevels(bytes, at, column.getMaxDefinitionLevel(), entries);
    at += levelBytes(bytes, at, column.getMaxDefinitionLevel());
    valueCount = entries;
    int defined = column.getMaxDefinitionLevel();
    for (int level : definitions) {
      valueCount -= level == defined ? 0 : 1;
    }
    if (dictionary != null) {
      values = dictionary;
      positions = Bits.decode(bytes, at + 1, bytes[at], valueCount);
    } else if (isBoolean()) {
      values = Values.booleans();
      positions = new int[valueCount];
      Bits.unpack(bytes, at, 1, positions, 0, valueCount);
    } else {
      values = Values.read(column.getPrimitiveType(), bytes, at, valueCount);
      positions = new int[valueCount];
      Arrays.setAll(positions, i -> i);
    }
  }

  /** The first so many of two arrays. */
  record Levels(int[] repetitions, int[] definitions, int entries) {}

  /** A page of new values. It shares the arrays that it is given. */
  Page(
      ColumnDescriptor column,
      Levels levels,
      Values values,
      int[] positions,
      int valueCount,
      boolean dictionary) {
    this.column = column;
    this.dictionary = dictionary;
    this.repetitions = levels.repetitions;
    this.definitions = levels.definitions;
    this.entries = levels.entries;
    this.values = values;
    this.positions = positions;
    this.valueCount = valueCount;
  }

  /** The same page, to be encoded with its values in the place of their ids. */
  Page asPlain() {
    return new Page(
        column,
        new Levels(repetitions, definitions, entries),
        values,
        positions,
        valueCount,
        false);
  }

  private static int[] readLevels(byte[] bytes, int offset, int max, int count) {
    return max == 0
        ? NO_LEVELS
        : Bits.decode(bytes, offset + Integer.BYTES, Bits.widthOf(max), count);
  }

  private static int levelBytes(byte[] bytes, int offset, int max) {
    return max == 0 ? 0 : Integer.BYTES + Bits.intAt(bytes, offset);
  }

  /**
   * Drops the removed rows and nulls the blanked ones, in place.
   *
   * @param dropped is given the position of each value that goes
   */
  void edit(ChunkEdit edit, int firstRow, IntConsumer dropped) {
    int defined = column.getMaxDefinitionLevel();
    int row = firstRow - 1;
    int nextTouched = edit.nextTouched(firstRow);
    int keptEntries = 0;
    int keptValues = 0;
    int value = 0;
    for (int entry = 0; entry < entries; entry++) {
      int repetition = repetition(entry);
      int definition = definition(entry);
      if (repetition == 0 && ++row > nextTouched) {
        nextTouched = edit.nextTouched(row);
      }
      if (row != nextTouched) {
        if (definition == defined) {
          positions[keptValues++] = positions[value++];
        }
        setLevels(keptEntries++, repetition, definition);
      } else {
        if (definition == defined) {
          dropped.accept(positions[value++]);
        }
        // A null is one entry, however many the list or map in its place had.
        if (repetition == 0 && !edit.removed().get(row)) {
          setLevels(keptEntries++, 0, Math.min(definition, edit.blankLevel()));
        }
      }
    }
    entries = keptEntries;
    valueCount = keptValues;
  }

  private void setLevels(int entry, int repetition, int definition) {
    if (repetitions.length > 0) {
      repetitions[entry] = repetition;
    }
    if (definitions.length > 0) {
      definitions[entry] = definition;
    }
  }

  int entries() {
    return entries;
  }

  int repetition(int entry) {
    return repetitions.length == 0 ? 0 : repetitions[entry];
  }

  int definition(int entry) {
    return definitions.length == 0 ? 0 : definitions[entry];
  }

  int valueCount() {
    return valueCount;
  }

  int position(int value) {
    return positions[value];
  }

  Values values() {
    return values;
  }

  boolean usesDictionary() {
    return dictionary;
  }

  Statistics<?> statistics() {
    Statistics<?> statistics = Statistics.createStats(column.getPrimitiveType());
    statistics.incrementNumNulls(entries - valueCount);
    if (valueCount > 0) {
      int min = positions[0];
      int max = min;
      boolean[] seen = new boolean[values.size()];
      for (int i = 0; i < valueCount; i++) {
        int position = positions[i];
        if (!seen[position]) {
          seen[position] = true;
          if (values.compare(position, max) > 0) {
            max = position;
          } else if (values.compare(position, min) < 0) {
            min = position;
          }
        }
      }
      values.addTo(statistics, min);
      values.addTo(statistics, max);
    }
    return statistics;
  }

  private int idWidth() {
    return Bits.widthOf(Math.max(1, values.size() - 1));
  }

  /** No fewer than {@link #encode} writes. */
  int mostBytes() {
    long bytes =
        1
            + 2L
                * (Integer.BYTES
                    + Bits.bound(entries, Bits.widthOf(column.getMaxDefinitionLevel())));
    if (dictionary || isBoolean()) {
      return Math.toIntExact(bytes + Bits.bound(valueCount, idWidth()));
    }
    for (int i = 0; i < valueCount; i++) {
      bytes += values.length(positions[i]);
    }
    return Math.toIntExact(bytes);
  }

  /** Writes the uncompressed page, and returns its length. */
  int encode(byte[] out) {
    int idWidth = idWidth();
    int at = writeLevels(repetitions, column.getMaxRepetitionLevel(), out, 0);
    at = writeLevels(definitions, column.getMaxDefinitionLevel(), out, at);
    if (dictionary) {
      out[at] = (byte) idWidth;
      at = Bits.encode(positions, valueCount, idWidth, out, at + 1);
    } else if (isBoolean()) {
      at = Bits.pack(positions, 0, valueCount, 1, out, at);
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

  private int writeLevels(int[] levels, int max, byte[] out, int offset) {
    if (max == 0) {
      return offset;
    }
    int end = Bits.encode(levels, entries, Bits.widthOf(max), out, offset + Integer.BYTES);
    Bits.putInt(out, offset, end - offset - Integer.BYTES);
    return end;
  }

  private boolean isBoolean() {
    return column.getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.BOOLEAN;
  }
}
