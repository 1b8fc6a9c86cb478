package dev.winnow.spark.execution;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableKind;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableProperties;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.table.StoredTable;
import java.util.List;
import java.util.Set;
import java.util.function.Function;

/** The checks for changing a table's kind. */
public final class TableKinds {
  private TableKinds() {}

  /** Whether two definitions have one rule, whatever their columns are called. */
  public static boolean isSame(TableMetadata first, TableMetadata second) {
    Function<TableMetadata, List<Object>> rule =
        definition -> {
          TableProperties settings = definition.settings();
          return !settings.kind().hidesRows()
              ? List.of(settings.kind())
              : List.of(
                  settings.kind(),
                  Set.copyOf(Columns.of(definition).ids(settings.key())),
                  Columns.of(definition).ids(settings.columns(TableProperties.LATEST_BY)),
                  settings.kind() == TableKind.RING ? settings.ringCapacity() : 0);
        };
    return rule.apply(first).equals(rule.apply(second));
  }

  /** Refuses a kind whose rule a table's rows do not meet. */
  public static void requireMet(
      StoredTable table, TableMetadata definition, List<Segment> segments) {
    TableProperties settings = definition.settings();
    if (settings.kind() == TableKind.KEYED) {
      new KeyedRows(table, definition).requireMet(segments);
    }
    if (settings.kind() == TableKind.RING && Segment.rows(segments) > settings.ringCapacity()) {
      throw new InvalidInputException(
          "Cannot make a ring of " + settings.ringCapacity() + " rows",
          "the table has " + Segment.rows(segments),
          "Delete the others first, or give a larger capacity");
    }
  }
}
