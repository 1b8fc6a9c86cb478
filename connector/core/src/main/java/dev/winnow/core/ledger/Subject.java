package dev.winnow.core.ledger;

/**
 * One spelling of a person's identifier, on its way into a ledger or out of it.
 *
 * @param value its UTF-8, or its digits if it is a number
 * @param anyCase whether an address or a UUID stands for its other letter cases too
 * @param isAlias whether it is a second spelling of a subject that is counted by another
 */
public record Subject(byte[] value, boolean anyCase, boolean isAlias) {}
