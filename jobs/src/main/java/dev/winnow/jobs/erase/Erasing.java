package dev.winnow.jobs.erase;

import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.ledger.SubjectDigests;
import dev.winnow.core.log.Transaction;
import dev.winnow.core.model.Content;
import dev.winnow.core.model.Definition;
import dev.winnow.core.model.Provenance;
import dev.winnow.core.model.Segment;
import dev.winnow.core.model.TableState;
import dev.winnow.core.splice.Edit;
import dev.winnow.jobs.request.Doubt;
import dev.winnow.spark.table.Matches;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.roaringbitmap.RoaringBitmap;

/** What one erasure is to find, and what it does to the rows that it finds. */
public interface Erasing {
  /** The same for the same request. It is only ever stored or shown as a digest. */
  String identity();

  /** The names of the columns that it searches or strips, for the receipt. */
  List<String> columns();

  /** Searches that cover some files, each given as one of its records. */
  List<Search> searches(TableState state, List<Segment> files);

  /** The same for files that no commit names. */
  List<Search> straySearches(TableState state, List<Segment> files);

  /** Whether a stray file with these top-level columns can be searched at all. */
  Predicate<Set<String>> canSearch(TableState state);

  /** The ledger's entries for the subjects whose rows are to be kept out from now on. */
  default Optional<Ledger> subjects(
      TableState state, SubjectDigests digests, long now, String reference) {
    return Optional.empty();
  }

  /** Is shown the files that hold a match, while they still do. */
  default void found(TableState state, List<Segment> files) {}

  /** The reasons for doubt that the log alone gives. */
  default List<Doubt> doubts(TableState state) {
    return List.of();
  }

  /** Adds whatever else belongs in the commit that swaps the files. */
  default void alsoCommit(Transaction transaction) {}

  /** Whether files that are appended while it runs must be searched too. */
  default boolean coversAppends() {
    return false;
  }

  /** Makes ready what the edits need. It is not called for a preview. */
  default void prepare(TableState state) {}

  /**
   * Some files that are searched alike.
   *
   * @param isWhole whether no row in them has lost a value that the request reads
   * @param doubts counts the other rows that the request may mean
   */
  record Search(
      Definition definition,
      List<Segment> files,
      Matches matches,
      Editor editor,
      boolean isWhole,
      Supplier<List<Doubt>> doubts) {
    /** Reads all that the search would, so that whatever can fail does. */
    public void rehearse() {
      matches.files();
      var unused = doubts.get();
    }
  }

  /** Says, inside a task, what is to be done to the rows of one file. */
  interface Editor extends Serializable {
    Edit edit(Content content, RoaringBitmap rows);

    Provenance provenance(Content content, RoaringBitmap rows);
  }

  /** Removes the rows. */
  record Removal() implements Editor {
    @Override
    public Edit edit(Content content, RoaringBitmap rows) {
      return Edit.removing(rows);
    }

    @Override
    public Provenance provenance(Content content, RoaringBitmap rows) {
      return content.provenance();
    }
  }
}
