package dev.winnow.spark.people;

import dev.winnow.core.model.ColumnHistory;
import dev.winnow.core.model.StripMethod;
import dev.winnow.core.splice.FileEdit;
import dev.winnow.spark.schema.Columns;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.apache.spark.unsafe.types.VariantVal;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Turns the rows that a {@link RowFilter} removes or changes into an edit of their file. */
public final class FileEditBuilder {
  private final StructType schema;
  private final RoaringBitmap removed = new RoaringBitmap();
  private final RoaringBitmap touched = new RoaringBitmap();
  private final Map<List<String>, FileEdit.Overwrite> byLeaf = new HashMap<>();
  private final Set<Integer> nulledFields = new HashSet<>();

  /** For each leaf, how many of its values the row at hand has had so far. */
  private final Map<List<String>, Integer> counts = new HashMap<>();

  private int position;

  /** Takes the rows' columns, with their ids and stored names. */
  public FileEditBuilder(StructType schema) {
    this.schema = schema;
  }

  /** Takes a row, and what is left of it. */
  public void add(int row, InternalRow old, @Nullable InternalRow left) {
    touched.add(row);
    if (left == null) {
      removed.add(row);
    } else {
      position = row;
      counts.clear();
      compare(old, left, schema, List.of());
    }
  }

  /** A filter changes single values and never a shape, so the two can be walked together. */
  private void compare(
      @Nullable Object old, @Nullable Object left, DataType type, List<String> path) {
    if (old == null) {
      return;
    }
    if (type instanceof StructType struct && left instanceof InternalRow row) {
      for (int i = 0; i < struct.size(); i++) {
        StructField field = struct.apply(i);
        compare(
            InternalValues.get((InternalRow) old, i, field.dataType()),
            InternalValues.get(row, i, field.dataType()),
            field.dataType(),
            with(path, Columns.storedName(field)));
        if (row.isNullAt(i) && !((InternalRow) old).isNullAt(i)) {
          nulledFields.add(Columns.id(field));
        }
      }
    } else if (type instanceof ArrayType array && left instanceof ArrayData elements) {
      compareAll((ArrayData) old, elements, array.elementType(), with(path, "list", "element"));
    } else if (type instanceof MapType map && left instanceof MapData entries) {
      compareAll(
          ((MapData) old).keyArray(),
          entries.keyArray(),
          map.keyType(),
          with(path, "key_value", "key"));
      compareAll(
          ((MapData) old).valueArray(),
          entries.valueArray(),
          map.valueType(),
          with(path, "key_value", "value"));
    } else if (old instanceof VariantVal before && left instanceof VariantVal after) {
      compareLeaf(before.getValue(), after.getValue(), with(path, "value"));
      compareLeaf(before.getMetadata(), after.getMetadata(), with(path, "metadata"));
    } else {
      compareLeaf(old, left, path);
    }
  }

  private void compareAll(ArrayData old, ArrayData left, DataType type, List<String> path) {
    for (int i = 0; i < old.numElements(); i++) {
      compare(InternalValues.get(old, i, type), InternalValues.get(left, i, type), type, path);
    }
  }

  private void compareLeaf(Object old, @Nullable Object left, List<String> path) {
    int number = counts.merge(path, 1, Integer::sum) - 1;
    if (Objects.deepEquals(old, left)) {
      return;
    }
    FileEdit.Overwrite change =
        byLeaf.computeIfAbsent(
            path, same -> new FileEdit.Overwrite(path, new RoaringBitmap(), new HashMap<>()));
    change.rows().add(position);
    change
        .values()
        .put(
            new FileEdit.Slot(position, number),
            Optional.ofNullable(left)
                .map(
                    value ->
                        (value instanceof UTF8String text ? text.getBytes() : (byte[]) value)
                            .clone()));
  }

  private static List<String> with(List<String> path, String... names) {
    return Stream.concat(path.stream(), Stream.of(names)).toList();
  }

  /** The rows that go or change. */
  public RoaringBitmap touched() {
    return touched;
  }

  public FileEdit edit() {
    return new FileEdit(removed, Set.of(), List.copyOf(byLeaf.values()));
  }

  /** A purge must not take the null of an erased mention for a real one. */
  public ColumnHistory after(ColumnHistory before) {
    ColumnHistory history = before;
    for (int field : nulledFields) {
      history = history.after(field, StripMethod.NULL.word(), history.stripped().get(field));
    }
    return history;
  }
}
