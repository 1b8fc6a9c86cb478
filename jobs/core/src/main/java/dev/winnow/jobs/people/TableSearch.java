package dev.winnow.jobs.people;

import dev.winnow.core.change.Sweep;
import dev.winnow.core.erase.Doubt;
import dev.winnow.core.erase.FileStore;
import dev.winnow.core.ledger.Blocklist;
import dev.winnow.core.log.LogState;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.TableState;
import dev.winnow.core.people.Identifier;
import dev.winnow.core.people.TicketIndex;
import dev.winnow.core.rewrite.FileOutline;
import dev.winnow.core.secret.Secrets;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.store.MetadataText;
import dev.winnow.core.ticket.Findings;
import dev.winnow.core.ticket.Places;
import dev.winnow.core.time.Interval;
import dev.winnow.jobs.request.FileGroup;
import dev.winnow.spark.execution.FileTasks;
import dev.winnow.spark.execution.HeldRows;
import dev.winnow.spark.execution.PeopleHistory;
import dev.winnow.spark.execution.SparkExecutor;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.Declaration;
import dev.winnow.spark.schema.TimeColumn;
import dev.winnow.spark.table.Inspector;
import dev.winnow.spark.table.StoredTable;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.broadcast.Broadcast;

/** One search of one state of a table for some tickets. */
final class TableSearch {
  private final StoredTable table;
  private final TableState state;
  private final PeopleHistory history;
  private final Broadcast<TicketIndex> tickets;
  private final Map<String, SearchLayout> layouts = new HashMap<>();
  private final List<TicketFileSearch.Result> results = new ArrayList<>();

  /** The doubts that bear on every ticket, and those of single ones. */
  private final List<Doubt> general = new ArrayList<>();

  private final Map<Integer, Set<Doubt>> particular = new HashMap<>();

  TableSearch(StoredTable table, Broadcast<TicketIndex> tickets) {
    this.table = table;
    this.state = table.state();
    this.history = new PeopleHistory(table, state);
    this.tickets = tickets;
    history
        .incarnations()
        .forEach(each -> layouts.put(each, SearchLayout.of(history, state, each)));
  }

  TableState state() {
    return state;
  }

  PeopleHistory history() {
    return history;
  }

  /** Searches the files that the table has records of. */
  Findings ofRecords() {
    noteUnsearchable();
    search(state.files());
    return findings();
  }

  /** Searches all that the storage lists, but for the files that an earlier search found clear. */
  Findings ofStorage(TableSearch earlier) {
    noteUnsearchable();
    List<StoredFile> listing = table.format().inspector().files();
    Predicate<Segment> isClear = earlier.clearIn(state);
    Set<String> known =
        state.files().stream().filter(isClear).map(Segment::path).collect(Collectors.toSet());
    earlier.results.stream().filter(result -> known.contains(result.path())).forEach(results::add);
    List<Segment> files = new ArrayList<>(state.files().stream().filter(isClear.negate()).toList());
    searchOutsideRows(files.stream().filter(file -> !earlier.has(file)).toList());
    // An orphan without a footer is a write in flight, which the ledger screens before it commits.
    List<StoredFile> orphans =
        Sweep.strays(state, listing).stream()
            .filter(file -> !Layout.holdsNoValues(file.path()))
            .toList();
    for (FileOutline outline : new SparkExecutor(table).outline(orphans)) {
      files.add(Segment.uncommitted(SegmentData.of(Interval.ETERNITY, outline.file())));
    }
    search(files);
    for (MetadataText read : table.store().searchMetadata(listing, table)) {
      if (!read.isWhole()) {
        general.add(new Doubt(Doubt.Kind.UNREADABLE_LOG, "", read.place(), 0));
      }
      read.texts().forEach(text -> searchLog(text.value()));
    }
    for (MetadataText read :
        FileStore.of(table.store()).map(FileStore::searchNamesAndNotes).orElse(List.of())) {
      if (!read.isWhole()) {
        general.add(new Doubt(Doubt.Kind.UNREADABLE, "", read.place(), 0));
      }
      read.texts()
          .forEach(text -> search(text.value(), new Doubt(Doubt.Kind.NAME, "", read.place(), 0)));
    }
    return findings();
  }

  /**
   * Nothing screens a plain directory's writers, so a file that cannot be searched may hold anyone.
   */
  private void noteUnsearchable() {
    if (table.hasForeignFiles()) {
      state.unreadableFiles().stream()
          .filter(path -> !table.store().mayDelete(path))
          .forEach(path -> general.add(Doubt.kept(table.store(), path)));
    }
  }

  /**
   * Tells the files that this search has read without a hit, where a state has people as it did.
   */
  Predicate<Segment> clearIn(TableState later) {
    Set<String> clear =
        results.stream()
            .filter(
                result ->
                    result.wasRead()
                        && result.hits().isEmpty()
                        && later.definitions().equals(state.definitions()))
            .map(TicketFileSearch.Result::path)
            .collect(Collectors.toSet());
    return file -> clear.contains(file.path()) && (has(file) || !table.hasForeignFiles());
  }

  /**
   * Whether its state had this very file. In a plain directory, another may since have taken the
   * name.
   */
  private boolean has(Segment file) {
    return table.hasForeignFiles()
        ? state.segment(file.id()).isPresent()
        : state.byFile().containsKey(file.path());
  }

  boolean wasOvertaken() {
    return results.stream().anyMatch(result -> !result.wasRead()) && table.hasChangedSince(state);
  }

  private void search(List<Segment> files) {

    boolean keepsCopies =
        layouts.values().stream().anyMatch(layout -> !layout.comparable().isEmpty());
    List<String> versions =
        state instanceof LogState || !keepsCopies
            ? List.of()
            : state.segments().stream().map(Segment::version).distinct().sorted().toList();
    Set<Long> edits =
        keepsCopies && state instanceof LogState log
            ? state.segments().stream()
                .map(Segment::createdBy)
                .filter(commit -> log.commitAt(commit).by().operation().equals("update"))
                .collect(Collectors.toSet())
            : Set.of();
    TicketFileSearch.Task task =
        new TicketFileSearch.Task(
            table.name(),
            table.directory(),
            tickets,
            layouts,
            new HeldRows(table, state),
            keepsCopies ? state.byFile() : Map.of(),
            edits,
            versions);
    results.addAll(FileTasks.flatMap(table, history.items(files), task::search));
  }

  /** Dictionaries and statistics, in the files that an erasure has written. */
  private void searchOutsideRows(List<Segment> files) {
    Inspector.Probe probe = table.format().inspector().probe();
    Broadcast<TicketIndex> sought = tickets;
    Set<String> declared = storedDeclaredColumns();
    general.addAll(
        FileTasks.flatMap(
            table,
            history.items(files),
            item -> {
              String path = item.file().path();
              try {
                return probe
                    .traces(
                        new StoredFile(path, item.file().bytes(), 0),
                        sought.value().lookup().texts(),
                        declared)
                    .stream()
                    .map(
                        place ->
                            new Doubt(
                                Doubt.Kind.TRACE, sought.value().lookup().redact(place), path, 0))
                    .toList();
              } catch (IOException e) {
                // The search of its rows comes next, and tells a damaged file from one that has
                // gone.
                return List.of();
              }
            }));
  }

  /** The columns in which a whole number may be somebody's identifier. */
  Set<String> storedDeclaredColumns() {
    return layouts.values().stream()
        .flatMap(layout -> Stream.of(layout.read().narrowed(field -> false).schema().fields()))
        .filter(field -> !TimeColumn.accepts(field.dataType()))
        .map(Columns::storedName)
        .collect(Collectors.toSet());
  }

  private void searchLog(String text) {
    search(text, new Doubt(Doubt.Kind.LOG_TEXT, "", "", 0));
  }

  private void search(String text, Doubt ifFound) {
    for (TicketIndex.Entry entry : tickets.value().lookup().findIn(text)) {
      particular.computeIfAbsent(entry.ticket(), same -> new HashSet<>()).add(ifFound);
    }
  }

  private Findings findings() {
    state.definitions().stream()
        .flatMap(known -> Columns.of(known).namesById().values().stream())
        .distinct()
        .forEach(this::searchLog);
    Map<LostIdentifiers.Loss, Long> lost = new HashMap<>();
    Map<String, Long> opaque = new HashMap<>();
    for (TicketFileSearch.Result result : results) {
      result.lost().forEach((loss, rows) -> lost.merge(loss, rows, Long::sum));
      result.opaque().forEach((kind, rows) -> opaque.merge(kind, rows, Long::sum));
      List<Segment> records = state.byFile().get(result.path());
      if (!result.wasRead() && (records != null || table.directory().exists(result.path()))) {
        general.add(
            records == null
                ? new Doubt(Doubt.Kind.UNREADABLE_STRAY, "", result.path(), 0)
                : Doubt.unreadable(records));
      }
    }
    if (state.keyFingerprint(Secrets.HASH).isPresent()) {
      // Refuses a missing or wrong secret, with which no hashed row would be found.
      table.secrets().usedBy(state, Secrets.HASH);
    }
    Set<String> kinds =
        declarations()
            .map(Declaration::kind)
            .filter(kind -> !kind.isEmpty())
            .collect(Collectors.toSet());
    Optional<Blocklist.Check> holds =
        Optional.of(state)
            .filter(table.store()::holdsPeople)
            .map(held -> Blocklist.holdsOf(table.store(), held).new Check());
    Map<PeopleHistory.Misfit, Long> misfits = new HashMap<>();
    history
        .misfitsIn(state.files())
        .forEach(
            (misfit, files) ->
                misfits.put(
                    misfit, files.stream().mapToLong(file -> file.content().file().rows()).sum()));
    Map<Set<String>, Places> places = new ConcurrentHashMap<>();
    return new Findings(
        kinds,
        some -> places.computeIfAbsent(some, this::placesOf),
        results.stream().flatMap(result -> result.hits().stream()).toList(),
        this::mayPredate,
        ticket -> doubts(ticket, lost, opaque, misfits),
        ticket -> holds.map(check -> check.holders(ticket)).orElse(Set.of()),
        state.settings().hold());
  }

  private Places placesOf(Set<String> kinds) {
    Set<Integer> identifiers = new TreeSet<>();
    Set<Integer> mentions = new TreeSet<>();
    layouts.forEach(
        (incarnation, layout) -> {
          String identity = state.identityOf(incarnation);
          // It stands for all the text that is not declared.
          mentions.add(identity.hashCode());
          for (Declaration each : layout.placesOf(kinds)) {
            (each.role() == Declaration.Role.MENTION ? mentions : identifiers)
                .add(each.checksum(identity, layout.read().schema()));
          }
        });
    boolean isPartial = layouts.values().stream().anyMatch(layout -> layout.skipsRowsFor(kinds));
    return new Places(identifiers, isPartial ? null : mentions);
  }

  /** An orphan's rows are in no table yet. */
  private boolean mayPredate(String path, long millis) {
    List<Segment> records = state.byFile().get(path);
    return records != null && state.mayPredate(records, millis);
  }

  private static boolean mayBeIn(PeopleHistory.Misfit misfit, Identifier identifier) {
    return identifier.kind().equals(misfit.kind())
        && (misfit.from() == 0
            || identifier
                .number()
                .filter(
                    digits ->
                        new BigInteger(digits).abs().compareTo(BigInteger.valueOf(misfit.from()))
                            >= 0)
                .isPresent());
  }

  private List<Doubt> doubts(
      int ticket,
      Map<LostIdentifiers.Loss, Long> lost,
      Map<String, Long> opaque,
      Map<PeopleHistory.Misfit, Long> misfits) {
    Set<String> kinds = tickets.value().tickets().get(ticket).kinds();
    List<Doubt> doubts = new ArrayList<>(general);
    doubts.addAll(particular.getOrDefault(ticket, Set.of()));
    lost.forEach(
        (loss, rows) -> {
          if (loss.mayHide(kinds)) {
            doubts.add(
                new Doubt(Doubt.Kind.LOST_IDENTIFIER, String.join(" and ", loss.lost()), "", rows));
          }
        });
    misfits.forEach(
        (misfit, rows) -> {
          if (tickets.value().tickets().get(ticket).identifiers().stream()
              .anyMatch(each -> mayBeIn(misfit, each))) {
            doubts.add(
                new Doubt(
                    Doubt.Kind.EARLIER_TABLE,
                    tickets.value().lookup().redact(FileGroup.describe(Stream.of(misfit.stored()))),
                    "",
                    rows));
          }
        });
    for (String kind : kinds.stream().filter(opaque::containsKey).toList()) {
      doubts.add(
          new Doubt(
              Doubt.Kind.NO_SECRET,
              String.join(",", declaredColumns(kind::equals)),
              "",
              opaque.getOrDefault(kind, 0L)));
    }
    return doubts;
  }

  private Stream<Declaration> declarations() {
    return layouts.values().stream().flatMap(layout -> layout.read().declarations().stream());
  }

  /** The top-level columns that hold some kinds. */
  List<String> declaredColumns(Predicate<String> kinds) {
    return declarations()
        .filter(each -> kinds.test(each.kind()))
        .map(each -> each.path().names().get(0))
        .distinct()
        .sorted()
        .toList();
  }

  /** What was searched, for the evidence. */
  Evidence.Searched description() {
    TicketIndex.Lookup lookup = tickets.value().lookup();
    Map<String, Set<String>> declared = new TreeMap<>();
    Set<String> others = new TreeSet<>();
    for (SearchLayout layout : layouts.values()) {
      for (Declaration each : layout.read().declarations()) {
        declared
            .computeIfAbsent(each.property(), same -> new TreeSet<>())
            .add(lookup.redact(each.path().resolve(layout.read().schema()).text()));
      }
      layout.others().forEach(other -> others.add(lookup.redact(other.name())));
    }
    return new Evidence.Searched(
        declared,
        others,
        state.files().size(),
        state.files().stream().mapToLong(file -> file.content().file().rows()).sum());
  }
}
