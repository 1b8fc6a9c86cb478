package dev.winnow.spark.schema;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.model.LedgerKind;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableProperties;
import dev.winnow.core.model.TableState;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructField;

/**
 * Keeps the subject on the column whose values the ledger holds. On any other column the ledger
 * would drop the wrong people's rows and let erased ones back in.
 */
public final class LedgerSubject {
  private LedgerSubject() {}

  /** Makes the ledger's column the subject of a definition that has it, and refuses any other. */
  public static TableMetadata asSubject(TableState state, TableMetadata definition) {
    Optional<StructField> last = of(state);
    if (last.isEmpty()) {
      return definition;
    }
    Optional<String> column = nameIn(state, definition, last.get());
    Optional<String> subject = definition.settings().subject();
    if (subject.isPresent()
        && (column.isEmpty() || !column.equals(Declarations.subjectColumn(definition)))) {
      throw refusal(last.get().name());
    }
    return subject.isPresent() || column.isEmpty()
        ? definition
        : definition.withProperty(TableProperties.SUBJECT, column.get());
  }

  /** The same for a restored definition, whose own subject is replaced by the ledger's. */
  public static TableMetadata inPlaceOfSubject(TableState state, TableMetadata earlier) {
    return asSubject(
        state, of(state).isEmpty() ? earlier : earlier.withoutProperty(TableProperties.SUBJECT));
  }

  /** Refuses to unset the subject. */
  public static void requireKept(TableState state, TableMetadata before, TableMetadata after) {
    Optional<String> subject =
        Declarations.subjectColumn(before).filter(name -> Columns.of(after).find(name).isPresent());
    if (state.ledger(LedgerKind.SUBJECTS).isPresent()
        && subject.isPresent()
        && after.settings().subject().isEmpty()) {
      throw refusal(subject.get());
    }
  }

  /** The column as it was when it last was the subject, if the ledger has entries. */
  static Optional<StructField> of(TableState state) {
    if (state.ledger(LedgerKind.SUBJECTS).isEmpty()) {
      return Optional.empty();
    }
    return state.definitions().stream()
        .flatMap(
            known -> Declarations.subjectColumn(known).map(Columns.of(known)::require).stream())
        .reduce((earlier, later) -> later);
  }

  /** Every name that the ledger's column has had. */
  public static Set<String> names(TableState state) {
    return of(state).map(column -> new ColumnLineage(state).namesOf(column)).orElse(Set.of());
  }

  /** Every name that a column of the table's last definition has had. */
  public static Set<String> namesOf(TableState state, String column) {
    ColumnLineage lineage = new ColumnLineage(state);
    return lineage.namesOf(Columns.of(lineage.nameable(name -> false)).require(column));
  }

  private static Optional<String> nameIn(
      TableState state, TableMetadata definition, StructField column) {
    ColumnLineage lineage = new ColumnLineage(state);
    Columns columns = Columns.of(definition);
    return Stream.of(columns.annotated().fields())
        .filter(field -> lineage.areRelated(field, column))
        .findFirst()
        .or(() -> columns.find(column.name()))
        .map(StructField::name);
  }

  private static InvalidInputException refusal(String column) {
    return new InvalidInputException(
        "Cannot change the subject",
        "the ledger keeps purged values of '" + column + "' out",
        "Keep a column of that name as the subject, which ALTER TABLE can then rename; or reinstate"
            + " them first");
  }
}
