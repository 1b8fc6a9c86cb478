package dev.winnow.jobs.verify;

import static org.apache.spark.sql.functions.col;

import dev.winnow.core.erase.Doubt;
import dev.winnow.core.erase.FileStore;
import dev.winnow.core.erase.SoughtValues;
import dev.winnow.core.erase.UnreadableFiles;
import dev.winnow.core.erase.VersionedStore;
import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.log.LogState;
import dev.winnow.core.model.ErasureReceipt;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableState;
import dev.winnow.core.secret.LetterCase;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.store.MetadataText;
import dev.winnow.core.time.Interval;
import dev.winnow.jobs.request.FileGroup;
import dev.winnow.jobs.request.HistorySearch;
import dev.winnow.jobs.request.KeyLeakCheck;
import dev.winnow.jobs.request.KeyRequest;
import dev.winnow.jobs.request.LedgerLookup;
import dev.winnow.jobs.request.Request;
import dev.winnow.jobs.verify.Finding.Kind;
import dev.winnow.spark.execution.RowPositions;
import dev.winnow.spark.execution.SparkExecutor;
import dev.winnow.spark.read.StrictSession;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.Declarations;
import dev.winnow.spark.table.SegmentFormat;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.write.BroadcastLedger;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;
import scala.Tuple2;

/** Evaluates a request on every file under a table. The log only classifies the findings. */
final class Inspection {
  private final StoredTable table;
  private final RowPositions.Finder finder;
  private final Request request;
  private final TableState state;
  private final List<StoredFile> listing;
  private final HistorySearch history;
  private final TableMetadata asked;
  private final Map<String, List<Segment>> records;
  private final List<Ledger.Entry> purges;
  private final List<Finding> findings = new ArrayList<>();
  private final List<Doubt> doubts = new ArrayList<>();
  private final RoaringBitmap keysMatched = new RoaringBitmap();
  private long notSearchable;

  private Inspection(StoredTable table, Request request) {
    this.table = table.in(StrictSession.of(table.spark()));
    this.finder = RowPositions.inspecting(this.table);
    this.request = request;
    // The state first, so that every file which it names is either listed or has gone.
    this.state = table.state();
    this.listing = table.format().inspector().files();
    this.history = new HistorySearch(table, state, request, false);
    this.asked = history.asked();
    request.checkRunnable(asked);
    this.records = state.segments().stream().collect(Collectors.groupingBy(Segment::path));
    this.purges = new LedgerLookup(table, state, request).entries();
  }

  static Inspection run(StoredTable table, Request request) {
    Inspection inspection = new Inspection(table, request);
    inspection.search();
    return inspection;
  }

  List<Finding> findings() {
    return findings.stream().filter(finding -> finding.count() > 0).distinct().toList();
  }

  List<Doubt> doubts() {
    return doubts.stream().distinct().toList();
  }

  /** The ledger's entries for the request's subjects. */
  List<Ledger.Entry> purges() {
    return purges;
  }

  long filesListed() {
    return listing.size();
  }

  long notSearchable() {
    return notSearchable;
  }

  @Nullable Long keysMatched() {
    return request instanceof KeyRequest ? keysMatched.getLongCardinality() : null;
  }

  /** What was understood of any keys. */
  String remark() {
    return request instanceof KeyRequest keys
        ? keys.describe(asked, keysMatched.getLongCardinality(), history.hashSecret().isPresent())
        : "";
  }

  /** Whether a file could not be searched, and may have been swapped for one that can. */
  boolean wasOvertaken() {
    return findings.stream().anyMatch(finding -> finding.kind() == Kind.UNREADABLE)
        && table.hasChangedSince(state);
  }

  private void search() {
    SoughtValues sought = history.sought();
    Set<String> everyForm = sought.values();
    Set<String> inText = new HashSet<>(everyForm);
    request.texts(asked).stream().filter(LetterCase::isIgnoredIn).forEach(inText::add);
    searchMetadata(new KeyLeakCheck(inText));
    for (Doubt name : KeyLeakCheck.inFieldNames(state, request, asked)) {
      findings.add(new Finding(Kind.TRACE, Layout.LOG, 1, "the name of " + name.about()));
      doubts.add(name);
    }
    FileStore.of(table.store()).ifPresent(files -> searchOutsideFiles(files, sought));
    VersionedStore.of(table.store()).ifPresent(versioned -> searchHistory(versioned, sought));
    for (Doubt bound : history.inBounds((interval, columns) -> true)) {
      if (bound.kind() == Doubt.Kind.BOUND) {
        findings.add(new Finding(Kind.TRACE, bound.file(), 1, "a bound of its range"));
      }
      doubts.add(bound);
    }

    List<Segment> named = new ArrayList<>();
    List<Segment> strays = new ArrayList<>();
    // A file that the log names and that goes unsearched could hold anything, as could its
    // successor.
    Set<String> unsearched = new HashSet<>(state.byFile().keySet());
    for (FileSearch.Searched file :
        new FileSearch(table, everyForm, sought.columns())
            .search(listing.stream().filter(file -> !Layout.holdsNoValues(file.path())).toList())) {
      findings.addAll(file.findings());
      if (file.columns().isEmpty()) {
        continue;
      }
      unsearched.remove(file.path());
      Segment stray = Segment.uncommitted(SegmentData.of(Interval.ETERNITY, file.file()));
      if (records.containsKey(file.path())) {
        named.add(records.get(file.path()).get(0));
      } else if (canSearch(file)) {
        strays.add(stray);
      } else {
        unsearched.add(file.path());
      }
    }
    List<FileGroup> groups = history.groups(named);
    notSearchable = FileGroup.notWhole(groups);
    for (FileGroup group :
        Stream.concat(groups.stream(), history.groups(strays).stream()).toList()) {
      searchRows(group).forEach(file -> unsearched.add(file.path()));
    }
    // Other writers' files come and go in the places that they share with the table.
    unsearched.removeIf(
        path ->
            !records.containsKey(path)
                && !table.store().mayDelete(path)
                && !table.hasForeignFiles()
                && !table.format().inspector().probe().exists(path));
    unsearched.forEach(path -> findings.add(Finding.unreadable(path)));
    findings.stream()
        .filter(finding -> finding.kind() == Kind.UNREADABLE)
        .forEach(finding -> doubts.add(unreadable(finding.file())));
  }

  private void searchOutsideFiles(FileStore files, SoughtValues sought) {
    files
        .leftoversWith(sought)
        .forEach(
            place ->
                findings.add(
                    new Finding(
                        Kind.TRACE,
                        place,
                        1,
                        "a summary, or a partition with no row, which purge deletes")));
    for (Doubt doubt : KeyLeakCheck.inNamesAndNotes(files, request, asked)) {
      if (doubt.kind() == Doubt.Kind.NAME) {
        findings.add(new Finding(Kind.TRACE, doubt.file(), 1, "its name, or its writer's notes"));
      }
      doubts.add(doubt);
    }
  }

  private void searchHistory(VersionedStore versioned, SoughtValues sought) {
    for (VersionedStore.Trace trace : versioned.searchHistory(sought)) {
      if (trace.isCertain()) {
        findings.add(new Finding(Kind.TRACE, trace.place(), 1, trace.what()));
      } else {
        doubts.add(new Doubt(Doubt.Kind.OLD_METADATA, trace.what(), "", 0));
      }
    }
  }

  /** Another writer's store knows each file's columns, those of its partitions among them. */
  private boolean canSearch(FileSearch.Searched stray) {
    return table.hasForeignFiles()
        ? table
            .format()
            .inspector()
            .outline(List.of(new StoredFile(stray.path(), stray.file().bytes(), 0)), table)
            .stream()
            .anyMatch(outline -> history.canSearch(outline.columns()))
        : history.canSearch(stray.columns());
  }

  private Doubt unreadable(String path) {
    if (records.containsKey(path)) {
      return Doubt.unreadable(records.get(path));
    }
    if (!table.store().mayDelete(path)) {
      return Doubt.kept(table.store(), path);
    }
    Optional<String> link = table.store().linkIn(path);
    if (link.isPresent()) {
      return Doubt.link(table.directory(), link.get());
    }
    Doubt.Kind kind = Layout.isLog(path) ? Doubt.Kind.UNREADABLE_LOG : Doubt.Kind.UNREADABLE_STRAY;
    return new Doubt(kind, "", path, 0);
  }

  private void searchMetadata(KeyLeakCheck leaks) {
    for (MetadataText read : table.store().searchMetadata(listing, table)) {
      if (!read.isWhole()) {
        findings.add(Finding.unreadable(read.place()));
      }
      for (MetadataText.Text text : read.texts()) {
        KeyLeakCheck.Kind kind = leaks.in(text.value());
        if (kind != KeyLeakCheck.Kind.NONE) {
          boolean isTrace =
              kind == KeyLeakCheck.Kind.PLAIN
                  || (kind == KeyLeakCheck.Kind.WORD && !text.isProse());
          Kind found = isTrace ? Kind.TRACE : Kind.COINCIDENCE;
          findings.add(new Finding(found, read.place(), 1, "its free text"));
        }
      }
    }
  }

  private static Map<Segment, RoaringBitmap> collect(RowPositions matches) {
    return matches.map((segment, rows) -> new Tuple2<>(segment, rows)).stream()
        .collect(Collectors.toMap(Tuple2::_1, Tuple2::_2));
  }

  /** Evaluates the request on every row of a group, and returns the files that cannot be read. */
  private List<Segment> searchRows(FileGroup group) {
    Map<Segment, RoaringBitmap> matches = new HashMap<>();
    Map<Segment, RoaringBitmap> returned = new HashMap<>();
    List<Doubt> uncertain = new ArrayList<>();
    List<Segment> unreadable =
        UnreadableFiles.searchAround(
            new SparkExecutor(table),
            table.directory(),
            group.segments(),
            all -> {
              List<Segment> files = group.worthSearching(table, all);
              if (files.isEmpty()) {
                return;
              }
              Map<Segment, RoaringBitmap> found =
                  collect(finder.find(group.definition(), files, group::matches));
              List<Segment> matching = List.copyOf(found.keySet());
              keysMatched.or(history.keysMatched(finder, group, matching));
              returned.putAll(cameBack(group, matching));
              uncertain.addAll(group.doubts(finder, files, rows -> rows));
              matches.putAll(found);
            });
    SegmentFormat.Rewriter rewriter = table.format().rewriter(group.definition());
    List<FileMatches> files = new ArrayList<>();
    matches.forEach(
        (file, rows) ->
            files.add(
                new FileMatches(
                    file.path(),
                    records.getOrDefault(file.path(), List.of()),
                    rows,
                    returned.getOrDefault(file, new RoaringBitmap()))));
    table.format().forEachSegment(files, file -> file.classify(rewriter)).forEach(findings::addAll);
    uncertain.forEach(
        doubt -> findings.add(Finding.rows(Kind.UNCERTAIN, doubt.file(), doubt.rows())));
    doubts.addAll(uncertain);
    return unreadable;
  }

  /**
   * Those of some files whose rows a purge of their subjects cannot have missed. One that ended as
   * gone has missed none, and an incomplete one none that were appended after it began.
   */
  private List<Segment> sincePurge(List<Segment> files) {
    if (!(state instanceof LogState log) || purges.isEmpty() || request.exceedsSubjects(asked)) {
      return List.of();
    }
    List<Segment> since = new ArrayList<>(files);
    for (ErasureReceipt erasure : state.erasures().values()) {
      if (erasure.subjectsInLedger() > 0 && erasure.stage() != ErasureReceipt.Stage.GONE) {
        Long finished = erasure.finished();
        if (finished == null) {
          return List.of();
        }
        if (purges.stream()
            .anyMatch(entry -> entry.until() >= erasure.started() && entry.until() <= finished)) {
          since.removeIf(
              file ->
                  !log.isAppendedAfter(
                      erasure.number(), records.getOrDefault(file.path(), List.of())));
        }
      }
    }
    return since;
  }

  /** The rows of people who came back: those of purged subjects that the ledger has let in. */
  private Map<Segment, RoaringBitmap> cameBack(FileGroup group, List<Segment> matching) {
    List<Segment> files = sincePurge(matching);
    BroadcastLedger ledger = files.isEmpty() ? null : table.blocklist(state, asked).orElse(null);
    if (ledger == null) {
      return Map.of();
    }
    return collect(
        finder.find(group.definition(), files, stored -> letIn(ledger, group.matches(stored))));
  }

  private Dataset<Row> letIn(BroadcastLedger ledger, Dataset<Row> rows) {
    String name = Declarations.subjectColumn(asked).orElseThrow();
    StructField subject = Columns.find(rows.schema(), name).orElseThrow();
    Column blocked = ledger.blocks(subject, col(FileGroup.MICROS));
    return rows.filter(ledger.lists(subject).and(functions.not(blocked)));
  }

  /**
   * The matching rows of one file.
   *
   * @param records none for a stray file
   * @param returned those of the rows that the ledger has let in
   */
  private record FileMatches(
      String path, List<Segment> records, RoaringBitmap matches, RoaringBitmap returned)
      implements Serializable {
    List<Finding> classify(SegmentFormat.Rewriter rewriter) {
      if (records.isEmpty()) {
        return List.of(Finding.rows(Kind.STRAY, path, matches.getLongCardinality()));
      }
      RoaringBitmap rows = RoaringBitmap.andNot(matches, returned);
      long visible =
          records.stream()
              .filter(Segment::isUsed)
              .mapToLong(used -> rewriter.countVisible(used.content(), rows))
              .sum();
      return List.of(
          Finding.rows(Kind.VISIBLE, path, visible),
          Finding.rows(Kind.HIDDEN, path, rows.getLongCardinality() - visible),
          Finding.rows(Kind.RETURNED, path, returned.getLongCardinality()));
    }
  }
}
