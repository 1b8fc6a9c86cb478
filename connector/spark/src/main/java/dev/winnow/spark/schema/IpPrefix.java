package dev.winnow.spark.schema;

import io.netty.util.NetUtil;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Coarsens an IP address to its network. */
public final class IpPrefix {
  private static final int V4_PREFIX_BYTES = 3;
  private static final int V6_PREFIX_BYTES = 6;
  private static final Pattern WITH_PORT = Pattern.compile("([\\d.]+|\\[.+]):\\d+");

  private IpPrefix() {}

  /** Null for anything but an address, since there is no telling how personal it is. */
  public static @Nullable String of(String value) {
    Matcher withPort = WITH_PORT.matcher(value.strip());
    byte[] parsed =
        NetUtil.createByteArrayFromIpAddressString(
            withPort.matches() ? withPort.group(1) : value.strip());
    if (parsed == null) {
      return null;
    }
    try {
      // This turns an IPv4 address mapped into IPv6 back into four bytes, and looks nothing up.
      byte[] address = InetAddress.getByAddress(parsed).getAddress();
      int prefix = address.length == 4 ? V4_PREFIX_BYTES : V6_PREFIX_BYTES;
      Arrays.fill(address, prefix, address.length, (byte) 0);
      return NetUtil.bytesToIpAddress(address);
    } catch (UnknownHostException e) {
      throw new IllegalStateException("An address has 4 or 16 bytes", e);
    }
  }
}
