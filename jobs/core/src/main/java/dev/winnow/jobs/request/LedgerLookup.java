package dev.winnow.jobs.request;

import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.ledger.Ledgers;
import dev.winnow.core.ledger.SubjectDigests;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableState;
import dev.winnow.spark.table.StoredTable;
import java.util.List;

/** A request's subjects in a table's ledger. */
public record LedgerLookup(StoredTable table, TableState state, Request request) {
  /** The entry of each subject's latest purge. */
  public List<Ledger.Entry> entries() {
    TableMetadata asked = request.columnsOf(state);
    if (request.subjects(asked).isEmpty()) {
      return List.of();
    }
    return Ledgers.read(table.store(), state)
        .map(
            current -> {
              SubjectDigests digests = Ledgers.digests(table.secrets(), current.state());
              return request
                  .ledgerSubjects(asked)
                  .filter(subject -> !subject.isAlias())
                  .flatMap(subject -> digests.find(current.ledger(), subject.value()).stream())
                  .distinct()
                  .toList();
            })
        .orElse(List.of());
  }
}
