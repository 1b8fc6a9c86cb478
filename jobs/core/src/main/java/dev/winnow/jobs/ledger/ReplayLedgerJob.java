package dev.winnow.jobs.ledger;

import dev.winnow.core.erase.ErasureOutcome;
import dev.winnow.core.erase.ErasureSpec;
import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.model.TableState;
import dev.winnow.core.secret.Secret;
import dev.winnow.core.secret.Secrets;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.store.LogFeature;
import dev.winnow.jobs.Arguments;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.JobRun;
import dev.winnow.jobs.Parameter;
import dev.winnow.jobs.erase.Confirmation;
import dev.winnow.jobs.erase.ErasureResult;
import dev.winnow.jobs.erase.PurgePlan;
import dev.winnow.jobs.request.HistorySearch;
import dev.winnow.jobs.request.LedgerRequest;
import dev.winnow.jobs.request.Request;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.schema.LedgerSubject;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.write.BroadcastLedger;
import java.util.Collections;
import java.util.List;
import org.roaringbitmap.RoaringBitmap;

/** Purges the subjects of an exported ledger again, each up to the time of its own purge. */
public final class ReplayLedgerJob extends Job<ErasureResult> {
  private static final Parameter<String> FROM =
      Parameter.text("from", "PATH", "A file that export_ledger wrote.").asRequired();

  public ReplayLedgerJob() {
    super(
        "replay_ledger",
        "Make a table from a backup clean again, by an exported ledger. Confirmed as purge is.",
        ErasureResult.class,
        LogFeature.LEDGER,
        Parameter.TABLE,
        FROM,
        Confirmation.CONFIRM,
        Confirmation.NO_REGRETS,
        Parameter.DRY_RUN,
        Parameter.REFERENCE,
        HistorySearch.INCLUDE_UNCERTAIN);
  }

  @Override
  protected List<ErasureResult> run(Warehouse warehouse, Arguments arguments) {
    JobRun run = arguments.runOn(warehouse);
    StoredTable table = run.table();
    TableState state = table.state();
    Directory file = warehouse.directory().at(arguments.get(FROM));
    if (!file.isFile()) {
      throw arguments.refuse("there is no file " + file, "Check the path");
    }
    String subject = state.settings().subject().orElse(null);
    if (subject == null) {
      throw arguments.refuse("the table has no subject", "Set its subject property");
    }
    Ledger ledger = Ledger.read(file, "");
    // An export of format version 1 names no column.
    if (!ledger.columns().isEmpty()
        && Collections.disjoint(ledger.columns(), LedgerSubject.namesOf(state, subject))) {
      throw arguments.refuse(
          "the ledger holds values of '%s', and the table's subject is '%s'"
              .formatted(ledger.columns().get(0), subject),
          "Replay it on the table that it was exported from");
    }
    Secrets secrets = table.secrets();
    Secret secret =
        secrets.usedBy(state, Secrets.LEDGER).or(() -> secrets.find(Secrets.LEDGER)).orElse(null);
    if (secret == null || !secret.fingerprint().equals(ledger.fingerprint())) {
      throw arguments.refuse(
          "the ledger was made with another secret than this warehouse's",
          "Put back the _keys that it was exported under");
    }
    Secret hashSecret = secrets.inForce(state, Secrets.HASH).orElse(null);
    BroadcastLedger blocklist =
        new BroadcastLedger(file.toString(), secret, hashSecret, table.context().broadcast(ledger));
    Request request = new LedgerRequest(subject, blocklist);
    boolean includesUncertain = arguments.isSet(HistorySearch.INCLUDE_UNCERTAIN);
    ErasureSpec replay =
        PurgePlan.spec(table, "replay", request, includesUncertain, new RoaringBitmap());
    Confirmation confirmation = Confirmation.of(arguments, List.of(table), replay.identity());
    ErasureOutcome outcome = run.erase(replay, confirmation.isGiven());
    String remark = "The ledger's " + ledger.subjects() + " subjects are kept out again.";
    return List.of(ErasureResult.of(table, outcome, confirmation, null, remark));
  }
}
