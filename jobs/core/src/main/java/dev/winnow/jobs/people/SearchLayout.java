package dev.winnow.jobs.people;

import dev.winnow.core.model.StrippedPart;
import dev.winnow.core.model.TableState;
import dev.winnow.core.ticket.Hit;
import dev.winnow.jobs.request.FileGroup;
import dev.winnow.spark.execution.PeopleFiles;
import dev.winnow.spark.execution.PeopleHistory;
import dev.winnow.spark.people.PeopleLayout;
import dev.winnow.spark.schema.ColumnLineage;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.Declaration;
import dev.winnow.spark.schema.ValuePath;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Every place that a search for tickets reads in the files of one incarnation.
 *
 * @param read the columns that it needs
 * @param others the places that may hold a value which no declaration covers
 * @param comparable the columns by which copies of a row are told; empty if the table keeps none
 */
record SearchLayout(
    PeopleFiles files, PeopleLayout read, List<Other> others, Set<String> comparable)
    implements Serializable {
  /** What a place that is not declared is to the table. */
  enum Standing {
    UNDECLARED,
    /** It was once an identifier, and may be all that says whose the older rows are. */
    FORMER_IDENTIFIER,
    DROPPED
  }

  /**
   * A place that is searched though it is not declared.
   *
   * @param kind null to seek every distinctive value in its text; otherwise it has or may have held
   *     this kind, whose whole values are sought, however short
   * @param name as the table has it today, or as it last was
   */
  record Other(ValuePath path, @Nullable String kind, String name, Standing standing)
      implements Serializable {
    Hit.Gap gap(String found, boolean isWholeValue) {
      String where = "the ticket's " + found + " is in " + name;
      return switch (standing) {
        case DROPPED ->
            new Hit.Gap(
                where + ", which the table no longer has",
                "Take it out with winnow strip --permanent, or purge by that column");
        case FORMER_IDENTIFIER ->
            new Hit.Gap(
                where + ", which is no longer declared",
                "Add " + name + " to the table's property identifier." + found);
        case UNDECLARED ->
            new Hit.Gap(
                where
                    + (isWholeValue
                        ? ", where it is not declared"
                        : ", inside text where it is not declared"),
                "Add %s to the table's property mention.%s, or to identifier.%<s if such a row is the person's own"
                    .formatted(name + (isWholeValue ? "" : ":*"), found));
      };
    }
  }

  static SearchLayout of(PeopleHistory history, TableState state, String incarnation) {
    PeopleFiles files = history.declared(incarnation);
    StructType schema = files.layout().schema();
    List<Other> others = new ArrayList<>();
    for (List<StructField> path : Columns.pathsIn(schema)) {
      if (isSearchedWhole(path)) {
        Optional<List<StructField>> today = history.today(incarnation, path);
        String name =
            today
                .map(Columns::names)
                .orElse(path.stream().map(ColumnLineage::lastName).toList())
                .stream()
                .map(QuotingUtils::quoteIfNeeded)
                .collect(Collectors.joining("."));
        others.add(
            new Other(
                new ValuePath(Columns.names(path), List.of(), true),
                null,
                name,
                today.isEmpty() ? Standing.DROPPED : Standing.UNDECLARED));
      }
    }
    for (Declaration earlier : history.predecessors(incarnation)) {
      String name = FileGroup.describe(Stream.of(earlier.path().resolve(schema).fields()));
      others.add(new Other(earlier.path(), earlier.kind(), name, Standing.DROPPED));
    }
    List<Declaration> declared = files.layout().declarations();
    for (Declaration former : history.everDeclared(incarnation).layout().declarations()) {
      if (former.role() == Declaration.Role.IDENTIFIER
          && declared.stream().noneMatch(each -> each.path().equals(former.path()))
          && declared.stream().anyMatch(each -> each.kind().equals(former.kind()))) {
        others.add(
            new Other(
                former.path(),
                former.kind(),
                former.path().resolve(schema).text(),
                Standing.FORMER_IDENTIFIER));
      }
    }
    Set<String> comparable = comparable(state, schema);
    Set<String> needed =
        others.stream().map(other -> other.path.names().get(0)).collect(Collectors.toSet());
    return new SearchLayout(
        files,
        files
            .layout()
            .narrowed(field -> needed.contains(field.name()) || comparable.contains(field.name())),
        others,
        comparable);
  }

  /**
   * Where whole values of some kinds are sought. A place that is not declared counts as a mention.
   */
  List<Declaration> placesOf(Set<String> kinds) {
    List<Declaration> all = new ArrayList<>(read.declarations());
    for (Other other : others) {
      if (other.kind != null) {
        all.add(new Declaration(Declaration.Role.MENTION, other.kind, other.path));
      }
    }
    all.removeIf(each -> !each.kind().isEmpty() && !kinds.contains(each.kind()));
    return all;
  }

  /** A former identifier is searched only in the rows that lack the present one. */
  boolean skipsRowsFor(Set<String> kinds) {
    return others.stream()
        .anyMatch(
            other -> other.standing == Standing.FORMER_IDENTIFIER && kinds.contains(other.kind));
  }

  /** A path needs a key to go into a map, so a map is one place, as a field with no fields is. */
  private static boolean isSearchedWhole(List<StructField> path) {
    DataType type = elements(Columns.last(path).dataType());
    return ValuePath.hasText(type)
        && !(type instanceof StructType)
        && path.subList(0, path.size() - 1).stream()
            .allMatch(outer -> elements(outer.dataType()) instanceof StructType);
  }

  private static DataType elements(DataType type) {
    return type instanceof ArrayType array ? elements(array.elementType()) : type;
  }

  /** Those that no strip has changed in any file. */
  private static Set<String> comparable(TableState state, StructType schema) {
    if (state.segments().stream()
        .allMatch(segment -> segment.isUsed() && segment.content().mask() == null)) {
      return Set.of();
    }
    Set<Integer> altered =
        state.segments().stream()
            .map(segment -> segment.content().provenance())
            .flatMap(
                history ->
                    Stream.concat(
                        history.altered().keySet().stream(),
                        history.parts().stream().map(StrippedPart::field)))
            .collect(Collectors.toSet());
    Set<String> names = new HashSet<>(List.of(schema.fieldNames()));
    Columns.pathsIn(schema).stream()
        .filter(path -> altered.contains(Columns.id(Columns.last(path))))
        .forEach(path -> names.remove(path.get(0).name()));
    return names;
  }
}
