package dev.winnow.core.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The receipt of a purge or a permanent strip. It names columns, and never a value.
 *
 * @param number the commit that began it
 * @param request until it is finished, a file with a keyed digest of the request, by which the same
 *     request finds it again
 * @param reasons why it is incomplete, each with what settles it
 */
public record ErasureReceipt(
    long number,
    Attribution by,
    long started,
    @Nullable Long finished,
    Stage stage,
    List<String> columns,
    long subjectsInLedger,
    ErasureCounts tally,
    @Nullable String request,
    @Nullable List<String> reasons) {

  /** How far an erasure has got. */
  public enum Stage {
    /** Rows may still be read. */
    STARTED,
    /** No commit shows the rows, but files may still hold them. */
    HIDDEN,
    /** They are in no file under the table. */
    GONE,
    /** The rows that were found are in no file, but others may have gone unnoticed. */
    INCOMPLETE,
    /** The request failed on the table's values, before anything had changed. */
    REFUSED
  }

  public ErasureReceipt {
    columns = List.copyOf(columns);
  }

  public ErasureReceipt hidden(ErasureCounts more) {
    return new ErasureReceipt(
        number,
        by,
        started,
        null,
        Stage.HIDDEN,
        columns,
        subjectsInLedger,
        tally.plus(more),
        request,
        null);
  }

  public ErasureReceipt ended(Stage end, long time, List<String> why) {
    return new ErasureReceipt(
        number,
        by,
        started,
        time,
        end,
        columns,
        subjectsInLedger,
        tally,
        null,
        why.isEmpty() ? null : List.copyOf(why));
  }
}
