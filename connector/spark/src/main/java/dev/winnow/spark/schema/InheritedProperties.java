package dev.winnow.spark.schema;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.model.TableState;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** What a table's next incarnation takes over from the last, so that no policy lapses unasked. */
public final class InheritedProperties {
  private InheritedProperties() {}

  /** Adds to a new definition whatever its statement has not restated. */
  static TableMetadata onCreate(TableState state, TableMetadata stated) {
    Columns columns = Columns.of(stated);
    state.definitions().stream()
        .reduce((earlier, later) -> later)
        .ifPresent(last -> requireNotRenamed(state, last, stated));
    Map<String, String> properties = select(state.settings(), TableProperties.PROTECTIVE);
    state
        .settings()
        .subject()
        .filter(name -> columns.find(name).isPresent())
        .ifPresent(name -> properties.put(TableProperties.SUBJECT, name));
    state
        .definition()
        .ifPresent(
            replaced -> {
              properties.putAll(select(replaced.settings(), TableProperties.POLICY));
              stripOnly(
                  properties,
                  replaced.settings().columns(TableProperties.STRIP_COLUMNS).stream()
                      .filter(columns::has)
                      .toList());
            });
    if (stated.properties().containsKey(TableProperties.STRIP_COLUMNS)) {
      List<String> restated = stated.settings().columns(TableProperties.STRIP_COLUMNS);
      state
          .definition()
          .ifPresent(
              replaced ->
                  properties.putAll(
                      select(replaced.settings(), List.of(TableProperties.STRIP_AFTER))));
      stripOnly(properties, restated);
    }
    properties.putAll(stated.properties());
    return LedgerSubject.asSubject(state, stated.withProperties(properties));
  }

  /** An earlier incarnation's definition, under the policy that the table has today. */
  public static TableMetadata onRestore(TableState state, TableMetadata earlier) {
    TableProperties today = state.settings();
    Map<String, String> properties = new HashMap<>(earlier.properties());
    TableProperties.PROTECTIVE.forEach(properties::remove);
    properties.putAll(select(today, TableProperties.PROTECTIVE));
    state
        .definition()
        .ifPresent(
            current -> {
              ColumnLineage lineage = new ColumnLineage(state);
              List<String> stripped =
                  Stream.concat(
                          today.columns(TableProperties.STRIP_COLUMNS).stream()
                              .flatMap(
                                  name ->
                                      lineage
                                          .nameIn(earlier, Columns.of(current).path(name))
                                          .stream()),
                          earlier.settings().columns(TableProperties.STRIP_COLUMNS).stream()
                              .filter(
                                  name ->
                                      lineage
                                          .nameIn(current, Columns.of(earlier).path(name))
                                          .isEmpty()))
                      .distinct()
                      .toList();
              properties.remove(TableProperties.RETENTION_RULES);
              properties.putAll(select(today, TableProperties.POLICY));
              stripOnly(properties, stripped);
            });
    return MetadataChanges.checked(earlier.withProperties(properties));
  }

  private static Map<String, String> select(TableProperties settings, List<String> names) {
    Map<String, String> selected = new HashMap<>(settings.values());
    selected.keySet().retainAll(names);
    return selected;
  }

  private static void stripOnly(Map<String, String> properties, List<String> columns) {
    if (columns.isEmpty()) {
      properties.remove(TableProperties.STRIP_COLUMNS);
      properties.remove(TableProperties.STRIP_AFTER);
    } else {
      properties.put(TableProperties.STRIP_COLUMNS, String.join(",", columns));
    }
  }

  /**
   * A replace that loses a column and gains one may have renamed it, and its values would then be
   * under no policy and no ledger.
   */
  private static void requireNotRenamed(
      TableState state, TableMetadata replaced, TableMetadata stated) {
    Columns columns = Columns.of(stated);
    Set<String> old = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    old.addAll(Columns.of(replaced).namesById().values());
    if (old.containsAll(columns.namesById().values())) {
      return;
    }
    for (String name : replaced.settings().columns(TableProperties.STRIP_COLUMNS)) {
      if (state.definition().isPresent()
          && !columns.has(name)
          && !stated.properties().containsKey(TableProperties.STRIP_COLUMNS)) {
        throw new InvalidInputException(
            "Cannot replace the table",
            "its policy strips '" + name + "', which the new table lacks or has under another name",
            "State "
                + TableProperties.STRIP_COLUMNS
                + " for the new table, as '' if there are none");
      }
    }
    Optional<String> subject =
        replaced.settings().subject().filter(name -> columns.find(name).isEmpty());
    if (subject.isPresent() && state.ledger().isPresent()) {
      throw new InvalidInputException(
          "Cannot create the table",
          "the ledger keeps purged values of '"
              + subject.get()
              + "' out, and the new table lacks that column or has it under another name",
          "Keep the column, which ALTER TABLE can then rename or drop; or reinstate them first");
    }
  }
}
