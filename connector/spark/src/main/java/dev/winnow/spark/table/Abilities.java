package dev.winnow.spark.table;

import dev.winnow.core.InvalidInputException;
import java.util.Set;

/**
 * What a back end can do.
 *
 * @param erasureCost a sentence on what an erasure takes besides its rows, or nothing
 * @param outOfReach where an erased row may live on
 */
public record Abilities(String name, Set<Feature> features, String erasureCost, String outOfReach) {
  public static final Abilities WINNOW =
      new Abilities(
          "Winnow",
          Set.of(Feature.values()),
          "",
          "source files, backups and snapshots of the storage, Spark's event logs, other"
              + " applications' cached tables, and copies in other tables");

  public boolean has(Feature feature) {
    return features.contains(feature);
  }

  /** Refuses an action, such as "run restore", that needs what the back end lacks. */
  public void require(Feature feature, String action) {
    if (!has(feature)) {
      throw new InvalidInputException(
          "Cannot " + action, name + " has no " + feature.missing, feature.remedy);
    }
  }
}
