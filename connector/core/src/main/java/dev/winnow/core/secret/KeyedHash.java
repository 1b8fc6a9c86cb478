package dev.winnow.core.secret;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.winnow.core.splice.Edit;
import java.util.HexFormat;
import java.util.regex.Pattern;
import javax.crypto.Mac;

/**
 * The value that {@code strip} puts in a string's place. Its prefix keeps it from being hashed
 * twice.
 */
public final class KeyedHash implements Edit.Replacer {
  private static final String PREFIX = "hmac:";
  private static final int BYTES = 16;
  private static final Pattern HASHED = Pattern.compile(PREFIX + "[0-9a-f]{" + 2 * BYTES + "}");

  private final Secret secret;
  private final Mac mac;

  /** For one thread. */
  public KeyedHash(Secret secret) {
    this.secret = secret;
    this.mac = secret.newMac();
  }

  /** That of its secret. */
  public String fingerprint() {
    return secret.fingerprint();
  }

  public static boolean isHashed(String value) {
    return value.startsWith(PREFIX) && HASHED.matcher(value).matches();
  }

  @Override
  public String replace(String value) {
    return isHashed(value)
        ? value
        : PREFIX + HexFormat.of().formatHex(mac.doFinal(value.getBytes(UTF_8)), 0, BYTES);
  }
}
