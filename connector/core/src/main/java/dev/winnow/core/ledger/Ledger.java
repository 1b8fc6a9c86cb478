package dev.winnow.core.ledger;

import static java.util.Objects.requireNonNull;

import dev.winnow.core.InvalidInputException;
import dev.winnow.core.StorageException;
import dev.winnow.core.storage.Directory;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.Serializable;
import java.io.UTFDataFormatException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.CheckedOutputStream;
import org.apache.hadoop.fs.Path;

/** A ledger's entries, sorted by digest and packed at 28 bytes each. */
public final class Ledger implements Serializable {
  private static final long serialVersionUID = 1;
  private static final int MAGIC = 0x574c4732;

  /** Format version 1, which has no names of columns. */
  private static final int MAGIC_1 = 0x574c4731;

  /** The {@code until} of an entry that stands for one erased row. */
  static final long ONE_ROW = Long.MIN_VALUE;

  private static final int ENTRY_BYTES = 28;
  private static final int MOST_ENTRIES = 50_000_000;

  private final String fingerprint;
  private final List<String> columns;
  private final List<String> references;
  private final byte[] entries;

  /**
   * One digest.
   *
   * @param until the time of its purge; rows dated up to this are kept out
   * @param reference that purge's, or empty
   * @param isAlias whether it only adds to a subject that has another entry
   */
  public record Entry(Digest digest, long until, String reference, boolean isAlias) {}

  private Ledger(
      String fingerprint, List<String> columns, List<String> references, byte[] entries) {
    this.columns = columns;
    this.fingerprint = fingerprint;
    this.references = references;
    this.entries = entries;
  }

  public static Ledger empty(String fingerprint) {
    return of(fingerprint, List.of(), 0, "", false);
  }

  /** Entries for single rows, from {@link SubjectDigests#rowDigests}. */
  public static Ledger ofRows(String fingerprint, List<Digest> digests) {
    return of(fingerprint, digests, ONE_ROW, "", true);
  }

  static Ledger of(
      String fingerprint, List<Digest> digests, long until, String reference, boolean isAlias) {
    return of(
        fingerprint,
        digests.stream().map(digest -> new Entry(digest, until, reference, isAlias)).toList());
  }

  /** Of two entries with one digest, the later stays. */
  static Ledger of(String fingerprint, List<Entry> entries) {
    List<Entry> sorted = new ArrayList<>(entries);
    sorted.sort(Comparator.comparing(Entry::digest).thenComparingLong(Entry::until));
    int last = sorted.size() - 1;
    return pack(
        fingerprint,
        sorted.size(),
        IntStream.rangeClosed(0, last)
            .filter(i -> i == last || !sorted.get(i).digest.equals(sorted.get(i + 1).digest))
            .mapToObj(sorted::get)
            .iterator());
  }

  private static Ledger pack(String fingerprint, long most, Iterator<Entry> sorted) {
    if (most > MOST_ENTRIES) {
      throw new InvalidInputException(
          "Cannot add to the ledger",
          "it would hold over " + MOST_ENTRIES + " entries",
          "Reinstate those that no backfill can bring back");
    }
    Map<String, Integer> references = new LinkedHashMap<>();
    ByteBuffer packed = ByteBuffer.allocate((int) most * ENTRY_BYTES);
    sorted.forEachRemaining(
        entry -> {
          references.putIfAbsent(entry.reference, references.size());
          int reference = requireNonNull(references.get(entry.reference));
          packed
              .putLong(entry.digest.high())
              .putLong(entry.digest.low())
              .putLong(entry.until)
              .putInt(entry.isAlias ? ~reference : reference);
        });
    return new Ledger(
        fingerprint,
        List.of(),
        List.copyOf(references.keySet()),
        Arrays.copyOf(packed.array(), packed.position()));
  }

  /** That of the secret which the digests were made with. */
  public String fingerprint() {
    return fingerprint;
  }

  public int size() {
    return entries.length / ENTRY_BYTES;
  }

  public long subjects() {
    return entries().filter(entry -> !entry.isAlias).count();
  }

  /** In an export, the names that the ledger's column has had, in lower case. */
  public List<String> columns() {
    return columns;
  }

  public Ledger forColumns(Collection<String> names) {
    return new Ledger(fingerprint, List.copyOf(names), references, entries);
  }

  private Digest digest(int index) {
    ByteBuffer bytes = ByteBuffer.wrap(entries);
    return new Digest(bytes.getLong(index * ENTRY_BYTES), bytes.getLong(index * ENTRY_BYTES + 8));
  }

  private Entry entry(int index) {
    ByteBuffer bytes = ByteBuffer.wrap(entries);
    int reference = bytes.getInt(index * ENTRY_BYTES + 24);
    return new Entry(
        digest(index),
        bytes.getLong(index * ENTRY_BYTES + 16),
        references.get(reference < 0 ? ~reference : reference),
        reference < 0);
  }

  public Stream<Entry> entries() {
    return IntStream.range(0, size()).mapToObj(this::entry);
  }

  public Optional<Entry> find(Digest digest) {
    int index = firstFrom(digest);
    return index < size() && digest(index).equals(digest)
        ? Optional.of(entry(index))
        : Optional.empty();
  }

  /** The entries whose digests have some first half. */
  List<Entry> withHalf(long high) {
    List<Entry> found = new ArrayList<>(0);
    for (int i = firstFrom(new Digest(high, Long.MIN_VALUE));
        i < size() && digest(i).high() == high;
        i++) {
      found.add(entry(i));
    }
    return found;
  }

  boolean hasHalf(long high) {
    int index = firstFrom(new Digest(high, Long.MIN_VALUE));
    return index < size() && digest(index).high() == high;
  }

  private int firstFrom(Digest digest) {
    int from = 0;
    for (int to = size(); from < to; ) {
      int middle = (from + to) >>> 1;
      boolean isBefore = digest(middle).compareTo(digest) < 0;
      from = isBefore ? middle + 1 : from;
      to = isBefore ? to : middle;
    }
    return from;
  }

  /** Both ledgers' subjects. One that is in both keeps its later purge. */
  public Ledger plus(Ledger other) {
    if (size() == 0 && fingerprint.equals(other.fingerprint)) {
      return other.forColumns(List.of());
    }
    Iterator<Entry> merged =
        new Iterator<>() {
          private int mine;
          private int theirs;

          @Override
          public boolean hasNext() {
            return mine < size() || theirs < other.size();
          }

          @Override
          public Entry next() {
            int order =
                mine == size()
                    ? 1
                    : theirs == other.size() ? -1 : digest(mine).compareTo(other.digest(theirs));
            if (order != 0) {
              return order < 0 ? entry(mine++) : other.entry(theirs++);
            }
            Entry old = entry(mine++);
            Entry added = other.entry(theirs++);
            Entry later = added.until >= old.until ? added : old;
            return new Entry(
                later.digest, later.until, later.reference, old.isAlias && added.isAlias);
          }
        };
    return pack(fingerprint, (long) size() + other.size(), merged);
  }

  /** Without another's entries, and without those for the same subjects' single rows. */
  public Ledger minus(Ledger other) {
    return without(
        entry ->
            entry.until == ONE_ROW
                ? other.hasHalf(entry.digest.high())
                : other.find(entry.digest).isPresent());
  }

  Ledger without(Predicate<Entry> test) {
    return pack(fingerprint, size(), entries().filter(test.negate()).iterator());
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Ledger that
        && Arrays.equals(entries, that.entries)
        && references.equals(that.references);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(entries);
  }

  /** Writes ledgers, one after another, to a file that does not exist yet. */
  public static void write(Directory directory, String path, List<Ledger> ledgers) {
    try (CheckedOutputStream checked =
            new CheckedOutputStream(directory.create(path), new CRC32());
        DataOutputStream out = new DataOutputStream(checked)) {
      for (Ledger ledger : ledgers) {
        out.writeInt(MAGIC);
        out.writeUTF(ledger.fingerprint);
        for (List<String> texts : List.of(ledger.columns, ledger.references)) {
          out.writeInt(texts.size());
          for (String text : texts) {
            out.writeUTF(text);
          }
        }
        out.writeInt(ledger.size());
        out.write(ledger.entries);
        out.writeInt((int) checked.getChecksum().getValue());
      }
    } catch (IOException e) {
      throw new StorageException("Cannot write " + directory.resolve(path), e);
    }
  }

  /** Reads a file's ledgers, of which there is at least one. */
  public static List<Ledger> read(Directory directory, String path) {
    Path file = directory.resolve(path);
    try (CheckedInputStream checked =
            new CheckedInputStream(new BufferedInputStream(directory.open(path)), new CRC32());
        DataInputStream in = new DataInputStream(checked)) {
      List<Ledger> ledgers = new ArrayList<>();
      for (byte[] head = in.readNBytes(Integer.BYTES);
          head.length > 0 || ledgers.isEmpty();
          head = in.readNBytes(Integer.BYTES)) {
        int magic = ByteBuffer.wrap(Arrays.copyOf(head, Integer.BYTES)).getInt();
        if (magic != MAGIC && magic != MAGIC_1) {
          throw StorageException.damaged(file, "it is not a ledger");
        }
        String fingerprint = in.readUTF();
        List<String> columns = magic == MAGIC ? readTexts(in) : List.of();
        List<String> references = readTexts(in);
        byte[] entries = in.readNBytes(Math.max(0, in.readInt() * ENTRY_BYTES));
        if ((int) checked.getChecksum().getValue() != in.readInt()) {
          throw StorageException.damaged(file, "its checksum is wrong");
        }
        ledgers.add(new Ledger(fingerprint, columns, references, entries));
      }
      return ledgers;
    } catch (EOFException | UTFDataFormatException e) {
      throw StorageException.damaged(file, "it is cut short or garbled");
    } catch (IOException e) {
      throw StorageException.ofReading("Cannot read " + file, path, e);
    }
  }

  private static List<String> readTexts(DataInputStream in) throws IOException {
    List<String> texts = new ArrayList<>();
    for (int left = in.readInt(); left > 0; left--) {
      texts.add(in.readUTF());
    }
    return List.copyOf(texts);
  }
}
