package dev.winnow.jobs.people;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.people.Identifier;
import dev.winnow.core.people.Ticket;
import dev.winnow.core.people.TicketIndex;
import java.text.Normalizer;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A ticket's name becomes a file's, and is kept for good, so it must be safe as both. */
final class TicketNames {
  private static final int MOST_BYTES = 200;

  /** A shorter number is in a ticket's name by chance, as 17 is in T-17. */
  private static final int LEAST_DIGITS = 5;

  private static final Pattern UNSAFE = Pattern.compile("(?s)\\..*|.*[/\\\\:\\p{Cc}\\p{Cf}].*");

  /** As when two cells have been swapped. */
  private static final Pattern ADDRESS = Pattern.compile("\\S@[^\\s.]+\\.\\S");

  private TicketNames() {}

  /** Takes, for each name, where it was read. */
  static void check(TicketIndex index, Map<String, String> places, @Nullable String reference) {
    Set<String> seen = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (Ticket ticket : index.tickets()) {
      String name = ticket.name();
      String problem = "Cannot use the ticket of " + places.get(name);
      if (holdsOwn(name, ticket)
          || !index.lookup().findIn(name).isEmpty()
          || ADDRESS.matcher(name).find()) {
        throw new InvalidInputException(
            problem,
            "its name holds an identifier, which the evidence would keep for good",
            "Name it by a number");
      }
      if (UNSAFE.matcher(name).matches() || name.getBytes(UTF_8).length > MOST_BYTES) {
        throw new InvalidInputException(
            problem,
            "its name would not make a plain file name in the directory that is written to",
            "Leave out /, \\, : and a leading dot, and keep it under " + MOST_BYTES + " bytes");
      }
      if (ticket.identifiers().isEmpty()) {
        throw new InvalidInputException(
            problem, "it has no identifier", "Give it one, or take its row out");
      }
      if (!seen.add(Normalizer.normalize(name, Normalizer.Form.NFC))) {
        throw new InvalidInputException(
            problem,
            "another's name differs from it only in letter case, so they could be one person's or"
                + " two",
            "Spell them alike, or name them apart");
      }
      if (reference != null && holdsOwn(reference, ticket)) {
        throw new InvalidInputException(
            "Cannot use the reference",
            "it holds an identifier, and would keep it in the log for good",
            "Use a number");
      }
    }
  }

  /** A distinctive value counts anywhere in the text, and a short one only as a word of its own. */
  private static boolean holdsOwn(String text, Ticket ticket) {
    String lower = text.toLowerCase(Locale.ROOT);
    for (Identifier identifier : ticket.identifiers()) {
      String value = identifier.value().toLowerCase(Locale.ROOT);
      boolean isChance =
          value.length() == 1 || (identifier.number().isPresent() && value.length() < LEAST_DIGITS);
      if (lower.contains(value)
          && (identifier.isDistinctive()
              || lower.equals(value)
              || (!isChance
                  && lower.matches(
                      "(?s)(.*[^\\p{L}\\p{N}])?"
                          + Pattern.quote(value)
                          + "([^\\p{L}\\p{N}].*)?")))) {
        return true;
      }
    }
    return false;
  }
}
