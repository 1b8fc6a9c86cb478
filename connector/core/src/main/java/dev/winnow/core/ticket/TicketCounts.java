package dev.winnow.core.ticket;

import java.io.Serializable;

/**
 * What one ticket takes out of one table.
 *
 * @param rows each counted once, however many copies history kept
 * @param values the mentions in other people's rows, likewise
 * @param copies the further copies of those rows
 */
public record TicketCounts(long rows, long values, long copies) implements Serializable {
  public static final TicketCounts NONE = new TicketCounts(0, 0, 0);

  public TicketCounts plus(TicketCounts other) {
    return new TicketCounts(rows + other.rows, values + other.values, copies + other.copies);
  }

  TicketCounts max(TicketCounts other) {
    return new TicketCounts(
        Math.max(rows, other.rows), Math.max(values, other.values), Math.max(copies, other.copies));
  }

  TicketCounts without(TicketCounts other) {
    return new TicketCounts(
        Math.max(0, rows - other.rows),
        Math.max(0, values - other.values),
        Math.max(0, copies - other.copies));
  }
}
