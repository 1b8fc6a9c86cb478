package dev.winnow.core.ticket;

import dev.winnow.core.model.Attribution;
import java.io.Serializable;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What the warehouse remembers of a ticket's erasure, so that the same request can finish it and
 * give its date and counts. It holds no value that can be read without the request and the secret.
 *
 * @param request a keyed digest of the ticket's name and identifiers
 * @param bindsWarehouse whether the warehouse's ledger has taken it
 * @param sealed what was learnt of the person from their rows, encrypted; null if nothing was
 */
public record TicketRecord(
    String ticket,
    String request,
    long erasedAt,
    Attribution by,
    boolean bindsWarehouse,
    @Nullable String sealed,
    SortedMap<String, InTable> tables)
    implements Serializable {

  /**
   * The ticket in one table.
   *
   * @param pending counted by an erasure that has not been seen to end
   * @param cleared the places at which a run has last left nothing here; null if none has
   */
  public record InTable(
      TicketStatus status, TicketCounts done, TicketCounts pending, @Nullable Places cleared)
      implements Serializable {
    static final InTable NEW =
        new InTable(TicketStatus.INCOMPLETE, TicketCounts.NONE, TicketCounts.NONE, null);

    /** What an interrupted erasure has left is among the rows that it counted. */
    InTable begun(TicketCounts found) {
      return found.equals(TicketCounts.NONE)
          ? this
          : new InTable(TicketStatus.INCOMPLETE, done, pending.max(found), cleared);
    }

    /** After a search that has read every file, and found what is left. */
    InTable counted(TicketCounts left) {
      return new InTable(status, done.plus(pending.without(left)), TicketCounts.NONE, cleared);
    }

    InTable ended(TicketStatus end) {
      return new InTable(end, done, pending, cleared);
    }

    InTable clearedOf(@Nullable Places places) {
      return new InTable(status, done, pending, places);
    }

    TicketCounts total() {
      return done.plus(pending);
    }
  }

  InTable in(String table) {
    return tables.getOrDefault(table, InTable.NEW);
  }

  TicketRecord uncleared() {
    Map<String, InTable> all = new TreeMap<>(tables);
    all.replaceAll((table, known) -> known.clearedOf(null));
    return with(all);
  }

  TicketRecord with(Map<String, InTable> changed) {
    SortedMap<String, InTable> all = new TreeMap<>(tables);
    all.putAll(changed);
    return new TicketRecord(ticket, request, erasedAt, by, bindsWarehouse, sealed, all);
  }
}
