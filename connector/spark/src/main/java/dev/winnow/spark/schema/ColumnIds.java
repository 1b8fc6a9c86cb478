package dev.winnow.spark.schema;

import dev.winnow.core.model.TableMetadata;
import dev.winnow.core.model.TableState;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructType;

/** Hands out ids and stored names that no column in a table's history has had. */
final class ColumnIds {
  private final Set<String> taken = new HashSet<>();
  private int last;

  /** Ids are never used again; a stored name may be, by a later incarnation of the table. */
  ColumnIds(TableState state, String incarnation) {
    for (TableMetadata definition : state.definitions()) {
      Columns.mapFields(
          Columns.of(definition).annotated(),
          field -> {
            last = Math.max(last, Columns.id(field));
            if (definition.incarnation().equals(incarnation)) {
              taken.add(lower(Columns.storedName(field)));
            }
            return field;
          });
    }
  }

  /** Gives an id and a stored name to each field that has none. */
  StructType assign(StructType schema) {
    Set<String> given = new HashSet<>();
    Set<String> wanted = new HashSet<>();
    Columns.mapFields(
        schema,
        field -> {
          wanted.add(lower(field.name()));
          return field;
        });
    return Columns.mapFields(
        schema,
        field -> {
          if (field.metadata().contains(Columns.ID)) {
            return field;
          }
          int id = ++last;
          // Parquet joins paths with dots, and Spark keeps this prefix for its row index.
          String name = field.name().replaceAll("[.`]|^_tmp_metadata", "_");
          if (!name.equals(field.name()) || taken.contains(lower(name))) {
            do {
              name += "_" + id;
            } while (taken.contains(lower(name))
                || wanted.contains(lower(name))
                || !given.add(lower(name)));
          }
          MetadataBuilder metadata = new MetadataBuilder().withMetadata(field.metadata());
          return Columns.withMetadata(
              field, metadata.putLong(Columns.ID, id).putString(Columns.STORED_NAME, name).build());
        });
  }

  private static String lower(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
