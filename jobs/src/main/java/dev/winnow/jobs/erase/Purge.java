package dev.winnow.jobs.erase;

import static org.apache.spark.sql.functions.col;

import dev.winnow.core.change.FileSwap;
import dev.winnow.core.ledger.Digest;
import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.ledger.SubjectDigests;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.core.secret.Secrets;
import dev.winnow.jobs.Run;
import dev.winnow.jobs.request.Condition;
import dev.winnow.jobs.request.Doubt;
import dev.winnow.jobs.request.FileGroup;
import dev.winnow.jobs.request.HistorySearch;
import dev.winnow.jobs.request.Request;
import dev.winnow.jobs.request.ValueLeaks;
import dev.winnow.spark.table.Matches;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.table.UnreadableFiles;
import dev.winnow.spark.write.Blocklist;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** The erasure of the rows that a request names. */
public final class Purge implements Erasing {
  private final Run run;
  private final StoredTable table;
  private final String identity;
  private final Request request;
  private final boolean includesUncertain;
  private final RoaringBitmap keysMatched = new RoaringBitmap();
  private @Nullable Ledger subjects;
  private long until;

  /** The kind tells this request's receipt from that of another job. */
  public Purge(Run run, String kind, Request request, boolean includesUncertain) {
    this.run = run;
    this.table = run.table();
    this.identity = kind + " " + request.identity();
    this.request = request;
    this.includesUncertain = includesUncertain;
  }

  /** How many of the request's keys have matched a row so far. */
  long keysMatched() {
    return keysMatched.getLongCardinality();
  }

  @Override
  public String identity() {
    return identity;
  }

  @Override
  public List<String> columns() {
    return request.fields(request.columnsOf(table.catalog().state())).stream()
        .map(path -> path.get(0).name())
        .distinct()
        .toList();
  }

  private HistorySearch history(TableState state) {
    return new HistorySearch(table, state, request, includesUncertain);
  }

  private Matches find(
      Definition definition, List<Segment> files, UnaryOperator<Dataset<Row>> query) {
    return Matches.amongStored(table, definition, files, List.of(), query);
  }

  @Override
  public List<Search> searches(TableState state, List<Segment> files) {
    return history(state).groups(files).stream().map(this::search).toList();
  }

  @Override
  public List<Search> straySearches(TableState state, List<Segment> files) {
    return history(state).strayGroups(files).stream().map(this::search).toList();
  }

  private Search search(FileGroup group) {
    return new Search(
        group.definition(),
        group.segments(),
        find(group.definition(), group.segments(), group::positions),
        new Removal(),
        group.isWhole(),
        () -> group.doubts(this::find, group.segments(), rows -> rows));
  }

  @Override
  public Predicate<Set<String>> canSearch(TableState state) {
    return history(state)::canSearch;
  }

  @Override
  public List<Doubt> doubts(TableState state) {
    return ValueLeaks.inFieldNames(state, request, request.columnsOf(state));
  }

  /** A predicate can fail on a value, and must do so before the ledger has taken its subjects. */
  @Override
  public void prepare(TableState state) {
    Definition asked = request.columnsOf(state);
    if (request instanceof Condition && !request.subjects(asked).isEmpty()) {
      List<Segment> files =
          FileSwap.oneOfEachFile(state).stream()
              .limit(request.exceedsSubjects(asked) ? Long.MAX_VALUE : 1)
              .toList();
      UnreadableFiles.searchAround(
          table.directory(), files, some -> searches(state, some).forEach(Search::rehearse));
    }
  }

  @Override
  public Optional<Ledger> subjects(
      TableState state, SubjectDigests digests, long now, String reference) {
    Optional<Ledger> entries =
        Optional.of(request.ledgerEntries(request.columnsOf(state), digests, now, reference))
            .filter(some -> some.size() > 0);
    subjects = entries.orElse(null);
    until = now;
    return entries;
  }

  @Override
  public void found(TableState state, List<Segment> files) {
    HistorySearch history = history(state);
    history
        .groups(files)
        .forEach(group -> keysMatched.or(history.keysMatched(this::find, group, group.segments())));
    if (subjects != null) {
      blockLaterRows(
          state,
          history,
          files.stream().filter(file -> file.interval().end() > until).toList(),
          subjects);
    }
  }

  /**
   * The ledger lets in a subject's rows that are dated after the purge. Those that this purge is
   * about to erase are put in it one by one, so that no reload brings them back.
   */
  private void blockLaterRows(
      TableState state, HistorySearch history, List<Segment> files, Ledger purged) {
    SubjectDigests digests = table.digests(state);
    List<Digest> rows = new ArrayList<>();
    for (FileGroup group : history.groups(files)) {
      Column subject = Blocklist.bytes(history.asked().settings().subject().orElseThrow());
      find(group.definition(), group.segments(), group::matches)
          .rows()
          .filter(col(FileGroup.MICROS).geq((until + 1) * 1000).and(subject.isNotNull()))
          .select(subject, col(FileGroup.MICROS))
          .toLocalIterator()
          .forEachRemaining(
              row -> rows.addAll(digests.rowDigests(purged, row.getAs(0), row.getLong(1))));
    }
    if (!rows.isEmpty()) {
      Ledger added = Ledger.ofRows(purged.fingerprint(), rows);
      table
          .ledgers()
          .update(
              run.by(),
              table.secrets().obtain(state, Secrets.LEDGER),
              ledger -> ledger.plus(added),
              Transaction::number);
    }
  }
}
