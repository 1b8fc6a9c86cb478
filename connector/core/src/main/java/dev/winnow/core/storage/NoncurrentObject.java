package dev.winnow.core.storage;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Bytes that an object store keeps and does not list: an old version of a file, or an upload that
 * never finished. Its path is that of the file with a suffix, so that it is searched, condemned and
 * deleted as any stray file is.
 */
public record NoncurrentObject(String file, Kind kind, String id) {
  private static final Pattern PATH = Pattern.compile("(?s)(.*)\\?(version|upload)Id=([^?]+)");

  /** What kind of remnant it is. */
  public enum Kind {
    VERSION,
    UPLOAD
  }

  /** Nothing for the path of an ordinary file. */
  public static Optional<NoncurrentObject> of(String path) {
    Matcher parts = PATH.matcher(path);
    return path.contains("Id=") && parts.matches()
        ? Optional.of(
            new NoncurrentObject(
                parts.group(1),
                Kind.valueOf(parts.group(2).toUpperCase(Locale.ROOT)),
                parts.group(3)))
        : Optional.empty();
  }

  /** The file that a path is, or is a remnant of. */
  public static String fileOf(String path) {
    return of(path).map(NoncurrentObject::file).orElse(path);
  }

  public static boolean isUpload(String path) {
    return of(path).filter(remnant -> remnant.kind == Kind.UPLOAD).isPresent();
  }

  /**
   * Deletes uploads first, so that one which ends just in time is then deleted as the file that it
   * became.
   */
  public static void deleteInOrder(Collection<String> paths, Consumer<List<String>> delete) {
    Map<Boolean, List<String>> isUpload =
        paths.stream().collect(Collectors.partitioningBy(NoncurrentObject::isUpload));
    Stream.of(true, false).map(isUpload::get).filter(some -> !some.isEmpty()).forEach(delete);
  }

  public String path() {
    return file + "?" + kind.name().toLowerCase(Locale.ROOT) + "Id=" + id;
  }
}
