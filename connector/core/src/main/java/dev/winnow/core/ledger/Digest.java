package dev.winnow.core.ledger;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import javax.crypto.Mac;

/** 128 bits of a digest of some text. */
public record Digest(long high, long low) implements Comparable<Digest>, Serializable {
  /** Of a subject's UTF-8, or of its digits if it is a number. */
  public static Digest of(Mac mac, byte[] subject) {
    return of(mac.doFinal(subject));
  }

  public static Digest of(byte[] digest) {
    ByteBuffer bytes = ByteBuffer.wrap(digest);
    return new Digest(bytes.getLong(), bytes.getLong());
  }

  @Override
  public int compareTo(Digest other) {
    return high != other.high ? Long.compare(high, other.high) : Long.compare(low, other.low);
  }

  /** In hexadecimal. Stored digests are made from this text, so it never changes. */
  @Override
  public String toString() {
    return HexFormat.of().toHexDigits(high) + HexFormat.of().toHexDigits(low);
  }
}
