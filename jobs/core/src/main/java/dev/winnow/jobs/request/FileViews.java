package dev.winnow.jobs.request;

import dev.winnow.core.model.ColumnHistory;
import dev.winnow.core.model.StripMethod;
import dev.winnow.core.secret.Secret;
import dev.winnow.spark.schema.ColumnLineage;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.SchemaMapping;
import dev.winnow.spark.schema.SchemaMappings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * Works out, from the log alone, every way in which one incarnation's files may have to be read.
 *
 * @param fields those that the request reads
 * @param fits whether Spark can put the request to a view
 */
record FileViews(
    ColumnLineage lineage,
    SchemaMappings all,
    List<List<StructField>> fields,
    @Nullable Secret hashSecret,
    boolean isOfLastTable,
    Predicate<FileGroup.View> fits) {
  /** Beyond this many ways to read one file, its earlier columns are reported and not searched. */
  private static final int MOST_READINGS = 128;

  /** For the files of one provenance, and whether an edit of their rows has superseded them. */
  FileGroup.Views of(ColumnHistory provenance, boolean wasEdited) {
    List<StructField> read =
        fields.stream()
            .flatMap(
                path -> Stream.concat(path.stream(), Columns.pathsBelow(path).map(Columns::last)))
            .distinct()
            .toList();
    List<Map<List<StructField>, List<StructField>>> choices = choices(provenance);
    Optional<FileGroup.View> primary = Optional.empty();
    List<FileGroup.View> others = new ArrayList<>();
    Set<ValueSearch> unfit = new LinkedHashSet<>();
    for (Map<List<StructField>, List<StructField>> choice : choices) {
      SchemaMapping reading = all.with(choice);
      List<ValueSearch> sources =
          choice.isEmpty()
              ? fields.stream()
                  .flatMap(
                      path ->
                          reading.source(path.get(0)).stream()
                              .map(source -> new ValueSearch(path.get(0).name(), source)))
                  .toList()
              : choice.entrySet().stream()
                  .map(chosen -> new ValueSearch(chosen.getKey().get(0).name(), chosen.getValue()))
                  .toList();
      List<List<StructField>> stored = sources.stream().map(ValueSearch::stored).toList();
      boolean isReadable =
          !reading.reshapes(read) && (choice.isEmpty() || choices.size() <= MOST_READINGS);
      boolean retypes = reading.retypes(read);
      Optional<FileGroup.View> own =
          Optional.of(reading)
              .filter(some -> isReadable)
              .map(some -> view(some, provenance, choice.isEmpty() ? List.of() : stored, retypes))
              .filter(view -> !retypes || fits.test(view));
      Optional<FileGroup.View> cast =
          Optional.of(reading.in(SchemaMapping.Mode.ASKED_TYPES))
              .filter(some -> isReadable && retypes)
              .map(some -> view(some, provenance, stored, true))
              .filter(fits);
      if (choice.isEmpty()) {
        primary = own;
      } else {
        own.ifPresent(others::add);
      }
      cast.ifPresent(others::add);
      if (own.isEmpty() && cast.isEmpty()) {
        unfit.addAll(sources);
      }
    }
    Optional.of(droppedInside(all.primary(), provenance))
        .filter(some -> !some.isEmpty())
        .map(
            some -> view(all.primary().in(SchemaMapping.Mode.WITH_DROPPED), provenance, some, true))
        .filter(fits)
        .ifPresent(others::add);
    List<ValueSearch> copies =
        fields.stream()
            .filter(path -> wasEdited && all.mayLack(provenance, Columns.last(path)))
            .flatMap(
                path ->
                    all.copiedFrom(path).stream()
                        .map(own -> new ValueSearch(path.get(0).name(), own)))
            .toList();
    return new FileGroup.Views(
        primary, others, List.copyOf(unfit), retyped(provenance), copies, isOfLastTable);
  }

  /** Each way to take other stored fields for the request's, after the way that takes none. */
  private List<Map<List<StructField>, List<StructField>>> choices(ColumnHistory provenance) {
    List<Map<List<StructField>, List<StructField>>> choices = new ArrayList<>(List.of(Map.of()));
    for (List<StructField> path : prefixes()) {
      StructField field = Columns.last(path);
      Optional<List<StructField>> source = all.primary().source(field);
      boolean isLacking = all.mayLack(provenance, field);
      List<StructField> parent =
          path.size() == 1
              ? List.of()
              : all.primary().source(path.get(path.size() - 2)).orElse(List.of());
      List<List<StructField>> options =
          Stream.concat(
                  all.namesakes(path).stream()
                      .filter(own -> own.subList(0, own.size() - 1).equals(parent)),
                  isLacking ? all.renamedFrom(path).stream() : Stream.empty())
              .filter(own -> !source.equals(Optional.of(own)) && lineage.mayHold(provenance, own))
              .distinct()
              .toList();
      // Past the limit, it is enough to know each field once.
      for (Map<List<StructField>, List<StructField>> choice :
          List.copyOf(choices.subList(0, choices.size() > MOST_READINGS ? 1 : choices.size()))) {
        for (List<StructField> option : options) {
          Map<List<StructField>, List<StructField>> wider = new HashMap<>(choice);
          wider.put(path, option);
          choices.add(wider);
        }
      }
    }
    return choices;
  }

  /** The request's fields, and those that they are inside. */
  private List<List<StructField>> prefixes() {
    return fields.stream()
        .flatMap(
            path -> IntStream.rangeClosed(1, path.size()).mapToObj(depth -> path.subList(0, depth)))
        .distinct()
        .toList();
  }

  /** The request's single values that a file has under their names with other types. */
  private Map<List<StructField>, DataType> retyped(ColumnHistory provenance) {
    Map<List<StructField>, DataType> retyped = new HashMap<>();
    for (List<StructField> path : fields) {
      DataType type = Columns.last(path).dataType();
      all.ownNamesakes(path).stream()
          .filter(
              own ->
                  type instanceof AtomicType
                      && Columns.last(own).dataType() instanceof AtomicType other
                      && !other.equals(type)
                      && lineage.mayHold(provenance, own))
          .forEach(own -> retyped.put(own, type));
    }
    return retyped;
  }

  /**
   * The dropped fields that a file may still hold inside the structs that the request reads whole.
   */
  private List<List<StructField>> droppedInside(SchemaMapping reading, ColumnHistory provenance) {
    return fields.stream()
        .flatMap(path -> reading.source(Columns.last(path)).stream())
        .flatMap(Columns::pathsBelow)
        .filter(own -> !reading.sources().containsValue(own) && lineage.mayHold(provenance, own))
        .toList();
  }

  private FileGroup.View view(
      SchemaMapping reading,
      ColumnHistory provenance,
      List<List<StructField>> earlier,
      boolean retypes) {
    Set<LostValues.Loss> losses = new HashSet<>();
    for (List<StructField> path :
        Stream.concat(prefixes().stream(), fields.stream().flatMap(Columns::pathsBelow)).toList()) {
      List<String> names = Columns.names(path);
      Optional<List<StructField>> source = reading.source(Columns.last(path));
      if (source.isEmpty()) {
        if (Columns.pathsBelow(path)
            .allMatch(inner -> reading.source(Columns.last(inner)).isEmpty())) {
          losses.add(new LostValues.Loss(names, StripMethod.NULL, true));
        }
        continue;
      }
      StructField stored = Columns.last(source.get());
      boolean isEmpty = !lineage.mayHold(provenance, source.get());
      provenance.altered().getOrDefault(Columns.id(stored), Set.of()).stream()
          .map(StripMethod::of)
          .filter(method -> method != StripMethod.HASH)
          .forEach(method -> losses.add(new LostValues.Loss(names, method, isEmpty)));
      if (lineage.mayLack(provenance, stored)) {
        losses.add(new LostValues.Loss(names, StripMethod.NULL, isEmpty));
      }
    }
    return new FileGroup.View(
        reading, new LostValues(losses, hashSecret, retypes || !earlier.isEmpty()), earlier);
  }
}
