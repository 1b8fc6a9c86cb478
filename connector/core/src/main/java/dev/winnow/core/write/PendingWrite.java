package dev.winnow.core.write;

import dev.winnow.core.model.Segment;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableState;
import dev.winnow.core.model.WriteId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The files of a write whose tasks have finished.
 *
 * @param read a state from before any of them
 * @param definition that of their rows; one that the table does not have yet is committed with them
 * @param copiedFrom the table's own segments that some of the rows may have been read from
 * @param ledger the version of the {@link dev.winnow.core.ledger.Blocklist} by which the tasks left
 *     out {@code rowsBlocked}
 * @param rowsGiven before the ledger or the table's kind took any
 * @param isEdit whether it names the rows that it replaces, and so is no new batch of a blink table
 */
public record PendingWrite(
    TableState read,
    TableMetadata definition,
    List<SegmentData> files,
    List<Segment> copiedFrom,
    String ledger,
    long rowsBlocked,
    long rowsGiven,
    @Nullable WriteId id,
    boolean isEdit) {}
