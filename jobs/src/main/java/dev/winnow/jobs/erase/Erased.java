package dev.winnow.jobs.erase;

import dev.winnow.core.model.Erasure;
import dev.winnow.core.model.Erasure.Tally;
import dev.winnow.jobs.Run;
import dev.winnow.spark.table.Abilities;
import dev.winnow.spark.table.Feature;
import dev.winnow.spark.table.StoredTable;
import org.jspecify.annotations.Nullable;

/**
 * The result of an erasure on one table.
 *
 * @param status preview, gone, not_searched or failed
 * @param commit the receipt's, in {@code erasures}, where the back end keeps one
 * @param rowsMatched in all files, so that a row counts once for each version of its segment
 */
public record Erased(
    String table,
    String status,
    @Nullable Long commit,
    long rowsMatched,
    long visibleRows,
    long filesRewritten,
    long straysDeleted,
    long segmentsNotSearchable,
    @Nullable String token,
    String note) {

  /** Previews an erasure, or carries it out if it is confirmed. */
  public static Erased of(Run run, Erasing erasing, Confirmation confirmation, String remark) {
    Eraser eraser = new Eraser(run.table(), run.by(), erasing);
    Abilities abilities = run.table().abilities();
    String remarks = (remark + " " + abilities.erasureCost()).strip();
    String limits = " Out of Winnow's reach: " + abilities.outOfReach() + ".";
    if (!confirmation.isGiven()) {
      return of(
          run.table(),
          "preview",
          null,
          eraser.preview(),
          confirmation.token(),
          "Nothing was changed; confirm with the token. " + remarks + limits);
    }
    Erasure receipt = eraser.erase();
    return of(
        run.table(),
        "gone",
        abilities.has(Feature.HISTORY) ? receipt.number() : null,
        receipt.tally(),
        null,
        remarks + limits);
  }

  private static Erased of(
      StoredTable table,
      String status,
      @Nullable Long commit,
      Tally tally,
      @Nullable String token,
      String note) {
    String unsearched =
        tally.notSearchable() == 0
            ? ""
            : " Rows that lack a column of the request, or had it stripped, did not match.";
    return new Erased(
        table.name(),
        status,
        commit,
        tally.rows(),
        tally.visibleRows(),
        tally.files(),
        tally.strays(),
        tally.notSearchable(),
        token,
        (note.strip() + unsearched));
  }

  static Erased untouched(StoredTable table, String status, @Nullable String token, String why) {
    return of(table, status, null, Tally.NONE, token, why);
  }
}
