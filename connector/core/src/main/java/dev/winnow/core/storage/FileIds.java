package dev.winnow.core.storage;

import java.io.Serializable;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Makes the UUIDs in the names of data files. A file of new rows has a random one. The files of one
 * rewrite, which are copies of stored rows, share the first half of theirs and have the version 8,
 * so that a listing shows whose they are.
 *
 * @param rewrite that first half, or null for new rows
 */
public record FileIds(@Nullable Long rewrite) implements Serializable {
  static final FileIds NEW_ROWS = new FileIds(null);
  private static final int HALF_CHARACTERS = 18;
  private static final Pattern COPY =
      Pattern.compile("\\p{XDigit}{8}-\\p{XDigit}{4}-8\\p{XDigit}{3}-");

  static FileIds ofNewRewrite() {
    return new FileIds((UUID.randomUUID().getMostSignificantBits() & ~0xf000L) | 0x8000);
  }

  public UUID next() {
    UUID random = UUID.randomUUID();
    return rewrite == null ? random : new UUID(rewrite, random.getLeastSignificantBits());
  }

  /** Those of a listing that this rewrite has written. */
  public List<String> madeAmong(List<StoredFile> listing) {
    String half = next().toString().substring(0, HALF_CHARACTERS);
    return listing.stream().map(StoredFile::path).filter(path -> path.contains(half)).toList();
  }

  public static boolean isCopy(String path) {
    return COPY.matcher(path).find();
  }
}
