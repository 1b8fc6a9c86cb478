/**
 * Erasing people by ticket across tables: which tickets can go ahead, in which order their work is
 * done, and what the warehouse remembers of each.
 */
package dev.winnow.core.ticket;
