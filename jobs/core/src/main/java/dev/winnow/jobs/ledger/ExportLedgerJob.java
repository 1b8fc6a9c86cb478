package dev.winnow.jobs.ledger;

import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.ledger.Ledgers;
import dev.winnow.core.log.CommitLog;
import dev.winnow.core.model.LedgerKind;
import dev.winnow.core.model.TableState;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.store.LogFeature;
import dev.winnow.core.store.Store;
import dev.winnow.jobs.Arguments;
import dev.winnow.jobs.Job;
import dev.winnow.jobs.Parameter;
import dev.winnow.jobs.Tables;
import dev.winnow.spark.catalog.Warehouse;
import dev.winnow.spark.schema.LedgerSubject;
import dev.winnow.spark.table.StoredTable;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Copies a table's ledgers, or the warehouse's, to where a restore from backup will not undo them.
 */
public final class ExportLedgerJob extends Job<ExportLedgerJob.Result> {
  /** Stands for the columns of a ledger of people, whose entries carry their own kinds. */
  static final List<String> ANY_COLUMN = List.of("*");

  private static final Parameter<String> TO =
      Parameter.text("to", "PATH", "The file to write, which must not exist.").asRequired();
  private static final Parameter<Boolean> ALL =
      Parameter.flag(
          "all", "In place of table: the warehouse's ledger, which erase with all writes.");

  /** Its table is null for the warehouse. */
  public record Result(@Nullable String table, String file, long subjectsInLedger, String note) {}

  public ExportLedgerJob() {
    super(
        "export_ledger",
        "Write the erasure ledger to a file, for replay_ledger.",
        Result.class,
        LogFeature.LEDGER,
        Tables.TABLE,
        TO,
        ALL);
  }

  @Override
  protected List<Result> run(Warehouse warehouse, Arguments arguments) {
    arguments.requireAny(Tables.TABLE, ALL);
    arguments.requireAtMostOne(Tables.TABLE, ALL);
    Optional<StoredTable> table = arguments.find(Tables.TABLE).map(warehouse::existing);
    Store<?> store =
        table
            .<Store<?>>map(StoredTable::store)
            .orElseGet(() -> CommitLog.ofWarehouse(warehouse.directory(), warehouse.clock()));
    TableState state = store.state();
    List<Ledger> ledgers =
        Stream.concat(
                Ledgers.read(store, state, LedgerKind.SUBJECTS)
                    .map(some -> some.forColumns(LedgerSubject.names(state)))
                    .stream(),
                Ledgers.read(store, state, LedgerKind.PEOPLE)
                    .map(some -> some.forColumns(ANY_COLUMN))
                    .stream())
            .toList();
    if (ledgers.isEmpty()) {
      throw arguments.refuse(
          "the ledger of " + table.map(StoredTable::name).orElse("the warehouse") + " is empty",
          table.isPresent() ? "Purge a subject first" : "Erase with all first");
    }
    Directory file = warehouse.directory().at(arguments.get(TO));
    if (file.exists("") || file.toString().startsWith(store.directory() + "/")) {
      throw arguments.refuse(
          file + " exists, or is inside the table", "Choose a new file elsewhere");
    }
    Ledger.write(file, "", ledgers);
    String note = "Back up the warehouse's secrets too: a replay needs the same ones.";
    return List.of(
        new Result(
            table.map(StoredTable::name).orElse(null),
            file.toString(),
            ledgers.stream().mapToLong(Ledger::subjects).sum(),
            note));
  }
}
