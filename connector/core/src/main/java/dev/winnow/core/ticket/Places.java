package dev.winnow.core.ticket;

import java.io.Serializable;

/**
 * Where a table declares a ticket's kinds, as checksums that change with the declarations.
 *
 * @param identifiers of the places that say whose a row is
 * @param mentions of the places where others' rows name the person
 */
public record Places(int identifiers, int mentions) implements Serializable {}
