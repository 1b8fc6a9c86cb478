package dev.winnow.jobs.erase;

import dev.winnow.core.StorageException;
import dev.winnow.jobs.Arguments;
import dev.winnow.jobs.Parameter;
import dev.winnow.jobs.request.HistorySearch;
import dev.winnow.spark.table.StoredTable;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.commons.codec.digest.DigestUtils;

/** The second step that an erasure asks for, since nothing undoes it. */
public record Confirmation(String token, boolean isGiven) {
  public static final Parameter<String> CONFIRM =
      Parameter.text(
          "confirm", "TOKEN", "Do it, with the token that the same call returned without this.");
  public static final Parameter<Boolean> NO_REGRETS =
      Parameter.flag("no_regrets", "Do it, without asking first.");

  private static final int TOKEN_CHARACTERS = 16;

  /** The token is a hash of the request and the tables' ids, and is stored nowhere. */
  public static Confirmation of(Arguments arguments, List<StoredTable> tables, String request) {
    arguments.requireAtMostOne(CONFIRM, NO_REGRETS);
    String bound =
        tables.stream()
                .map(Confirmation::identity)
                .collect(Collectors.joining("\n", "", "\n" + request))
            + (arguments.isSet(HistorySearch.INCLUDE_UNCERTAIN) ? "\nuncertain" : "");
    String token = DigestUtils.sha256Hex(bound).substring(0, TOKEN_CHARACTERS);
    if (!arguments.find(CONFIRM).orElse(token).strip().equals(token)) {
      throw arguments.refuse(
          "the token is not the one for these tables and this request",
          "Call it without confirm to get the right token");
    }
    boolean isConfirmed = !arguments.given(CONFIRM, NO_REGRETS).isEmpty();
    return new Confirmation(token, isConfirmed && !arguments.isSet(Parameter.DRY_RUN));
  }

  private static String identity(StoredTable table) {
    try {
      return table.name() + " " + table.state().tableId();
    } catch (StorageException unreadable) {
      return table.name();
    }
  }
}
