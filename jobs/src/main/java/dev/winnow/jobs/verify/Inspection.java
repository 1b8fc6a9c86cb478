package dev.winnow.jobs.verify;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.core.change.FileSwap;
import dev.winnow.core.ledger.Digest;
import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.ledger.Ledgers;
import dev.winnow.core.model.Content;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.core.secret.Secrets;
import dev.winnow.core.storage.Layout;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.time.Interval;
import dev.winnow.jobs.request.Doubts;
import dev.winnow.jobs.request.Keys;
import dev.winnow.jobs.request.Request;
import dev.winnow.jobs.request.Scope;
import dev.winnow.spark.schema.Columns;
import dev.winnow.spark.schema.SearchDefinitions;
import dev.winnow.spark.table.SegmentFormat;
import dev.winnow.spark.table.StoredTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import javax.crypto.Mac;
import org.apache.spark.sql.types.StructField;
import org.roaringbitmap.RoaringBitmap;

/** One request put to every file under one table. The log only says what kind each finding is. */
final class Inspection {
  private final StoredTable table;
  private final Request request;
  private final List<StoredFile> listing;
  private final TableState state;
  private final Scope scope;
  private final Definition newest;
  private final Map<String, List<Segment>> records;
  private final Map<String, Ledger.Entry> purges = new HashMap<>();
  private final SegmentFormat.Rewriter rewriter;
  private long keysPurged;
  private long notSearchable;

  Inspection(StoredTable table, Request request) {
    this.table = table;
    this.request = request;
    // The state first, so that every file which it names is either listed or has gone.
    this.state = table.catalog().state();
    this.listing = table.format().inspector().files();
    this.scope = new Scope(table, state, request);
    this.newest = Scope.newest(state);
    request.checkRunnable(newest);
    this.rewriter = table.format().rewriter(newest);
    this.records =
        state.segments().stream()
            .collect(Collectors.groupingBy(segment -> segment.content().file().path()));
    request
        .subjects(newest)
        .ifPresent(keys -> table.ledgers().asOf(state).ifPresent(current -> lookUp(keys, current)));
  }

  private void lookUp(Keys keys, Ledgers.Current current) {
    Mac mac = table.secrets().usedBy(current.state(), Secrets.LEDGER).orElseThrow().newMac();
    Function<String, List<String>> forms = scope.noDoubts().forms();
    keys.subjectForms(newest, Doubts.none(null))
        .distinct()
        .forEach(
            key ->
                current
                    .ledger()
                    .find(Digest.of(mac, key.getBytes(UTF_8)))
                    .ifPresent(
                        entry -> {
                          keysPurged++;
                          forms.apply(key).forEach(form -> purges.put(form, entry));
                        }));
  }

  /** The ledger's entries for the request's subjects, by each form of their value. */
  Map<String, Ledger.Entry> purges() {
    return purges;
  }

  long keysPurged() {
    return keysPurged;
  }

  long filesListed() {
    return listing.size();
  }

  long notSearchable() {
    return notSearchable;
  }

  List<Finding> findings() {
    Map<String, Set<String>> values = requestedValues();
    List<Finding> findings = new ArrayList<>();
    Map<Boolean, List<StoredFile>> isOwn =
        listing.stream()
            .collect(Collectors.partitioningBy(file -> Layout.holdsNoValues(file.path())));
    findings.addAll(new LogSearch(table, values).search(isOwn.getOrDefault(true, List.of())));

    List<Segment> named = new ArrayList<>();
    List<Segment> strays = new ArrayList<>();
    for (FileSearch.Searched file :
        new FileSearch(table, values, numericColumns(values))
            .search(isOwn.getOrDefault(false, List.of()))) {
      findings.addAll(file.findings());
      if (file.columns().isEmpty()) {
        continue;
      }
      if (records.containsKey(file.path())) {
        named.add(records.get(file.path()).get(0));
      } else if (scope.canSearch(file.columns())) {
        strays.add(Segment.uncommitted(Content.of(Interval.ETERNITY, file.file())));
      } else {
        findings.add(Finding.unreadable(file.path()));
      }
    }

    List<Scope.Group> groups = new ArrayList<>(scope.groups(named));
    notSearchable =
        named.size()
            - groups.stream()
                .filter(Scope.Group::searchable)
                .mapToLong(group -> group.segments().size())
                .sum();
    // A file that the log names and that went unsearched could hold anything, as could its
    // successor.
    Set<String> searched =
        groups.stream()
            .flatMap(group -> group.segments().stream())
            .map(segment -> segment.content().file().path())
            .collect(Collectors.toSet());
    FileSwap.byFile(state).keySet().stream()
        .filter(path -> !searched.contains(path))
        .forEach(path -> findings.add(Finding.unreadable(path)));
    groups.addAll(scope.strayGroups(strays));
    findings.addAll(searchRows(groups, named));
    return findings.stream().filter(finding -> finding.count() > 0).distinct().toList();
  }

  /** Whether a file could not be searched, and may have been swapped for one that can. */
  boolean wasOvertaken(List<Finding> findings) {
    return findings.stream().anyMatch(finding -> finding.kind() == Finding.Kind.UNREADABLE)
        && table.catalog().state().commit() > state.commit();
  }

  private List<Finding> searchRows(List<Scope.Group> groups, List<Segment> named) {
    List<Finding> findings = new ArrayList<>();
    Consumer<String> unreadable = file -> findings.add(Finding.unreadable(file));
    RowSearch rows =
        new RowSearch(
            table,
            purges.entrySet().stream()
                .collect(Collectors.toMap(Map.Entry::getKey, entry -> entry.getValue().until())));
    Map<String, RoaringBitmap> certain = new HashMap<>();
    for (Scope.Group group : groups) {
      rows.search(
          group,
          match -> {
            findings.addAll(classify(match));
            certain.computeIfAbsent(match.file(), file -> new RoaringBitmap()).or(match.rows());
          },
          unreadable);
    }
    for (Scope.Group group : doubtfulGroups(groups, named)) {
      rows.search(
          group,
          match ->
              findings.add(
                  Finding.rows(
                      Finding.Kind.UNCERTAIN,
                      match.file(),
                      RoaringBitmap.andNot(
                              match.rows(), certain.getOrDefault(match.file(), new RoaringBitmap()))
                          .getLongCardinality())),
          unreadable);
    }
    return findings;
  }

  /**
   * The searches that a purge does not dare: trusting every null, and reading a dropped column for
   * its namesake.
   */
  private List<Scope.Group> doubtfulGroups(List<Scope.Group> groups, List<Segment> named) {
    List<Scope.Group> doubtful = new ArrayList<>();
    groups.forEach(
        group ->
            group
                .trusting()
                .ifPresent(
                    filter ->
                        doubtful.add(
                            new Scope.Group(
                                group.definition(),
                                group.segments(),
                                filter,
                                true,
                                Optional.empty()))));
    for (String name : request.values(newest).keySet()) {
      for (List<StructField> dropped :
          Columns.of(newest).namesakes(name).stream().skip(1).toList()) {
        doubtful.addAll(
            new Scope(
                    table,
                    state,
                    request,
                    definition ->
                        SearchDefinitions.swappingNames(definition, name, dropped.get(0).name()))
                .groups(named));
      }
    }
    return doubtful;
  }

  private Map<String, Set<String>> requestedValues() {
    Function<String, List<String>> forms = scope.noDoubts().forms();
    Map<String, Set<String>> values = new HashMap<>();
    request
        .values(newest)
        .forEach(
            (column, plain) ->
                values.put(
                    column,
                    plain.stream().map(forms).flatMap(List::stream).collect(Collectors.toSet())));
    return values;
  }

  /**
   * Any column could hold a number by chance, so only those of the request are searched for one.
   */
  private Set<String> numericColumns(Map<String, Set<String>> values) {
    return state.definitions().stream()
        .flatMap(
            definition ->
                values.keySet().stream()
                    .flatMap(name -> Columns.of(definition).find(name).stream()))
        .map(Columns::storedName)
        .collect(Collectors.toSet());
  }

  private List<Finding> classify(RowSearch.Match match) {
    long rows = match.rows().getLongCardinality();
    List<Segment> sharing = records.getOrDefault(match.file(), List.of());
    if (match.returned() || sharing.isEmpty()) {
      return List.of(
          Finding.rows(
              match.returned() ? Finding.Kind.RETURNED : Finding.Kind.STRAY, match.file(), rows));
    }
    long visible =
        sharing.stream()
            .filter(Segment::isUsed)
            .mapToLong(used -> rewriter.countVisible(used.content(), match.rows()))
            .sum();
    return List.of(
        Finding.rows(Finding.Kind.VISIBLE, match.file(), visible),
        Finding.rows(Finding.Kind.HIDDEN, match.file(), rows - visible));
  }
}
