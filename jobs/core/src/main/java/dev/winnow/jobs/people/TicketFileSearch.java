package dev.winnow.jobs.people;

import dev.winnow.core.StorageException;
import dev.winnow.core.erase.UnreadableFiles;
import dev.winnow.core.model.CommitRange;
import dev.winnow.core.model.Segment;
import dev.winnow.core.people.Identifier;
import dev.winnow.core.people.TicketIndex;
import dev.winnow.core.people.TicketIndex.Entry;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.ticket.Hit;
import dev.winnow.core.ticket.RowCopies;
import dev.winnow.spark.execution.FileTasks;
import dev.winnow.spark.execution.HeldRows;
import dev.winnow.spark.people.InternalValues;
import dev.winnow.spark.people.PeopleLayout;
import dev.winnow.spark.people.Redactor;
import dev.winnow.spark.schema.ValuePath;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Searches every row of one file for some tickets, inside a task. */
final class TicketFileSearch {
  private final Task task;
  private final SearchLayout layout;
  private final FileTasks.Item item;
  private final RowMatcher matcher;
  private final List<PeopleLayout.Place> others;
  private final LostIdentifiers lost;
  private final List<Hit> hits = new ArrayList<>();
  private final List<Entry> owners = new ArrayList<>();
  private final List<Entry> found = new ArrayList<>();
  private @Nullable RoaringBitmap held;
  private @Nullable Map<Segment, RoaringBitmap> hidden;

  /**
   * What the search of any of a table's files needs.
   *
   * @param layouts by incarnation
   * @param records by path, and empty if the table keeps only one copy of each row
   * @param edits the commits of UPDATE statements
   * @param versions those of the segments, in order, where they stand in for the commits of a log
   */
  record Task(
      String table,
      Directory directory,
      Broadcast<TicketIndex> tickets,
      Map<String, SearchLayout> layouts,
      HeldRows held,
      Map<String, List<Segment>> records,
      Set<Long> edits,
      List<String> versions)
      implements Serializable {

    List<Result> search(FileTasks.Item item) {
      try {
        return List.of(new TicketFileSearch(this, item).run());
      } catch (StorageException e) {
        if (!UnreadableFiles.answers(directory, item.file().content().file())) {
          throw e;
        }
        return List.of(new Result(item.file().path(), false, List.of(), Map.of(), Map.of()));
      }
    }
  }

  /** What one file has; {@code opaque} counts, by kind, the hashes that there is no secret for. */
  record Result(
      String path,
      boolean wasRead,
      List<Hit> hits,
      Map<LostIdentifiers.Loss, Long> lost,
      Map<String, Long> opaque)
      implements Serializable {}

  private TicketFileSearch(Task task, FileTasks.Item item) {
    this.task = task;
    this.item = item;
    this.layout = Objects.requireNonNull(task.layouts.get(item.incarnation()));
    StructType schema = layout.read().schema();
    this.matcher =
        new RowMatcher(
            layout.read(),
            item.file().content().provenance(),
            task.tickets.value(),
            task.table,
            item.committed());
    this.others =
        layout.others().stream()
            .map(
                other ->
                    new PeopleLayout.Place("", other.path(), Redactor.of(schema, other.path())))
            .toList();
    this.lost = new LostIdentifiers(matcher);
  }

  private Result run() {
    layout
        .files()
        .rows()
        .forEach(
            item.file().content(),
            layout.read().schema(),
            lost.mayBeAny() ? List.of() : matcher.tests(others),
            this::search);
    return new Result(item.file().path(), true, hits, lost.counts(), matcher.opaque());
  }

  /** Each step looks at what the one before has left, so a declared value is never undeclared. */
  private void search(InternalRow row, int position) {
    owners.clear();
    InternalRow left = matcher.takeOwners(row, owners);
    Set<Integer> whose = owners.isEmpty() ? Set.of() : reportOwners(row, position);
    left = matcher.takeMentions(left, entry -> true, found);
    report(Hit.Role.MENTION, whose, row, position, entry -> Optional.empty());
    for (int i = 0; i < others.size(); i++) {
      SearchLayout.Other other = layout.others().get(i);
      matcher.find(left, others.get(i).values(), other.kind(), found);
      if (other.standing() == SearchLayout.Standing.FORMER_IDENTIFIER) {
        // A row that has the kind where it is now declared is decided by that.
        found.removeIf(entry -> matcher.hasIdentifier(row, entry.identifier().kind()));
      }
      if (!found.isEmpty()) {
        InternalRow rest = left;
        report(
            Hit.Role.UNDECLARED,
            whose,
            row,
            position,
            entry -> Optional.of(gap(other, entry, rest)));
      }
    }
    if (whose.isEmpty()) {
      lost.add(row);
    }
  }

  /** Returns the tickets whose own row it is. */
  private Set<Integer> reportOwners(InternalRow row, int position) {
    Set<Integer> whose = new HashSet<>();
    byTicket(owners)
        .forEach(
            (ticket, entries) -> {
              Identifier stranger = matcher.stranger(row, ticket).orElse(null);
              if (stranger == null) {
                whose.add(ticket);
              }
              add(
                  stranger == null ? Hit.Role.OWN : Hit.Role.CONTESTED,
                  entries,
                  row,
                  position,
                  stranger,
                  null);
            });
    return whose;
  }

  /** Reports what has been found since the last call, but not to those whose row goes whole. */
  private void report(
      Hit.Role role,
      Set<Integer> whose,
      InternalRow row,
      int position,
      Function<Entry, Optional<Hit.Gap>> gap) {
    if (found.isEmpty()) {
      return;
    }
    found.removeIf(entry -> whose.contains(entry.ticket()));
    byTicket(found)
        .values()
        .forEach(
            entries ->
                entries.stream()
                    .collect(Collectors.groupingBy(gap))
                    .forEach(
                        (where, some) -> add(role, some, row, position, null, where.orElse(null))));
    found.clear();
  }

  private static Map<Integer, List<Entry>> byTicket(List<Entry> entries) {
    return entries.stream().collect(Collectors.groupingBy(Entry::ticket));
  }

  /** A column's name may itself be somebody's identifier, and no reason repeats one. */
  private Hit.Gap gap(SearchLayout.Other other, Entry entry, InternalRow row) {
    List<Entry> whole = new ArrayList<>();
    matcher.find(
        row, Redactor.of(layout.read().schema(), ValuePath.of(other.path().names())), null, whole);
    Hit.Gap gap = other.gap(entry.identifier().kind(), whole.contains(entry));
    TicketIndex.Lookup lookup = task.tickets.value().lookup();
    return new Hit.Gap(lookup.redact(gap.where()), lookup.redact(gap.remedy()));
  }

  private void add(
      Hit.Role role,
      List<Entry> entries,
      InternalRow row,
      int position,
      @Nullable Identifier subject,
      Hit.@Nullable Gap gap) {
    if (held == null) {
      held = task.held.in(item.incarnation(), item.file().content());
    }
    hits.add(
        new Hit(
            entries.get(0).ticket(),
            matcher.isDue(entries.get(0), row) ? role : role.afterErasure(),
            item.file().path(),
            position,
            matcher.micros(row),
            entries.stream().map(Entry::identifier).toList(),
            subject,
            gap,
            held.contains(position),
            version(row, position)));
  }

  private RowCopies.@Nullable Version version(InternalRow row, int position) {
    List<Segment> records = task.records.get(item.file().path());
    if (records == null) {
      return null;
    }
    long content = InternalValues.hash(row, layout.read().schema(), layout.comparable()::contains);
    if (!task.versions.isEmpty()) {
      long rank = Collections.binarySearch(task.versions, records.get(0).version());
      return new RowCopies.Version(content, List.of(new CommitRange(rank, rank + 1)), rank, false);
    }
    if (hidden == null) {
      hidden =
          records.stream()
              .collect(
                  Collectors.toMap(
                      record -> record, record -> record.content().readHidden(task.directory)));
    }
    List<CommitRange> shown = new ArrayList<>();
    hidden.forEach(
        (record, rows) ->
            shown.addAll(rows.contains(position) ? List.of() : record.usage().commits()));
    long written = records.stream().mapToLong(Segment::createdBy).min().orElseThrow();
    return new RowCopies.Version(content, shown, written, task.edits.contains(written));
  }
}
