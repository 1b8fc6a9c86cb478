package dev.winnow.core.storage;

import java.io.Serializable;
import java.lang.ref.SoftReference;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Objects;
import org.apache.commons.lang3.SerializationUtils;
import org.apache.hadoop.conf.Configuration;
import org.jspecify.annotations.Nullable;

/** A Hadoop configuration that is cheap to send to a task and never prints its values. */
public final class HadoopSettings implements Serializable {
  private static final long serialVersionUID = 1;

  /**
   * A job's tasks all get the same thousand entries, which a short task cannot afford to unpack.
   */
  private static volatile SoftReference<HadoopSettings> lastReceived = new SoftReference<>(null);

  private final byte[] packed;
  private transient volatile @Nullable Configuration configuration;

  public HadoopSettings(Configuration source) {
    HashMap<String, String> values = new HashMap<>();
    source.forEach(entry -> values.put(entry.getKey(), entry.getValue()));
    packed = SerializationUtils.serialize(values);
    configuration = source;
  }

  /** The configuration, which callers share and must not change. */
  public Configuration get() {
    Configuration result = configuration;
    if (result == null) {
      result = unpacked();
      configuration = result;
    }
    return result;
  }

  private Configuration unpacked() {
    HadoopSettings last = lastReceived.get();
    Configuration known =
        last == null || !Arrays.equals(last.packed, packed) ? null : last.configuration;
    if (known != null
        && Objects.equals(known.getClassLoader(), Thread.currentThread().getContextClassLoader())) {
      return known;
    }
    Configuration result = new Configuration(false);
    SerializationUtils.<HashMap<String, String>>deserialize(packed).forEach(result::set);
    lastReceived = new SoftReference<>(this);
    return result;
  }
}
