package dev.winnow.core.erase;

import dev.winnow.core.model.TableState;
import java.util.List;
import java.util.function.Function;

/**
 * One request to erase, for one table.
 *
 * @param table its name, for the commands that a result suggests
 * @param identity the same for the same request. It is only ever stored or shown as a digest
 * @param columns those that it searches or strips, for the receipt
 */
public record ErasureSpec(
    String table,
    String identity,
    List<String> columns,
    Function<TableState, ErasurePlan> planner) {}
