package dev.winnow.spark.write;

import static org.apache.spark.sql.functions.lit;

import dev.winnow.core.ledger.Ledger;
import dev.winnow.core.ledger.SubjectDigests;
import dev.winnow.core.secret.Secret;
import dev.winnow.spark.schema.Catalyst;
import dev.winnow.spark.schema.Columns;
import java.io.Serializable;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.api.java.UDF2;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * A ledger as tasks use it, to tell the rows of purged subjects.
 *
 * @param path the ledger's file, by which a commit can tell that it is out of date
 * @param hashSecret the warehouse's, if it has one
 */
public record BroadcastLedger(
    String path, Secret secret, @Nullable Secret hashSecret, Broadcast<Ledger> ledger)
    implements Serializable {
  /** The test for the rows of one subject column. For one thread. */
  public final class Check implements Serializable {
    private static final long serialVersionUID = 1;
    private final boolean isPadded;
    private transient @Nullable SubjectDigests digests;

    public Check(StructField subject) {
      isPadded = Columns.isPadded(subject);
    }

    /**
     * Whether a row is of a purged subject, and dated up to the purge or as a row that it erased.
     */
    public boolean blocks(byte[] subject, long micros) {
      if (digests == null) {
        digests = new SubjectDigests(secret, hashSecret);
      }
      return digests.blocks(ledger.value(), subject, micros)
          || (isPadded
              && digests.blocks(
                  ledger.value(), UTF8String.fromBytes(subject).trimRight().getBytes(), micros));
    }
  }

  /** The same test in a query on a table's columns. */
  public Column blocks(Columns columns, String subject) {
    return blocks(columns.require(subject), columns.time().microsColumn());
  }

  public Column blocks(StructField subject, Column rowMicros) {
    Check check = new Check(subject);
    UDF2<byte[], Long, Boolean> test =
        (value, micros) -> value != null && micros != null && check.blocks(value, micros);
    return functions.udf(test, DataTypes.BooleanType).apply(bytes(subject.name()), rowMicros);
  }

  /** True for a row of a purged subject, whatever its time. */
  public Column lists(StructField subject) {
    return blocks(subject, lit(Long.MIN_VALUE));
  }

  /** A subject column as ledgers spell it. */
  public static Column bytes(String subject) {
    return Catalyst.column(subject).cast(DataTypes.StringType).cast(DataTypes.BinaryType);
  }
}
