package dev.winnow.jobs.request;

import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.ledger.Ledgers;
import dev.winnow.core.ledger.SubjectDigests;
import dev.winnow.core.model.LedgerKind;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableState;
import dev.winnow.spark.table.StoredTable;
import java.util.List;
import java.util.Optional;

/** A request's subjects in a table's ledger. */
public record LedgerLookup(StoredTable table, TableState state, Request request) {
  /** The entry of each subject's latest purge. */
  public List<Ledger.Entry> entries() {
    TableMetadata asked = request.columnsOf(state);
    if (request.subjects(asked).isEmpty()) {
      return List.of();
    }
    Optional<Ledger> current = Ledgers.read(table.store(), state, LedgerKind.SUBJECTS);
    if (current.isEmpty()) {
      return List.of();
    }
    SubjectDigests digests = Ledgers.digests(table.secrets(), state);
    return request
        .ledgerSubjects(asked)
        .filter(subject -> !subject.isAlias())
        .flatMap(subject -> digests.find(current.get(), subject.value()).stream())
        .distinct()
        .toList();
  }
}
