package dev.winnow.jobs.ledger;

import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.model.TableState;
import dev.winnow.core.secret.Secret;
import dev.winnow.core.secret.Secrets;
import dev.winnow.core.storage.Directory;
import dev.winnow.jobs.Arguments;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.Parameter;
import dev.winnow.jobs.Run;
import dev.winnow.jobs.erase.Confirmation;
import dev.winnow.jobs.erase.Erased;
import dev.winnow.spark.Warehouse;
import dev.winnow.spark.table.Feature;
import dev.winnow.spark.table.StoredTable;
import dev.winnow.spark.write.Blocklist;
import java.util.List;
import java.util.Set;

/** Purges the subjects of an exported ledger again, each up to the time of its own purge. */
public final class ReplayLedgerJob implements Job<Erased> {
  private static final Parameter<String> FROM =
      Parameter.text("from", "PATH", "A file that export_ledger wrote.").asRequired();

  @Override
  public String name() {
    return "replay_ledger";
  }

  @Override
  public String summary() {
    return "Make a table from a backup clean again, by an exported ledger. Confirmed as purge is.";
  }

  @Override
  public Set<Feature> needs() {
    return Set.of(Feature.LEDGER);
  }

  @Override
  public List<Parameter<?>> parameters() {
    return List.of(
        Parameter.TABLE,
        FROM,
        Confirmation.CONFIRM,
        Confirmation.NO_REGRETS,
        Parameter.DRY_RUN,
        Parameter.REFERENCE);
  }

  @Override
  public Class<Erased> resultType() {
    return Erased.class;
  }

  @Override
  public List<Erased> run(Warehouse warehouse, Arguments arguments) {
    Run run = arguments.runOn(warehouse);
    StoredTable table = run.table();
    TableState state = table.catalog().state();
    Directory file = warehouse.directory().at(arguments.get(FROM));
    if (!file.isFile()) {
      throw arguments.refuse("there is no file " + file, "Check the path");
    }
    String subject =
        state
            .settings()
            .subject()
            .orElseThrow(
                () -> arguments.refuse("the table has no subject", "Set its subject property"));
    Ledger ledger = Ledger.read(file, "");
    Secret secret =
        table
            .secrets()
            .usedBy(state, Secrets.LEDGER)
            .or(() -> table.secrets().find(Secrets.LEDGER))
            .filter(found -> found.fingerprint().equals(ledger.fingerprint()))
            .orElseThrow(
                () ->
                    arguments.refuse(
                        "the ledger was made with another secret than this warehouse's",
                        "Put back the _keys that it was exported under"));
    Replay replay =
        new Replay(
            table,
            subject,
            ledger,
            new Blocklist(
                file.toString(),
                secret,
                table.secrets().find(Secrets.HASH).orElse(null),
                table.context().broadcast(ledger)));
    return List.of(
        Erased.of(
            run,
            replay,
            Confirmation.of(arguments, List.of(table), replay.identity()),
            "The ledger's " + ledger.size() + " subjects are kept out again."));
  }
}
