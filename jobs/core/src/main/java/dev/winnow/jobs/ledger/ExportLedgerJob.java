package dev.winnow.jobs.ledger;

import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.ledger.Ledgers;
import dev.winnow.core.model.TableState;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.store.LogFeature;
import dev.winnow.jobs.Arguments;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.Parameter;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.schema.LedgerSubject;
import dev.winnow.spark.table.StoredTable;
import java.util.List;
import java.util.Optional;

/** Copies the ledger to where a restore from backup will not undo it. */
public final class ExportLedgerJob extends Job<ExportLedgerJob.Result> {
  private static final Parameter<String> TO =
      Parameter.text("to", "PATH", "The file to write, which must not exist.").asRequired();

  public record Result(String table, String file, long subjectsInLedger, String note) {}

  public ExportLedgerJob() {
    super(
        "export_ledger",
        "Write the erasure ledger to a file, for replay_ledger.",
        Result.class,
        LogFeature.LEDGER,
        Parameter.TABLE,
        TO);
  }

  @Override
  protected List<Result> run(Warehouse warehouse, Arguments arguments) {
    StoredTable table = arguments.runOn(warehouse).table();
    TableState state = table.state();
    Optional<Ledgers.Current> current = Ledgers.read(table.store(), state);
    if (current.isEmpty()) {
      throw arguments.refuse(
          "the ledger of " + table.name() + " is empty", "Purge a subject first");
    }
    Ledger ledger = current.get().ledger();
    Directory file = warehouse.directory().at(arguments.get(TO));
    if (file.exists("") || file.toString().startsWith(table.directory() + "/")) {
      throw arguments.refuse(
          file + " exists, or is inside the table", "Choose a new file elsewhere");
    }
    ledger.forColumns(LedgerSubject.names(state)).write(file, "");
    String note = "Back up the warehouse's secrets too: a replay needs the same ones.";
    return List.of(new Result(table.name(), file.toString(), ledger.subjects(), note));
  }
}
