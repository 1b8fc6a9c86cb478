package dev.winnow.druid.format;

import dev.winnow.core.StorageException;
import dev.winnow.core.WinnowException;
import dev.winnow.core.model.DataFile;
import dev.winnow.core.model.SegmentData;
import dev.winnow.core.storage.Directory;
import dev.winnow.core.storage.NoncurrentObject;
import dev.winnow.core.storage.StoredFile;
import dev.winnow.core.time.Interval;
import dev.winnow.druid.segment.OpenSegment;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.io.file.PathUtils;
import org.apache.spark.SparkEnv;

/**
 * One datasource's segments in deep storage, each an {@code index.zip} or a folder. A path is
 * relative to the datasource's directory, or else a whole URI.
 */
public record DeepStorage(Directory directory) implements Serializable {
  /** The folder of the empty files that are named for the hash secrets in use. */
  public static final String HASH_SECRETS = "_hash_secrets";

  /** The folder of the empty files that are named for the datasource's former storages. */
  public static final String FORMER_STORAGES = "_former_storages";

  /** The folder of the empty files that are named for the links to the datasource. */
  public static final String LINKS = "_links";

  /**
   * Where Druid's tasks put segments of any datasource on their way, and may leave them: the first
   * in parallel ingestion (apache/druid 11507), and the second on local disk.
   */
  public static final List<String> SCRATCH = List.of("shuffle-data", "intermediate_pushes");

  private static final String MARKER =
      HASH_SECRETS + "/\\p{XDigit}+|(" + FORMER_STORAGES + "|" + LINKS + ")/[a-z][\\w.*+%/-]+F";
  private static final String ZIP = "index.zip";
  private static final Pattern URI_START = Pattern.compile("(?s)[a-z][a-z0-9+.-]*:/.*");
  private static final Pattern IN_FOLDER =
      Pattern.compile(
          "(?s)(.+)/(version\\.bin|factory\\.json|meta\\.smoosh|\\d+\\.smoosh|druid\\.segment)");
  private static final Pattern HOLDS_NO_VALUES =
      Pattern.compile(
          "(?s)(.*/)?(\\.[^/]*\\.crc|[^/]*descriptor\\.json)|" + "(" + MARKER + ")(\\?.*)?");

  /** Writes a segment's files into an empty directory. */
  public interface Writing {
    void writeTo(Path directory) throws IOException;
  }

  public String pathOf(String location) {
    String whole = directory.at(location).root().toString();
    String prefix = directory.root() + "/";
    return whole.startsWith(prefix) ? whole.substring(prefix.length()) : whole;
  }

  public static boolean isOutside(String path) {
    return URI_START.matcher(path).matches();
  }

  static boolean isInScratch(String path) {
    return isOutside(path) && SCRATCH.stream().anyMatch(name -> path.contains("/" + name + "/"));
  }

  /** Whether a path is that of an empty file whose name is all that it has to say. */
  public static boolean isMarker(String path) {
    return path.matches(MARKER);
  }

  /** Writes such a file, unless it is there. */
  public void mark(String path) {
    try {
      directory.create(path).close();
    } catch (IOException e) {
      if (!directory.exists(path)) {
        throw new StorageException("Cannot write " + directory.resolve(path), e);
      }
    }
  }

  public boolean holdsNoValues() {
    return listing(Set.of()).isEmpty();
  }

  /**
   * Whether two listed files are one, under two spellings of its path. Only a local disk can say.
   * Elsewhere, a copy shows by its time.
   */
  boolean isSameFile(StoredFile first, StoredFile second) {
    if (!holder(first.path()).isLocal() || !holder(second.path()).isLocal()) {
      return first.bytes() == second.bytes() && first.modified() == second.modified();
    }
    try {
      return Files.isSameFile(local(first.path()), local(second.path()));
    } catch (IOException oneHasGone) {
      return false;
    }
  }

  private Path local(String path) {
    return Path.of(locate(path).toUri().getPath());
  }

  /** The paths inside the directory that an outside one may be another spelling of. */
  public Stream<String> aliasesOf(String outside) {
    return Pattern.compile("/" + Pattern.quote(directory.root().getName()) + "(?=/)")
        .matcher(outside)
        .results()
        .map(name -> outside.substring(name.end() + 1));
  }

  public org.apache.hadoop.fs.Path locate(String path) {
    return isOutside(path) ? new org.apache.hadoop.fs.Path(path) : directory.resolve(path);
  }

  /** The directory through which a path is reached: its parent, if it is outside this one. */
  private Directory holder(String path) {
    return isOutside(path) ? directory.at(locate(path).getParent()) : directory;
  }

  private String inHolder(String path) {
    return isOutside(path) ? locate(path).getName() : path;
  }

  private static boolean isZip(String path) {
    return NoncurrentObject.fileOf(path).endsWith(".zip");
  }

  /** Druid's kill deletes a file's whole directory, so each has its own. HDFS allows no colon. */
  public String newPath(Interval chunk) {
    return chunk.toString().replace('/', '_').replace(":", "")
        + "/winnow/"
        + directory.ids().next()
        + "/"
        + ZIP;
  }

  public static boolean isWinnows(String path) {
    return NoncurrentObject.fileOf(path).matches("[^/]+/winnow/[0-9a-f-]{36}/" + ZIP);
  }

  public boolean exists(String path) {
    return isZip(path) ? holder(path).exists(inHolder(path)) : !filesOf(path).isEmpty();
  }

  /** Whether a path is that of any file or folder, a segment or not. */
  boolean hasAnythingAt(String path) {
    return holder(path).exists(inHolder(path));
  }

  /** The files that make up a segment, in the directory that holds it. */
  private List<String> filesOf(String path) {
    String name = inHolder(path);
    if (isZip(path) || NoncurrentObject.of(path).isPresent() || holder(path).child(name).isFile()) {
      return List.of(name);
    }
    return holder(path).files(name).stream()
        .map(StoredFile::path)
        .filter(part -> IN_FOLDER.matcher(part).matches() && part.lastIndexOf('/') == name.length())
        .toList();
  }

  /** A function of an open segment. */
  public interface Use<T> {
    T apply(OpenSegment segment) throws IOException;
  }

  public <T> T use(DataFile file, Use<T> use) {
    try (OpenSegment segment = open(file)) {
      return use.apply(segment);
    } catch (IOException | RuntimeException e) {
      throw unreadable(file, e);
    }
  }

  WinnowException unreadable(DataFile file, Exception cause) {
    WinnowException failure = StorageException.of("Cannot read " + locate(file.path()), cause);
    return failure instanceof StorageException storage ? storage.inFile(file.path()) : failure;
  }

  /** Druid's codecs map their files, so all but a folder on local disk is fetched first. */
  OpenSegment open(DataFile file) throws IOException {
    String path = file.path();
    Directory holder = holder(path);
    if (!isZip(path) && holder.isLocal()) {
      return new OpenSegment(local(path), () -> {});
    }
    Path scratch = scratch();
    try {
      if (isZip(path)) {
        String name = inHolder(path);
        boolean isOld = NoncurrentObject.of(path).isPresent();
        unzip(isOld ? holder.open(name, file.bytes()) : holder.open(name), scratch);
      } else {
        fetchFolder(path, scratch);
      }
    } catch (IOException | RuntimeException e) {
      PathUtils.deleteDirectory(scratch);
      throw e;
    }
    return new OpenSegment(scratch, () -> PathUtils.deleteDirectory(scratch));
  }

  /** Among Spark's own temporary files, which it deletes when the application ends. */
  private static Path scratch() throws IOException {
    File local = SparkEnv.get().blockManager().diskBlockManager().localDirs()[0];
    return Files.createTempDirectory(local.toPath(), "winnow-druid");
  }

  private void fetchFolder(String path, Path target) throws IOException {
    for (String part : filesOf(path)) {
      try (InputStream in = holder(path).open(part)) {
        Files.copy(in, target.resolve(part.substring(part.lastIndexOf('/') + 1)));
      }
    }
  }

  private static void unzip(InputStream in, Path target) throws IOException {
    try (ZipInputStream zip = new ZipInputStream(new BufferedInputStream(in, 1 << 18))) {
      for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
        if (!entry.getName().matches("\\w[\\w.-]*")) {
          throw new IOException("it holds an entry that no segment has");
        }
        Path file = target.resolve(entry.getName());
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(file), 1 << 18)) {
          zip.transferTo(out);
        }
      }
    }
  }

  /** The SHA-256 of each of a segment's files by its name, whether or not they are zipped. */
  public Map<String, String> digests(String path) {
    Map<String, String> digests = new TreeMap<>();
    try {
      for (String part : filesOf(path)) {
        try (InputStream in = new BufferedInputStream(holder(path).open(part), 1 << 18)) {
          if (isZip(path)) {
            ZipInputStream zip = new ZipInputStream(in);
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
              digests.put(entry.getName(), DigestUtils.sha256Hex(zip));
            }
          } else {
            digests.put(part.substring(part.lastIndexOf('/') + 1), DigestUtils.sha256Hex(in));
          }
        }
      }
    } catch (IOException e) {
      throw StorageException.of("Cannot read " + locate(path), e);
    }
    return digests;
  }

  /** Writes a new segment, and returns its size unzipped. */
  public long push(String path, Writing writing) throws IOException {
    Path scratch = scratch();
    try {
      writing.writeTo(scratch);
      try (ZipOutputStream zip =
              new ZipOutputStream(new BufferedOutputStream(directory.create(path), 1 << 18));
          Stream<Path> files = Files.list(scratch)) {
        zip.setLevel(directory.isLocal() ? Deflater.NO_COMPRESSION : Deflater.BEST_SPEED);
        for (Path file : files.sorted().toList()) {
          zip.putNextEntry(new ZipEntry(file.getFileName().toString()));
          Files.copy(file, zip);
        }
      } catch (IOException | RuntimeException e) {
        directory.discard(List.of(path));
        throw e;
      }
      return PathUtils.sizeOfDirectory(scratch);
    } finally {
      PathUtils.deleteDirectory(scratch);
    }
  }

  /** Copies a segment to a new path. */
  public DataFile copy(SegmentData content) {
    String from = content.file().path();
    String to = newPath(content.interval());
    try {
      if (isZip(from)) {
        try (InputStream in = holder(from).open(inHolder(from));
            OutputStream out = directory.create(to)) {
          in.transferTo(out);
        }
      } else {
        push(to, scratch -> fetchFolder(from, scratch));
      }
    } catch (IOException e) {
      directory.discard(List.of(to));
      throw StorageException.of("Cannot copy " + locate(from), e);
    }
    return new DataFile(to, content.file().bytes(), content.file().rows());
  }

  /**
   * All that the datasource's directory holds, with each segment's folder as one file. A link is a
   * file, unless the path in some record leads through it.
   */
  List<StoredFile> listing(Set<String> recorded) {
    Map<String, StoredFile> files = new TreeMap<>();
    for (StoredFile file : throughLinks(directory.everything(), new TreeSet<>(recorded))) {
      Matcher inFolder = IN_FOLDER.matcher(file.path());
      String path = inFolder.matches() ? inFolder.group(1) : file.path();
      if (!HOLDS_NO_VALUES.matcher(path).matches()) {
        StoredFile sum = files.getOrDefault(path, new StoredFile(path, 0, file.modified()));
        long modified = Math.max(sum.modified(), file.modified());
        files.put(path, new StoredFile(path, sum.bytes() + file.bytes(), modified));
      }
    }
    return List.copyOf(files.values());
  }

  private List<StoredFile> throughLinks(List<StoredFile> files, NavigableSet<String> recorded) {
    List<StoredFile> found = new ArrayList<>();
    for (StoredFile file : files) {
      String next = recorded.ceiling(file.path() + "/");
      if (next != null && next.startsWith(file.path() + "/") && isLink(file.path())) {
        found.addAll(throughLinks(directory.files(file.path()), recorded));
      } else {
        found.add(file);
      }
    }
    return found;
  }

  /**
   * The path of a file of a segment that is a symbolic link, so that deleting it would leave the
   * bytes.
   */
  public Optional<String> linkIn(String path) {
    Directory holder = holder(path);
    return Stream.of(path)
        .filter(local -> holder.isLocal())
        .flatMap(local -> filesOf(local).stream())
        .filter(file -> holder.linkTarget(file).isPresent())
        .map(file -> isOutside(path) ? holder.root() + "/" + file : file)
        .findFirst();
  }

  private boolean isLink(String path) {
    return holder(path).isLocal() && Files.isSymbolicLink(local(path));
  }

  /**
   * Returns only when the segment is seen to be gone. What a link points at is the datasource's
   * only if a record names the link.
   */
  void delete(String path, boolean isRecorded) {
    Directory holder = holder(path);
    if (isRecorded || !isLink(path)) {
      holder.delete(filesOf(path));
    }
    if (isLink(path)) {
      holder.delete(List.of(inHolder(path)));
    }
    if (NoncurrentObject.of(path).isEmpty() && exists(path)) {
      throw new StorageException(
          "Cannot delete " + locate(path),
          "it is still there",
          "Check the storage and run it again");
    }
    // Only where removing a directory fails if another writer has just put a file in it.
    if (holder.isLocal() && !isOutside(path)) {
      File root = new File(directory.root().toUri().getPath());
      File emptied = isZip(path) ? new File(root, path).getParentFile() : new File(root, path);
      while (!emptied.equals(root)
          && emptied.isDirectory()
          && !Files.isSymbolicLink(emptied.toPath())
          && emptied.delete()) {
        emptied = emptied.getParentFile();
      }
    }
  }
}
