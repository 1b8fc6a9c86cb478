package dev.winnow.druid.segment;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.InvalidInputException;
import java.io.Serializable;
import java.util.HashSet;
import java.util.Set;
import org.apache.druid.segment.column.ColumnType;

/**
 * A column's type and layout in one Druid segment.
 *
 * @param type as Druid spells it, such as LONG, ARRAY&lt;STRING&gt; or COMPLEX&lt;json&gt;
 */
public record ColumnFormat(String name, Kind kind, String type, Set<Trait> traits)
    implements Serializable {
  public static final ColumnFormat TIME = new ColumnFormat("__time", Kind.PLAIN, "LONG", Set.of());
  public static final String JSON = "COMPLEX<json>";

  /** The families of codecs. */
  public enum Kind {
    /** Strings and numbers in the classic layout. */
    PLAIN,
    /** The layout of {@code auto} and {@code json} dimensions. */
    AUTO,
    SKETCH
  }

  /** What a rewrite must keep besides the type. */
  public enum Trait {
    METRIC,
    MULTI_VALUE,
    UNINDEXED,
    SPATIAL,
    /** Its rows are of several types, and not all numbers. */
    MIXED,
    /** Its type was declared, and not found from its values. */
    CAST,
    /** It holds only nulls, so its type is a guess. */
    EMPTY
  }

  public ColumnFormat {
    traits = Set.copyOf(traits);
  }

  public boolean is(Trait trait) {
    return traits.contains(trait);
  }

  public ColumnType columnType() {
    return requireNonNull(ColumnType.fromString(type));
  }

  /** The format of the column when two segments are merged. */
  ColumnFormat merge(ColumnFormat other) {
    if (is(Trait.EMPTY) != other.is(Trait.EMPTY)) {
      return is(Trait.EMPTY) ? other : this;
    }
    if (!is(Trait.EMPTY)
        && (kind != other.kind
            || is(Trait.METRIC) != other.is(Trait.METRIC)
            || (kind != Kind.AUTO && !type.equals(other.type)))) {
      throw new InvalidInputException(
          "Cannot merge segments",
          "the column '%s' is %s in one and %s in another"
              .formatted(name, describe(), other.describe()),
          "Leave them apart, or compact them with Druid's own task");
    }
    Set<Trait> both = new HashSet<>(traits);
    both.addAll(other.traits);
    if (!type.equals(other.type) || is(Trait.MIXED) || other.is(Trait.MIXED)) {
      both.remove(Trait.CAST);
    }
    return new ColumnFormat(name, kind, other.type.equals(JSON) ? JSON : type, both);
  }

  private String describe() {
    return type
        + (is(Trait.METRIC) ? " metric" : kind == Kind.AUTO ? " auto dimension" : " dimension");
  }
}
