package dev.winnow.core.model;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.Names;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Property names that sound like policy, or are another table format's. Winnow would ignore such a
 * property, so it refuses to set one.
 */
public final class ReservedNames {
  /** Matches a name in lower case, with a hyphen between its words. */
  private static final Pattern POLICY =
      Pattern.compile(
          String.join(
              "|",
              "(segment|retention|strip|kill|compaction|ring|key)-.*",
              "(.*-)?((legal)?holds?|retention|retain|ttl|expir\\w+|max-age|purge|delete|keep|eras\\w+|vacuum|immutable|read-?only|append-?only|redact\\w*|anonymi\\w+|encrypt\\w*)(-.*)?",
              "(.*-)?subjects?(-(col\\w*|ids?|key))?",
              "identifiers?|mentions?|enforce|location|external|format-version|compression"));

  /** The settings of other table formats, and misspelt declarations of people. */
  private static final Pattern FAMILY =
      Pattern.compile(
          "(?i)(delta|iceberg|hoodie|hive|parquet|write|read|history|gc|publish|identifier|mention)\\..*");

  private ReservedNames() {}

  /** Refuses to set such a property. */
  public static void requireUsable(String name) {
    if (name.matches("(?i)(identifier|mention)s?\\..*") && isReserved(name)) {
      throw new InvalidInputException(
          "Cannot use the table property '" + name + "'",
          "it is not identifier.KIND or mention.KIND",
          "Name the kind in lower-case letters, digits and _, as in identifier.user_id");
    }
    if (isReserved(name)) {
      throw Names.unknown("table property", name, "Winnow", TableProperties.names());
    }
  }

  /** Those that a table was given before their names were reserved. */
  public static List<String> in(TableMetadata definition) {
    return definition.properties().keySet().stream()
        .filter(name -> isReserved(name) || definition.dormant().contains(name))
        .toList();
  }

  private static boolean isReserved(String name) {
    String words =
        name.replaceAll("(?<=\\p{Ll})(?=\\p{Lu})|[._\\s]+", "-").toLowerCase(Locale.ROOT);
    return !TableProperties.names().contains(name)
        && !TableProperties.isDeclaration(name)
        && (POLICY.matcher(words).matches() || FAMILY.matcher(name).matches() || isMisspelt(name));
  }

  private static boolean isMisspelt(String name) {
    String family = name.split("[._-]", 2)[0];
    return TableProperties.names().stream()
            .anyMatch(
                known ->
                    Names.distance(name, known)
                        <= (known.length() > 7 ? 3 : known.length() > 4 ? 2 : 1))
        || Stream.of("retention", "compaction", "segment")
            .anyMatch(known -> Names.distance(family, known) <= 2);
  }
}
