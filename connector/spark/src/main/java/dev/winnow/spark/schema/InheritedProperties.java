package dev.winnow.spark.schema;

import static dev.winnow.core.model.TableProperties.STRIP_COLUMNS;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.model.LedgerKind;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.model.TableState;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** The properties that a replaced or restored table inherits, so that no policy is lost. */
public final class InheritedProperties {
  private InheritedProperties() {}

  /** Adds to a new definition whatever its statement has not restated. */
  static TableMetadata onCreate(TableState state, TableMetadata stated) {
    Columns columns = Columns.of(stated);
    List<TableMetadata> earlier = state.definitions();
    if (!earlier.isEmpty()) {
      requireNotRenamed(state, earlier.get(earlier.size() - 1), stated);
    }
    Map<String, String> properties = select(state.settings(), TableProperties.PROTECTIVE);

    TableProperties replaced = state.definition().map(TableMetadata::settings).orElse(null);
    if (replaced != null) {
      properties.putAll(select(replaced, TableProperties.POLICY));
      stripOnly(properties, replaced.columns(STRIP_COLUMNS).stream().filter(columns::has).toList());
    }
    if (stated.properties().containsKey(STRIP_COLUMNS)) {
      if (replaced != null) {
        properties.putAll(select(replaced, List.of(TableProperties.STRIP_AFTER)));
      }
      stripOnly(properties, stated.settings().columns(STRIP_COLUMNS));
    }
    properties.putAll(stated.properties());
    TableMetadata heir = stated.withProperties(properties);
    if (!earlier.isEmpty()) {
      heir =
          Declarations.inherited(
              heir,
              earlier.get(earlier.size() - 1),
              columns::pathByName,
              stated.properties().keySet());
    }
    return LedgerSubject.asSubject(state, heir);
  }

  /** An earlier incarnation's definition, under the policy that the table has today. */
  public static TableMetadata onRestore(TableState state, TableMetadata earlier) {
    TableProperties today = state.settings();
    Map<String, String> properties = new HashMap<>(earlier.properties());
    TableProperties.PROTECTIVE.forEach(properties::remove);
    properties.putAll(select(today, TableProperties.PROTECTIVE));
    if (state.definition().isPresent()) {
      TableMetadata current = state.definition().get();
      ColumnLineage lineage = new ColumnLineage(state);
      Set<String> stripped = new LinkedHashSet<>();
      for (String name : today.columns(STRIP_COLUMNS)) {
        lineage.nameIn(earlier, Columns.of(current).path(name)).ifPresent(stripped::add);
      }
      for (String name : earlier.settings().columns(STRIP_COLUMNS)) {
        if (lineage.nameIn(current, Columns.of(earlier).path(name)).isEmpty()) {
          stripped.add(name);
        }
      }
      properties.remove(TableProperties.RETENTION_RULES);
      properties.putAll(select(today, TableProperties.POLICY));
      stripOnly(properties, List.copyOf(stripped));
    }
    TableMetadata restored = earlier.withProperties(properties);
    ColumnLineage families = new ColumnLineage(state);
    Declarations.FieldMapping related =
        path -> Columns.of(earlier).matchingPath(path, families::areRelated);
    return MetadataChanges.checked(
        state
            .definition()
            .filter(current -> !current.settings().declarations().isEmpty())
            .map(current -> Declarations.inherited(restored, current, related, Set.of()))
            .orElse(restored));
  }

  private static Map<String, String> select(TableProperties settings, List<String> names) {
    Map<String, String> selected = new HashMap<>(settings.values());
    selected.keySet().retainAll(names);
    return selected;
  }

  private static void stripOnly(Map<String, String> properties, List<String> columns) {
    if (columns.isEmpty()) {
      properties.remove(STRIP_COLUMNS);
      properties.remove(TableProperties.STRIP_AFTER);
    } else {
      properties.put(STRIP_COLUMNS, String.join(",", columns));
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
    for (String name : replaced.settings().columns(STRIP_COLUMNS)) {
      if (state.definition().isPresent()
          && !columns.has(name)
          && !stated.properties().containsKey(STRIP_COLUMNS)) {
        throw new InvalidInputException(
            "Cannot replace the table",
            "its policy strips '" + name + "', which the new table lacks or has under another name",
            "State " + STRIP_COLUMNS + " for the new table, as '' if there are none");
      }
    }
    boolean matters = state.definition().isPresent() || state.ledger(LedgerKind.PEOPLE).isPresent();
    for (Declaration each : matters ? Declarations.of(replaced) : List.<Declaration>of()) {
      if (each.role() != Declaration.Role.SUBJECT
          && each.path().find(columns.annotated()).isEmpty()
          && !stated.properties().containsKey(each.property())) {
        throw new InvalidInputException(
            "Cannot replace the table",
            "its "
                + each.property()
                + " is in '"
                + each.path().resolve(Columns.of(replaced).annotated()).text()
                + "', which the new table lacks or has under another name",
            "State " + each.property() + " for the new table, as '' if there is none");
      }
    }
    Optional<String> subject =
        Declarations.subjectColumn(replaced).filter(name -> columns.find(name).isEmpty());
    if (subject.isPresent() && state.ledger(LedgerKind.SUBJECTS).isPresent()) {
      throw new InvalidInputException(
          "Cannot create the table",
          "the ledger keeps purged values of '"
              + subject.get()
              + "' out, and the new table lacks that column or has it under another name",
          "Keep the column, which ALTER TABLE can then rename or drop; or reinstate them first");
    }
  }
}
