package dev.winnow.core.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.ZstdInputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Looks for values in storage without any of Winnow's own readers. */
public final class Bytes {
  private static final String ZSTD_MAGIC = latin(new byte[] {0x28, (byte) 0xb5, 0x2f, (byte) 0xfd});

  private Bytes() {}

  /** Every byte of every file, and every page decompressed, with one character for each byte. */
  public static String everythingUnder(Path root) {
    StringBuilder all = new StringBuilder();
    for (Path file : filesUnder(root)) {
      try {
        byte[] bytes = Files.readAllBytes(file);
        all.append(root.relativize(file)).append(latin(bytes));
        appendFrames(bytes, all);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return all.toString();
  }

  public static boolean found(Path root, String text) {
    return everythingUnder(root).contains(latin(text.getBytes(UTF_8)));
  }

  public static List<Path> filesUnder(Path root) {
    if (!Files.exists(root)) {
      return List.of();
    }
    try (Stream<Path> paths = Files.walk(root)) {
      return paths.filter(Files::isRegularFile).sorted().toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Changes the first place where a file has some text, as damage that may still decode. */
  public static void replaceFirst(Path file, String text, String other) throws IOException {
    String bytes = latin(Files.readAllBytes(file));
    assertThat(bytes).contains(text);
    Files.writeString(
        file, bytes.replaceFirst(Pattern.quote(text), other), StandardCharsets.ISO_8859_1);
  }

  public static String latin(byte[] bytes) {
    return new String(bytes, StandardCharsets.ISO_8859_1);
  }

  /** Finds pages by their compression, since a half-written file has no footer to list them. */
  private static void appendFrames(byte[] bytes, StringBuilder all) {
    String text = latin(bytes);
    for (int at = text.indexOf(ZSTD_MAGIC); at >= 0; at = text.indexOf(ZSTD_MAGIC, at + 1)) {
      ByteArrayOutputStream page = new ByteArrayOutputStream();
      try (InputStream in =
          new ZstdInputStream(new ByteArrayInputStream(bytes, at, bytes.length - at))
              .setContinuous(true)) {
        in.transferTo(page);
      } catch (IOException endOfFrame) {
        // What follows a page is the next one's header.
      }
      all.append(latin(page.toByteArray()));
    }
  }
}
