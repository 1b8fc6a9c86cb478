package dev.winnow.jobs.druid.expression;

import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.Names;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.MetadataChanges;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataTypes;

/** The columns that a spec can name, in any letter case. */
public final class Fields {
  private final Map<String, Field> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
  private final boolean hasEveryName;

  private Fields(boolean hasEveryName) {
    this.hasEveryName = hasEveryName;
  }

  public static Fields none() {
    return new Fields(false);
  }

  /** For checking a spec before any data has been looked at. */
  public static Fields any() {
    return new Fields(true);
  }

  /** A table's columns, with {@code __time} for its time column. */
  public static Fields of(Columns columns) {
    Fields fields = none();
    Stream.of(columns.schema().fields())
        .forEach(
            field ->
                fields.byName.put(
                    field.name(), Field.of(Catalyst.column(field.name()), field.dataType())));
    return fields.with(MetadataChanges.DEFAULT_TIME_COLUMN, fields.require(columns.time().name()));
  }

  public Fields with(String name, Field field) {
    return with(Map.of(name, field));
  }

  public Fields with(Map<String, Field> more) {
    Fields fields = new Fields(hasEveryName);
    fields.byName.putAll(byName);
    fields.byName.putAll(more);
    return fields;
  }

  public Optional<Field> find(String name) {
    return Optional.ofNullable(byName.get(name))
        .or(
            () ->
                Optional.of(Field.of(lit(null), DataTypes.StringType)).filter(any -> hasEveryName));
  }

  /** Druid reads a column that exists nowhere as null, and a misspelt filter then keeps no rows. */
  public Field require(String name) {
    return find(name)
        .orElseThrow(() -> Names.unknown("column", name, "the input", byName.keySet()));
  }
}
