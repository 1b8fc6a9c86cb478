package dev.winnow.druid.segment;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.apache.druid.segment.data.ObjectStrategy;
import org.apache.druid.segment.serde.ComplexMetricExtractor;
import org.apache.druid.segment.serde.ComplexMetricSerde;
import org.jspecify.annotations.Nullable;

/** A sketch of one of Druid's extensions, carried as bytes and never parsed. */
final class OpaqueSketch extends ComplexMetricSerde {
  /** The types that are stored as one byte array for each row. */
  static final List<String> TYPES =
      List.of(
          "HLLSketch",
          "HLLSketchBuild",
          "HLLSketchMerge",
          "thetaSketch",
          "thetaSketchBuild",
          "thetaSketchMerge",
          "quantilesDoublesSketch",
          "KllDoublesSketch",
          "KllFloatsSketch",
          "arrayOfDoublesSketch",
          "arrayOfDoublesSketchBuild",
          "arrayOfDoublesSketchMerge",
          "approximateHistogram",
          "fixedBucketsHistogram",
          "variance");

  private final String type;

  OpaqueSketch(String type) {
    this.type = type;
  }

  @Override
  public String getTypeName() {
    return type;
  }

  @Override
  public ComplexMetricExtractor<?> getExtractor() {
    throw new UnsupportedOperationException("Winnow builds no sketch from raw values");
  }

  @Override
  @SuppressWarnings("deprecation") // It is abstract all the same.
  public ObjectStrategy<byte[]> getObjectStrategy() {
    return new ObjectStrategy<>() {
      @Override
      public Class<byte[]> getClazz() {
        return byte[].class;
      }

      @Override
      public byte[] fromByteBuffer(ByteBuffer buffer, int length) {
        byte[] bytes = new byte[length];
        buffer.get(buffer.position(), bytes);
        return bytes;
      }

      @Override
      public byte[] toBytes(byte @Nullable [] sketch) {
        return sketch == null ? new byte[0] : sketch;
      }

      @Override
      public boolean canCompare() {
        return false;
      }

      @Override
      public int compare(byte[] left, byte[] right) {
        return Arrays.compare(left, right);
      }
    };
  }
}
