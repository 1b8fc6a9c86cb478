package dev.winnow.spark.people;

import dev.winnow.core.people.Identifier.Spelling;
import dev.winnow.core.people.Seeker;
import dev.winnow.core.people.TextSearch;
import dev.winnow.spark.schema.ValuePath;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.spark.types.variant.Variant;
import org.apache.spark.types.variant.VariantBuilder;
import org.apache.spark.unsafe.types.VariantVal;

/**
 * Erases values inside a VARIANT. All others keep their types, which a trip through JSON would
 * lose.
 */
final class Variants {
  private final ValuePath path;
  private final Seeker seeker;

  /** Writes the part of a value that has changed. */
  private interface Change extends Consumer<VariantBuilder> {}

  private Variants(ValuePath path, Seeker seeker) {
    this.path = path;
    this.seeker = seeker;
  }

  /** Returns the very same value if the seeker takes nothing. */
  static VariantVal redact(VariantVal value, ValuePath path, Seeker seeker) {
    Optional<Change> change =
        new Variants(path, seeker)
            .in(new Variant(value.getValue(), value.getMetadata()), path.json());
    if (change.isEmpty()) {
      return value;
    }
    VariantBuilder builder = new VariantBuilder(false);
    change.get().accept(builder);
    Variant left = builder.result();
    return new VariantVal(left.getValue(), left.getMetadata());
  }

  /** A name that is not among some, and that is added to them. */
  static String freeName(String name, Set<String> taken) {
    String free = name;
    for (int number = 2; !taken.add(free); number++) {
      free = name + " " + number;
    }
    return free;
  }

  private Optional<Change> in(Variant value, List<String> names) {
    return switch (value.getType()) {
      case OBJECT -> inObject(value, names);
      case ARRAY -> inArray(value, names);
      case STRING -> inText(value.getString(), names);
      case UUID -> inText(value.getUuid().toString(), names);
      case LONG -> inNumber(Long.toString(value.getLong()), names);
      case DECIMAL -> inNumber(value.getDecimal().stripTrailingZeros().toPlainString(), names);
      default -> Optional.empty();
    };
  }

  private Optional<Change> inText(String text, List<String> names) {
    if (path.isAnywhere()) {
      String left = TextSearch.redact(text, seeker);
      return left.equals(text)
          ? Optional.empty()
          : Optional.of(builder -> builder.appendString(left));
    }
    return nullIf(names.isEmpty() && seeker.takes(Spelling.of(text, false)));
  }

  /** A search of texts reads a number's digits, as it would in JSON text. */
  private Optional<Change> inNumber(String digits, List<String> names) {
    return nullIf(
        path.isAnywhere()
            ? Spelling.of(digits, false).isDistinctive() && seeker.takes(Spelling.of(digits, false))
            : names.isEmpty() && seeker.takes(Spelling.of(digits, true)));
  }

  private static Optional<Change> nullIf(boolean isTaken) {
    return isTaken ? Optional.of(VariantBuilder::appendNull) : Optional.empty();
  }

  private Optional<Change> inArray(Variant array, List<String> names) {
    List<Optional<Change>> changes =
        IntStream.range(0, array.arraySize())
            .mapToObj(i -> in(array.getElementAtIndex(i), names))
            .toList();
    if (changes.stream().allMatch(Optional::isEmpty)) {
      return Optional.empty();
    }
    return Optional.of(
        builder -> {
          int start = builder.getWritePos();
          ArrayList<Integer> offsets = new ArrayList<>();
          for (int i = 0; i < changes.size(); i++) {
            offsets.add(builder.getWritePos() - start);
            write(builder, changes.get(i), array.getElementAtIndex(i));
          }
          builder.finishWritingArray(start, offsets);
        });
  }

  private Optional<Change> inObject(Variant object, List<String> names) {
    List<String> keys = new ArrayList<>();
    List<Optional<Change>> changes = new ArrayList<>();
    boolean isChanged = false;
    for (int i = 0; i < object.objectSize(); i++) {
      Variant.ObjectField field = object.getFieldAtIndex(i);
      boolean isOnPath = !names.isEmpty() && names.get(0).equals(field.key);
      keys.add(path.isAnywhere() ? TextSearch.redact(field.key, seeker) : field.key);
      changes.add(
          path.isAnywhere()
              ? in(field.value, names)
              : isOnPath ? in(field.value, names.subList(1, names.size())) : Optional.empty());
      isChanged |= changes.get(i).isPresent() || !keys.get(i).equals(field.key);
    }
    if (!isChanged) {
      return Optional.empty();
    }
    return Optional.of(
        builder -> {
          int start = builder.getWritePos();
          ArrayList<VariantBuilder.FieldEntry> fields = new ArrayList<>();
          Set<String> taken = new HashSet<>();
          for (int i = 0; i < keys.size(); i++) {
            String key = freeName(keys.get(i), taken);
            fields.add(
                new VariantBuilder.FieldEntry(
                    key, builder.addKey(key), builder.getWritePos() - start));
            write(builder, changes.get(i), object.getFieldAtIndex(i).value);
          }
          builder.finishWritingObject(start, fields);
        });
  }

  private static void write(VariantBuilder builder, Optional<Change> change, Variant otherwise) {
    change.ifPresentOrElse(some -> some.accept(builder), () -> builder.appendVariant(otherwise));
  }
}
