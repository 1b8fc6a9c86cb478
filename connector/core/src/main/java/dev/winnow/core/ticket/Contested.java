package dev.winnow.core.ticket;

/** What is done about a row that has one of a ticket's identifiers and somebody else's subject. */
public enum Contested {
  /** Nothing of the ticket is erased, so that the link is not lost before someone has decided. */
  STOP,
  KEEP,
  ERASE,
  /** The row's subject is the same person, and joins the ticket. */
  FOLLOW
}
