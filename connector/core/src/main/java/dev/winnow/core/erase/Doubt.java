package dev.winnow.core.erase;

import dev.winnow.core.model.Segment;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.store.BoundTest;
import dev.winnow.core.store.Store;
import java.io.Serializable;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A reason why a request's rows cannot be said to be gone. It says where, and never what.
 *
 * @param about the columns, or the other place, that it concerns
 * @param file the table's file in which it arose, or empty
 */
public record Doubt(Kind kind, String about, String file, long rows) implements Serializable {
  private static final int MOST_LISTED = 20;

  private static final String KILL_FOR_BOUND =
      " If the segment is in use, compact its chunk with Druid's own task. Then kill it, which"
          + " loses any of its rows that no other segment has: winnow kill {files}"
          + " --segments {'about'} --buffer-period PT0S";

  /**
   * Each has a sentence in which {@code {rows}}, {@code {about}}, {@code {file}} and {@code
   * {table}} are filled in. The last stands for all the words by which a command is given the
   * table, and {@code {files}} for those of a job that a link does not take.
   */
  public enum Kind {
    LOST_VALUE(
        "In {rows}, the request matches only a NULL or a coarsened value of {about}, which may"
            + " stand for a value that was lost. If they are to go, repeat the erasure with"
            + " --include-uncertain: winnow {erasure} {table} --include-uncertain ..."),
    EARLIER_COLUMN(
        "In {rows}, the request may mean an earlier or dropped column: {about}. If they are to go,"
            + " repeat the erasure with --include-uncertain: winnow {erasure} {table}"
            + " --include-uncertain ..."),
    EARLIER_COPY(
        "In {rows} from before the request's column was filled in, one of its values is in {about},"
            + " and they may be earlier versions of the rows that it means. If so, ask by that"
            + " column too: winnow {erasure} {table} --where ..."),
    HASHED(
        "In {rows}, {about} is hashed, and the request cannot see into a hash. Ask by keys, = or"
            + " IN, which can unless the column has a collation; or null that column in every row"
            + " of the table: winnow strip {table} --columns {'about'} --permanent"),
    NO_SECRET(
        "In {rows}, {about} is hashed, and the warehouse has no hash secret. Supply the secret that"
            + " it was hashed with; or null that column in every row of the table: winnow strip"
            + " {table} --columns {'about'} --permanent"),
    EARLIER_TABLE(
        "In {rows} from before the table was replaced, the request cannot be put to {about}."
            + " Give up those versions: winnow kill {files} --buffer-period PT0S"),
    DROPPED_COLUMN(
        "In {rows}, the request cannot be put to the dropped column {about}. Set the table's"
            + " kill.buffer-period to PT0S, and take its values out: winnow maintain "
            + "{table}"),
    HELD(
        "In {rows}, a person under a hold is named, so nothing of them may go. When the hold ends,"
            + " lift it with winnow release, and repeat the erasure"),
    CONTESTED(
        "In {rows}, the ticket's {about} is found, but the subject is not one of the ticket's, or"
            + " has been stripped: a shared device, or an account that the ticket leaves out. Add"
            + " that subject to the ticket, or say what is to be done with --contested keep, erase"
            + " or follow"),
    UNDECLARED("In {rows}, {about}. Then repeat the erasure"),
    LOST_IDENTIFIER(
        "In {rows}, {about} has been stripped, or left out of a Druid task or statement, and"
            + " another identifier is left, so they may be the person's. Add that identifier to the"
            + " ticket"),
    REMAINING(
        "In {rows}, the person was still found after the erasure, having been written meanwhile."
            + " Repeat the erasure"),
    MISSED_OR_RETURNED(
        "In {rows} dated after the ticket's first erasure, the person is named at a place that no"
            + " run has cleared. They may have come back, or the rows may be older ones that were"
            + " rewritten since. If they are to go, erase them under a new ticket"),
    TRACE(
        "The file {file} has a requested value outside any row, in {about}. Rewrite it, and give up"
            + " its old version: winnow compact {files}, and then winnow kill "
            + "{files} --buffer-period PT0S"),
    LOG_TEXT(
        "One of the ticket's identifiers is in a reference, a comment, a property or a name in"
            + " the table's log, which stays for good. Copy the table to a new one, run winnow sql"
            + " \"DROP TABLE {name} PURGE\", and delete its directory"),
    UNREADABLE(
        "The segment file {file} cannot be read. Restore it from a backup, or give it up: winnow"
            + " mark_unused {files} --segments {'about'}, and then winnow kill "
            + "{files} --segments {'about'} --buffer-period PT0S"),
    UNREADABLE_STRAY(
        "The file {file}, which no commit names, cannot be searched. Delete it: winnow sweep"
            + " {files} --older-than PT0S"),
    OUTSIDE(
        "The file {file} holds a match or cannot be searched. It is outside the table's directory,"
            + " and may be a running task's or another datasource's. Let the running tasks end, and"
            + " repeat the erasure. If it is still there, delete it only if you know it to be this"
            + " table's, and otherwise have its owner move it"),
    UNREADABLE_LOG(
        "The log's file {file} cannot be read. Restore it from a backup, and run winnow verify"
            + " {table} ... again"),
    LINK(
        "The file {file} is a link, and deleting it would leave what it points at. Bring that into"
            + " the table, and repeat the erasure: rm {'path'} && mv {'about'} {'path'}"),
    OTHER_TABLE(
        "The directory {file} holds another table, which was not searched."
            + " Move it out, and repeat the erasure: mv {'path'} ELSEWHERE"),
    DISPLACED_WRITER(
        "The task {about} has lost its lock and is still running, so it may yet write a copy of the"
            + " rows. Pause the datasource's auto-compaction, which would start another. Then stop"
            + " the task or let it end, and repeat the erasure"),
    BOUND(
        "The record of the segment {file} has a requested value as a bound of its range."
            + KILL_FOR_BOUND),
    POSSIBLE_BOUND(
        "The record of the segment {file} has, as a bound of its range, a value from a row that has"
            + " gone and that the request may mean."
            + KILL_FOR_BOUND),
    UNDATED(
        "In {rows}, the time column {about} is missing or is not a time, so nothing that goes by"
            + " age was applied. Write those files again with it, or link the table again with"
            + " another"),
    KEPT("The file {file} {about}"),
    OBSTACLE("The erasure cannot be carried out: {about}. Settle that, and repeat it"),
    OLD_METADATA("{about} Remove those versions: winnow {erasure} {table} ..."),
    UNSEARCHED("{about} Only the request can settle that, so repeat the erasure"),
    NAME(
        "A requested value is in the name of {file}, or in what its writer noted there. Rename it,"
            + " or write it again without that, and repeat the erasure"),
    FIELD_NAME(
        "A requested value is the name of {about}, and names stay in the log for good. Copy the"
            + " table to a new one that has a MAP there, run winnow sql \"DROP TABLE {name}"
            + " PURGE\", and delete {'path'}");

    /** What is said in a {@link FileStore}, where the causes or the remedies are others. */
    private static final Map<Kind, String> OF_FILES =
        Map.of(
            EARLIER_COLUMN,
            "In {rows}, the request may mean {about}, which some files have with another type,"
                + " or both as a column and as a partition. If they are to go, repeat the"
                + " erasure with --include-uncertain: winnow {erasure} {table}"
                + " --include-uncertain ...",
            EARLIER_TABLE,
            "In {rows}, the request cannot be put to {about}, which has another type there."
                + " Write those files again with the type of the others, and repeat the"
                + " erasure",
            DROPPED_COLUMN,
            "In {rows}, the request cannot be put to {about}, which has another type there, or a"
                + " partition's name. Write those files again without it, and repeat the erasure",
            TRACE,
            "The file {file} has a requested value outside any row, in {about}. Write it again"
                + " without that, and repeat the erasure",
            UNREADABLE,
            "The file {file} cannot be read. Restore it from a backup or delete it, and repeat"
                + " the erasure",
            UNREADABLE_STRAY,
            "The file {file} is left over from a write, and cannot be searched. A purge deletes"
                + " it: winnow purge {table} ...",
            FIELD_NAME,
            "A requested value is the name of {about}. Write the files again with a MAP there,"
                + " or drop it: winnow strip {table} --method drop --columns ...");

    /** What is said of a linked table, whose log is apart from its files. */
    private static final Map<Kind, String> OF_LINKS =
        Map.of(
            LOG_TEXT,
                "One of the ticket's identifiers is in a reference, a property or a name in the"
                    + " link's log, which stays for good. Run winnow unlink {table}, delete the"
                    + " link's directory in the warehouse, and link it again",
            DROPPED_COLUMN,
                "In {rows}, the request cannot be put to {about}, which has another type there or"
                    + " is only in old files. Take its values out: winnow strip {table} --columns"
                    + " {'about'}",
            FIELD_NAME,
                "A requested value is the name of {about}. Drop it with winnow strip {table}"
                    + " --method drop. Then unlink the table, delete the link's directory in the"
                    + " warehouse, and link it again");

    private final String sentence;

    private String sentenceIn(Store<?> store) {
      return Optional.ofNullable(OF_LINKS.get(this))
          .filter(any -> store.isLinked())
          .or(() -> FileStore.of(store).map(files -> OF_FILES.get(this)))
          .orElse(sentence);
    }

    Kind(String sentence) {
      this.sentence = sentence;
    }

    /** Whether it is about rows, and is told once for all files. */
    public boolean countsRows() {
      return sentence.contains("{rows}");
    }
  }

  public static long rows(Collection<Doubt> doubts) {
    return doubts.stream().mapToLong(Doubt::rows).sum();
  }

  /** Takes all the records of the file. */
  public static Doubt unreadable(List<Segment> records) {
    return new Doubt(
        Kind.UNREADABLE,
        records.stream().map(Segment::id).collect(Collectors.joining(",")),
        records.get(0).path(),
        0);
  }

  public static Doubt bound(String segment, BoundTest.Match match) {
    return new Doubt(
        match == BoundTest.Match.NAMED ? Kind.BOUND : Kind.POSSIBLE_BOUND, segment, segment, 0);
  }

  /** For an orphan that has a match or cannot be searched, and that is still there. */
  public static Doubt kept(Store<?> store, String path) {
    return FileStore.of(store)
        .map(
            files ->
                files.mayDelete(path)
                    ? new Doubt(Kind.UNREADABLE_STRAY, "", path, 0)
                    : new Doubt(Kind.KEPT, files.whyKept(path), path, 0))
        .orElseGet(() -> new Doubt(Kind.OUTSIDE, "", path, 0));
  }

  /** The same doubt as it may be kept for good, where a path may hold a value. */
  Doubt withoutPaths() {
    return new Doubt(
        kind,
        kind == Kind.LINK
            ? "TARGET"
            : kind == Kind.OBSTACLE ? "a tag, a branch or a feature is in the way" : about,
        file.isEmpty() ? "" : "FILE",
        rows);
  }

  /** Whether an explained reason has a file's path in it. */
  public static boolean namesAFile(String reason) {
    return Stream.concat(
            Stream.of(Kind.values()).map(kind -> kind.sentence), Kind.OF_FILES.values().stream())
        .filter(sentence -> sentence.contains("{file}"))
        .anyMatch(sentence -> reason.startsWith(sentence.substring(0, sentence.indexOf('{'))));
  }

  public static Doubt link(Directory directory, String path) {
    return new Doubt(Kind.LINK, directory.linkTarget(path).orElseThrow(), path, 0);
  }

  /**
   * Each reason once, with the command that settles it.
   *
   * @param erasure the job that would erase the rows
   */
  public static List<String> explain(
      Collection<Doubt> doubts, String table, Store<?> store, String erasure) {
    Map<Doubt, Long> merged =
        new TreeMap<>(
            Comparator.comparing(Doubt::kind)
                .thenComparing(Doubt::about)
                .thenComparing(Doubt::file));
    doubts.forEach(
        doubt ->
            merged.merge(
                new Doubt(doubt.kind, doubt.about, doubt.kind.countsRows() ? "" : doubt.file, 0),
                doubt.rows,
                Long::sum));
    return Stream.concat(
            merged.entrySet().stream()
                .limit(MOST_LISTED)
                .map(doubt -> doubt.getKey().sentence(doubt.getValue(), table, store, erasure)),
            Stream.of((merged.size() - MOST_LISTED) + " more reasons are not listed.")
                .filter(more -> merged.size() > MOST_LISTED))
        .toList();
  }

  private String sentence(long allRows, String table, Store<?> store, String erasure) {
    Map<String, String> words =
        Map.of(
            "rows",
            allRows + (allRows == 1 ? " row" : " rows"),
            "about",
            about,
            "'about'",
            quoted(about),
            "file",
            file,
            "'path'",
            quoted(store.directory() + (file.isEmpty() ? "" : "/" + file)),
            "table",
            store.commandWords(table).stream().map(Doubt::quoted).collect(Collectors.joining(" ")),
            "files",
            store.data().commandWords(table).stream()
                .map(Doubt::quoted)
                .collect(Collectors.joining(" ")),
            "name",
            quoted(table),
            "erasure",
            erasure);
    return Pattern.compile("\\{([\\w']+)}")
        .matcher(kind.sentenceIn(store))
        .replaceAll(word -> Matcher.quoteReplacement(words.get(word.group(1))));
  }

  /** For a shell. */
  private static String quoted(String word) {
    return word.matches("[\\w.,:/=+-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
