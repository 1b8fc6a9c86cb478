package dev.winnow.jobs.request;

import dev.winnow.core.StorageException;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Provenance;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.StripMethod;
import dev.winnow.core.model.TableState;
import dev.winnow.core.secret.Secret;
import dev.winnow.core.secret.Secrets;
import dev.winnow.jobs.Failures;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.Parameter;
import dev.winnow.jobs.Tables;
import dev.winnow.spark.schema.ColumnLineage;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.Reading;
import dev.winnow.spark.schema.Readings;
import dev.winnow.spark.table.StoredTable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import org.slf4j.LoggerFactory;

/**
 * Puts a request to all of a table's history. Files are grouped by the incarnation that wrote them
 * and by what has become of the request's columns in them.
 */
public final class HistorySearch {
  public static final Parameter<Boolean> INCLUDE_UNCERTAIN =
      Parameter.flag(
          "include_uncertain",
          "Also erase what matches only by a NULL that may stand for a lost value, or under an"
              + " earlier or dropped column.");

  /** Beyond this many ways to read one file, its earlier columns are reported and not searched. */
  private static final int MOST_READINGS = 128;

  /** The operations that retire segments and copy no value from one column to another. */
  private static final Set<String> KEEPS_VALUES =
      Set.of("compact", "strip", "reindex", "delete", "retain", "mark_unused", "append");

  private final StoredTable table;
  private final TableState state;
  private final Request request;
  private final boolean includesUncertain;
  private final ColumnLineage lineage;
  private final Definition asked;
  private final List<List<StructField>> fields;
  private final @Nullable Secret hashSecret;
  private final Map<String, Readings> readings = new HashMap<>();

  public HistorySearch(
      StoredTable table, TableState state, Request request, boolean includesUncertain) {
    this.table = table;
    this.state = state;
    this.request = request;
    this.includesUncertain = includesUncertain;
    this.lineage = new ColumnLineage(state);
    this.asked = lineage.nameable(request::uses);
    this.fields = request.fields(asked);
    this.hashSecret = table.secrets().inForce(state, Secrets.HASH).orElse(null);
  }

  /**
   * The tables that lack a request's columns, each with the reason. If it suits none of the tables
   * in every way, the request itself is wrong.
   */
  public static Map<StoredTable, String> unsearchable(Tables tables, Request request) {
    Map<StoredTable, String> reasons = new HashMap<>();
    List<Definition> readable = new ArrayList<>();
    for (StoredTable table : tables.tables()) {
      try {
        Optional<Definition> columns =
            Optional.of(table.catalog().state())
                .filter(state -> state.commit() >= 0)
                .map(request::columnsOf);
        columns.ifPresent(readable::add);
        columns
            .map(definition -> refusal(() -> request.fields(definition)))
            .orElse(Optional.of("It has no commit."))
            .ifPresent(reason -> reasons.put(table, reason));
      } catch (StorageException e) {
        LoggerFactory.getLogger(HistorySearch.class)
            .debug("The job itself will report {}", table.name(), e);
      }
    }
    if (readable.stream()
        .allMatch(definition -> refusal(() -> request.check(definition)).isPresent())) {
      readable.stream()
          .sorted(
              Comparator.comparing(
                  definition -> refusal(() -> request.fields(definition)).isPresent()))
          .forEach(request::check);
    }
    return reasons;
  }

  /** The message with which a check refuses a request, if it does. */
  static Optional<String> refusal(Runnable check) {
    try {
      check.run();
      return Optional.empty();
    } catch (Exception e) {
      // Spark's checked exceptions come through Scala undeclared.
      if (Failures.status(e) == Job.Status.BAD_INPUT) {
        return Optional.of(Failures.message(e));
      }
      throw e;
    }
  }

  /** The columns that the request names the table's by. */
  public Definition asked() {
    return asked;
  }

  public Optional<Secret> hashSecret() {
    return Optional.ofNullable(hashSecret);
  }

  /** Every one of the segments is in a group. */
  public List<FileGroup> groups(List<Segment> segments) {
    record Alike(String incarnation, FileGroup.Views views) {}
    Set<String> edited =
        state.segments().stream()
            .filter(
                record ->
                    record.usage().retiredBy() != null
                        && !KEEPS_VALUES.contains(
                            state.commitAt(record.usage().retiredBy()).by().operation()))
            .map(record -> record.content().file().path())
            .collect(Collectors.toSet());
    Map<Alike, List<Segment>> grouped = new LinkedHashMap<>();
    Map<List<Object>, List<Segment>> byProvenance = new HashMap<>();
    for (Segment segment : segments) {
      String incarnation = state.incarnationOf(segment);
      Provenance provenance = segment.content().provenance();
      boolean wasEdited = edited.contains(segment.content().file().path());
      byProvenance
          .computeIfAbsent(
              List.of(incarnation, provenance, wasEdited),
              same ->
                  grouped.computeIfAbsent(
                      new Alike(incarnation, views(incarnation, provenance, wasEdited)),
                      first -> new ArrayList<>()))
          .add(segment);
    }
    return grouped.entrySet().stream()
        .map(group -> group(group.getKey().incarnation(), group.getValue(), group.getKey().views()))
        .toList();
  }

  /** Files that no commit names could be of any incarnation, so they are put to each. */
  public List<FileGroup> strayGroups(List<Segment> strays) {
    return incarnations()
        .map(
            incarnation ->
                group(incarnation, strays, views(incarnation, Provenance.UNKNOWN, false)))
        .toList();
  }

  private Stream<String> incarnations() {
    return state.definitions().stream().map(Definition::incarnation).distinct();
  }

  /** Whether a file with these top-level columns can be searched as one of some incarnation's. */
  public boolean canSearch(Set<String> storedNames) {
    return incarnations()
        .map(incarnation -> readings(incarnation).primary())
        .anyMatch(
            reading ->
                fields.stream()
                    .allMatch(
                        path ->
                            reading
                                .source(path.get(0))
                                .filter(
                                    source ->
                                        storedNames.contains(Columns.storedName(source.get(0))))
                                .isPresent()));
  }

  /** The numbers of the keys that match in some of a group's files, each of which has a match. */
  public RoaringBitmap keysMatched(
      FileGroup.Reader reader, FileGroup group, List<Segment> matching) {
    if (matching.isEmpty() || !(request instanceof Keys keys)) {
      return new RoaringBitmap();
    }
    return keys.count() == 1
        ? RoaringBitmap.bitmapOf(0)
        : keys.numbersIn(
            asked, reader.find(group.definition(), matching, group::matches).rows(), hashSecret);
  }

  private Readings readings(String incarnation) {
    return readings.computeIfAbsent(incarnation, same -> new Readings(lineage, asked, incarnation));
  }

  private FileGroup group(String incarnation, List<Segment> segments, FileGroup.Views views) {
    return new FileGroup(
        request,
        asked,
        readings(incarnation).stored(),
        segments,
        views,
        hashSecret,
        includesUncertain);
  }

  /** The readings of the files of one incarnation and provenance. */
  private FileGroup.Views views(String incarnation, Provenance provenance, boolean wasEdited) {
    Readings all = readings(incarnation);
    List<StructField> read =
        fields.stream()
            .flatMap(
                path -> Stream.concat(path.stream(), Columns.pathsBelow(path).map(Columns::last)))
            .distinct()
            .toList();
    List<Map<List<StructField>, List<StructField>>> choices = choices(all, provenance);
    Optional<FileGroup.View> primary = Optional.empty();
    List<FileGroup.View> others = new ArrayList<>();
    Set<SoughtValues> unfit = new LinkedHashSet<>();
    for (Map<List<StructField>, List<StructField>> choice : choices) {
      Reading reading = all.with(choice);
      List<SoughtValues> sources =
          choice.isEmpty()
              ? fields.stream()
                  .flatMap(
                      path ->
                          reading.source(path.get(0)).stream()
                              .map(source -> new SoughtValues(path.get(0).name(), source)))
                  .toList()
              : choice.entrySet().stream()
                  .map(chosen -> new SoughtValues(chosen.getKey().get(0).name(), chosen.getValue()))
                  .toList();
      List<List<StructField>> stored = sources.stream().map(SoughtValues::stored).toList();
      boolean isReadable =
          !reading.reshapes(read) && (choice.isEmpty() || choices.size() <= MOST_READINGS);
      boolean retypes = reading.retypes(read);
      Optional<FileGroup.View> own =
          Optional.of(reading)
              .filter(some -> isReadable)
              .map(some -> view(some, provenance, choice.isEmpty() ? List.of() : stored, retypes))
              .filter(view -> !retypes || fits(incarnation, view));
      Optional<FileGroup.View> cast =
          Optional.of(reading.in(Reading.Mode.ASKED_TYPES))
              .filter(some -> isReadable && retypes)
              .map(some -> view(some, provenance, stored, true))
              .filter(view -> fits(incarnation, view));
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
        .map(some -> view(all.primary().in(Reading.Mode.WITH_DROPPED), provenance, some, true))
        .filter(view -> fits(incarnation, view))
        .ifPresent(others::add);
    List<SoughtValues> copies =
        fields.stream()
            .filter(path -> wasEdited && all.mayLack(provenance, Columns.last(path)))
            .flatMap(
                path ->
                    all.copiedFrom(path).stream()
                        .map(own -> new SoughtValues(path.get(0).name(), own)))
            .toList();
    return new FileGroup.Views(
        primary,
        others,
        List.copyOf(unfit),
        retyped(all, provenance),
        copies,
        incarnation.equals(asked.incarnation()));
  }

  /** Each way to take other stored fields for the request's, after the way that takes none. */
  private List<Map<List<StructField>, List<StructField>>> choices(
      Readings all, Provenance provenance) {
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
  private Map<List<StructField>, DataType> retyped(Readings all, Provenance provenance) {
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
  private List<List<StructField>> droppedInside(Reading reading, Provenance provenance) {
    return fields.stream()
        .flatMap(path -> reading.source(Columns.last(path)).stream())
        .flatMap(Columns::pathsBelow)
        .filter(own -> !reading.sources().containsValue(own) && lineage.mayHold(provenance, own))
        .toList();
  }

  private boolean fits(String incarnation, FileGroup.View view) {
    FileGroup group =
        group(
            incarnation,
            List.of(),
            new FileGroup.Views(
                Optional.of(view), List.of(), List.of(), Map.of(), List.of(), true));
    return refusal(() -> group.check(view, table.format().read(group.definition(), List.of())))
        .isEmpty();
  }

  private FileGroup.View view(
      Reading reading, Provenance provenance, List<List<StructField>> earlier, boolean retypes) {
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
