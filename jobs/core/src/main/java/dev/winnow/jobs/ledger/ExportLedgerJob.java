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

/** Copies the ledger to where a restore from backup will not undo it. */
public final class ExportLedgerJob extends Job<ExportLedgerJob.Result> {
  private static final Parameter<String> TO =
      Parameter.text("to", "PATH", "The file to write, which must not exist.").asRequired();

  /** The result. */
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
    Ledger ledger =
        Ledgers.read(table.store(), state)
            .orElseThrow(
                () ->
                    arguments.refuse(
                        "the ledger of " + table.name() + " is empty", "Purge a subject first"))
            .ledger();
    Directory file = warehouse.directory().at(arguments.get(TO));
    if (file.exists("") || file.toString().startsWith(table.directory() + "/")) {
      throw arguments.refuse(
          file + " exists, or is inside the table", "Choose a new file elsewhere");
    }
    ledger.forColumns(LedgerSubject.names(state)).write(file, "");
    return List.of(
        new Result(
            table.name(),
            file.toString(),
            ledger.subjects(),
            "Back up the warehouse's secrets too: a replay needs the same ones."));
  }
}
