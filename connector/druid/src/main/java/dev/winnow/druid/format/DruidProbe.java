package dev.winnow.druid.format;

import dev.winnow.core.model.DataFile;
import dev.winnow.core.rewrite.FileOutline;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.druid.segment.ColumnFormat;
import dev.winnow.druid.segment.ColumnFormat.Kind;
import dev.winnow.druid.segment.ColumnFormat.Trait;
import dev.winnow.druid.segment.ColumnValues;
import dev.winnow.druid.segment.OpenSegment;
import dev.winnow.spark.table.Inspector;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Looks in a segment's dictionaries.
 *
 * @param names Druid's name for each of the table's columns, by its stored name
 */
record DruidProbe(DeepStorage storage, Map<String, String> names) implements Inspector.Probe {
  /** Any segment can be searched for any of the table's columns: one that it lacks is null. */
  @Override
  public Optional<FileOutline> outline(StoredFile file) {
    try (OpenSegment segment = storage.open(new DataFile(file.path(), file.bytes(), 0))) {
      DataFile counted = new DataFile(file.path(), file.bytes(), segment.header().rows());
      return Optional.of(new FileOutline(counted, Set.copyOf(names.keySet())));
    } catch (IOException | RuntimeException notASegment) {
      return Optional.empty();
    }
  }

  @Override
  public List<String> traces(StoredFile file, Set<String> values, Set<String> numericColumns) {
    Set<String> withNumbers = numericColumns.stream().map(names::get).collect(Collectors.toSet());
    return storage.use(
        new DataFile(file.path(), file.bytes(), 0),
        segment ->
            segment.header().columns().stream()
                .filter(column -> column.kind() != Kind.SKETCH && !column.is(Trait.EMPTY))
                .map(ColumnFormat::name)
                .filter(column -> hasTrace(segment, column, values, withNumbers.contains(column)))
                .map(column -> "the dictionary of " + column)
                .toList());
  }

  private static boolean hasTrace(
      OpenSegment segment, String column, Set<String> values, boolean withNumbers) {
    Set<String> suspects = new HashSet<>();
    Stream<?> entries =
        segment.dictionary(column).filter(entry -> withNumbers || entry instanceof String);
    entries.map(Object::toString).filter(values::contains).forEach(suspects::add);
    ColumnValues rows = segment.values(column);
    for (int row = 0; row < segment.header().rows() && !suspects.isEmpty(); row++) {
      leaves(rows.get(row)).forEach(suspects::remove);
    }
    return !suspects.isEmpty();
  }

  private static Stream<String> leaves(@Nullable Object value) {
    if (value instanceof Map<?, ?> object) {
      return leaves(object.values());
    }
    if (value instanceof Object[] array) {
      return leaves(Arrays.asList(array));
    }
    return value instanceof Collection<?> elements
        ? elements.stream().flatMap(DruidProbe::leaves)
        : Stream.ofNullable(value).map(Object::toString);
  }
}
