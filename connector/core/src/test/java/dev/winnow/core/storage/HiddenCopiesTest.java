package dev.winnow.core.storage;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HiddenCopiesTest {
  /** Local disk under whichever scheme it is asked for. */
  public static final class Named extends RawLocalFileSystem {
    private URI uri;

    @Override
    public void initialize(URI name, Configuration settings) {
      uri = name.resolve("/");
    }

    @Override
    public URI getUri() {
      return uri == null ? super.getUri() : uri;
    }
  }

  @ParameterizedTest
  @CsvSource({"gs, 7 days by default", "abfss, if Azure is set to keep them", "other,"})
  void eachObjectStoreNamesWhatItKeeps(String scheme, String kept) {
    Configuration settings = new Configuration(false);
    settings.set("fs." + scheme + ".impl", Named.class.getName());

    Optional<String> copies =
        new Directory(new Path(scheme + "://bucket/table"), new HadoopSettings(settings))
            .hiddenCopies();

    assertThat(copies.map(text -> text.endsWith(kept)))
        .isEqualTo(Optional.ofNullable(kept).map(some -> true));
  }
}
