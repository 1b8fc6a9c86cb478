package dev.winnow.spark.schema;

import dev.winnow.core.model.TableProperties;
import java.io.Serializable;
import org.apache.spark.sql.types.StructType;

/**
 * One place at which a table says that people are.
 *
 * @param kind of the identifier there; empty for a subject that is not also declared as one
 */
public record Declaration(Role role, String kind, ValuePath path) implements Serializable {
  /** What a value there says of its row. */
  public enum Role {
    /** Of several identifiers, the one that says whose row it is. */
    SUBJECT,
    /** The row is this person's. */
    IDENTIFIER,
    /** The row is someone else's. */
    MENTION
  }

  public String property() {
    return switch (role) {
      case SUBJECT -> TableProperties.SUBJECT;
      case IDENTIFIER -> TableProperties.IDENTIFIER + kind;
      case MENTION -> TableProperties.MENTION + kind;
    };
  }

  /** Of the kind and the path in stored names, for tickets' records. */
  public int checksum(String table, StructType schema) {
    return (table + ":" + kind + "=" + path.resolve(schema).text(Columns::storedName)).hashCode();
  }

  Declaration at(ValuePath other) {
    return new Declaration(role, kind, other);
  }
}
