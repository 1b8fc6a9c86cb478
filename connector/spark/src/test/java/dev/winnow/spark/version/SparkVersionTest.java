package dev.winnow.spark.version;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.winnow.core.InvalidInputException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SparkVersionTest {
  @ParameterizedTest
  @ValueSource(strings = {"4.1.0", "4.1.2-vendor-1", "4.2.1", "4.3.0-SNAPSHOT"})
  void acceptsEveryBuildOfASupportedRelease(String version) {
    assertThatCode(() -> SparkVersion.requireSupported(version)).doesNotThrowAnyException();
  }

  @ParameterizedTest
  @ValueSource(strings = {"3.5.7", "4.0.1", "4.10.0", "5.1.0"})
  void refusesAnyOther(String version) {
    assertThatThrownBy(() -> SparkVersion.requireSupported(version))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageStartingWith(
            "Cannot run Winnow on Spark %s: it needs Spark 4.1 to 4.3.", version);
  }
}
